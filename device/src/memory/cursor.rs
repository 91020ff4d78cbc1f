//! Places in an input, from which values are loaded.

use crate::hw::{self, Address, Generic};
use crate::unroll::{inlined, smaller};
use crate::value::array_of;
use bytemuck::Pod;
use core::marker::PhantomData;

/// A place in an input. It may lie past the end, as long as nothing is loaded there.
pub trait Cursor: Copy {
    /// What is loaded for one value.
    type Raw: Copy;
    /// How many values make 16 bytes: 1, 2, 4, 8 or 16.
    const CHUNK: usize;
    /// Whether all that it loads is in shared memory.
    const IS_SHARED: bool = false;

    fn plus(self, values: u64) -> Self;

    /// See [`Address::opaque`].
    #[inline(always)]
    fn opaque(self) -> Self {
        self
    }

    /// Visits the address, and the size of a value, in each array that is read.
    fn for_each_array(self, _visit: &mut dyn FnMut((usize, usize))) {}

    /// Whether [`Cursor::load_packed`] may start here.
    #[inline(always)]
    fn packs<const N: usize>(self) -> bool {
        true
    }

    /// Brings the value's sector into L1, and gives a number below 256 that depends on it.
    ///
    /// # Safety
    /// As for [`Cursor::load`].
    unsafe fn touch(self, enabled: bool) -> u32;

    /// # Safety
    /// If `enabled`, the value must be within the input.
    unsafe fn load(self, enabled: bool) -> Self::Raw;

    /// # Safety
    /// If `enabled`, all `N` must be within the input, and [`Cursor::packs`] must hold.
    #[inline(always)]
    unsafe fn load_packed<const N: usize>(self, enabled: bool) -> [Self::Raw; N] {
        // SAFETY: passed on to the caller.
        array_of(inlined!(|offset| unsafe {
            self.plus(offset as u64).load(enabled)
        }))
    }
}

/// A place in an array of `T`, in any state space.
#[derive(Clone, Copy)]
pub struct Pointer<T, A> {
    pub(crate) address: A,
    element: PhantomData<T>,
}

impl<T, A> Pointer<T, A> {
    #[inline(always)]
    pub fn new(address: A) -> Self {
        Self {
            address,
            element: PhantomData,
        }
    }
}

impl<T> Pointer<T, Generic> {
    #[inline(always)]
    pub fn to(pointer: *const T) -> Self {
        Self::new(Generic(pointer.cast_mut().cast()))
    }
}

impl<T: Pod, A: Address> Cursor for Pointer<T, A> {
    type Raw = T;
    const IS_SHARED: bool = A::IS_SHARED;
    const CHUNK: usize = if 16 % size_of::<T>() == 0 {
        16 / size_of::<T>()
    } else {
        1
    };

    #[inline(always)]
    fn plus(self, values: u64) -> Self {
        Self::new(
            self.address
                .plus((values as usize).wrapping_mul(size_of::<T>())),
        )
    }

    #[inline(always)]
    fn opaque(self) -> Self {
        Self::new(self.address.opaque())
    }

    fn for_each_array(self, visit: &mut dyn FnMut((usize, usize))) {
        visit((self.address.addr(), size_of::<T>()));
    }

    #[inline(always)]
    fn packs<const N: usize>(self) -> bool {
        self.address
            .addr()
            .is_multiple_of(const { hw::piece_bytes::<[T; N], true>() })
    }

    #[inline(always)]
    unsafe fn touch(self, enabled: bool) -> u32 {
        // SAFETY: the caller keeps within the input, and a value has at least one byte.
        unsafe { self.address.load_piece::<1>([0; 4], enabled)[0] }
    }

    #[inline(always)]
    unsafe fn load(self, enabled: bool) -> T {
        // SAFETY: the caller keeps within the input, whose values are aligned.
        unsafe { self.address.load::<T, false>(enabled) }
    }

    #[inline(always)]
    unsafe fn load_packed<const N: usize>(self, enabled: bool) -> [T; N] {
        // SAFETY: the caller keeps within the input, and has checked the alignment.
        unsafe { self.address.load::<[T; N], true>(enabled) }
    }
}

/// For values that are computed. Neighbouring lanes get neighbouring indices, so that the
/// computation's own loads coalesce.
impl Cursor for () {
    type Raw = ();
    const CHUNK: usize = 1;

    #[inline(always)]
    fn plus(self, _: u64) {}

    #[inline(always)]
    unsafe fn touch(self, _: bool) -> u32 {
        0
    }

    #[inline(always)]
    unsafe fn load(self, _: bool) {}
}

/// The same place in two inputs of one length.
impl<A: Cursor, B: Cursor> Cursor for (A, B) {
    type Raw = (A::Raw, B::Raw);
    const IS_SHARED: bool = A::IS_SHARED && B::IS_SHARED;
    const CHUNK: usize = smaller(A::CHUNK, B::CHUNK);

    #[inline(always)]
    fn plus(self, values: u64) -> Self {
        (self.0.plus(values), self.1.plus(values))
    }

    #[inline(always)]
    fn opaque(self) -> Self {
        (self.0.opaque(), self.1.opaque())
    }

    fn for_each_array(self, visit: &mut dyn FnMut((usize, usize))) {
        self.0.for_each_array(visit);
        self.1.for_each_array(visit);
    }

    #[inline(always)]
    fn packs<const N: usize>(self) -> bool {
        self.0.packs::<N>() & self.1.packs::<N>()
    }

    #[inline(always)]
    unsafe fn touch(self, enabled: bool) -> u32 {
        // SAFETY: passed on to the caller.
        unsafe { self.0.touch(enabled) | self.1.touch(enabled) }
    }

    #[inline(always)]
    unsafe fn load(self, enabled: bool) -> Self::Raw {
        // SAFETY: passed on to the caller.
        unsafe { (self.0.load(enabled), self.1.load(enabled)) }
    }

    #[inline(always)]
    unsafe fn load_packed<const N: usize>(self, enabled: bool) -> [Self::Raw; N] {
        // SAFETY: passed on to the caller.
        let (a, b) = unsafe {
            (
                self.0.load_packed::<N>(enabled),
                self.1.load_packed::<N>(enabled),
            )
        };
        array_of(inlined!(|offset| (a[offset], b[offset])))
    }
}
