//! Places in an input, from which values are loaded.

use crate::hw::{self, Address, Generic};
use crate::unroll::{inlined, smaller};
use crate::value::array_of;
use bytemuck::Pod;

/// A place in an input. It may lie past the end, as long as nothing is loaded there.
pub trait Cursor: Copy {
    /// What is loaded for one value.
    type Raw: Copy;
    /// How many values make 16 bytes: 1, 2, 4, 8 or 16.
    const CHUNK: usize;

    fn plus(self, values: u64) -> Self;

    /// The same place, for the optimiser a new one. It would otherwise keep a 64-bit address in
    /// registers for each load of a loop.
    #[inline(always)]
    fn opaque(self) -> Self {
        self
    }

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

impl<T: Pod> Cursor for *const T {
    type Raw = T;
    const CHUNK: usize = if 16 % size_of::<T>() == 0 {
        16 / size_of::<T>()
    } else {
        1
    };

    #[inline(always)]
    fn plus(self, values: u64) -> Self {
        self.wrapping_add(values as usize)
    }

    #[inline(always)]
    fn opaque(self) -> Self {
        hw::opaque_pointer(self)
    }

    #[inline(always)]
    fn packs<const N: usize>(self) -> bool {
        self.addr()
            .is_multiple_of(const { hw::piece_bytes::<[T; N], true>() })
    }

    #[inline(always)]
    unsafe fn touch(self, enabled: bool) -> u32 {
        // SAFETY: the caller keeps within the input, and a value has at least one byte.
        unsafe { Generic(self.cast_mut().cast()).load_piece::<1>([0; 4], enabled)[0] }
    }

    #[inline(always)]
    unsafe fn load(self, enabled: bool) -> T {
        // SAFETY: the caller keeps within the input, whose values are aligned.
        unsafe { Generic(self.cast_mut().cast()).load::<T, false>(enabled) }
    }

    #[inline(always)]
    unsafe fn load_packed<const N: usize>(self, enabled: bool) -> [T; N] {
        // SAFETY: the caller keeps within the input, and has checked the alignment.
        unsafe { Generic(self.cast_mut().cast()).load::<[T; N], true>(enabled) }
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
    const CHUNK: usize = smaller(A::CHUNK, B::CHUNK);

    #[inline(always)]
    fn plus(self, values: u64) -> Self {
        (self.0.plus(values), self.1.plus(values))
    }

    #[inline(always)]
    fn opaque(self) -> Self {
        (self.0.opaque(), self.1.opaque())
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
