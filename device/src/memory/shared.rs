//! Shared-memory arrays for users' kernels, alike on the GPU and in the simulator.

use super::cursor::Pointer;
use super::{Source, Span};
use crate::hw::{self, Address, Owner, Shared};
use bytemuck::Pod;
use core::marker::PhantomData;
use core::ops::Range;

/// Declares a static array in shared memory, and gives a [`SharedArray`] for it.
///
/// Each expansion of the macro is one array, which all threads of a block share. Its contents start
/// undefined. `shared_array![name: f32; 256]` gives it a name for the simulator's reports.
///
/// ```
/// # use cuda_reduce::{Max, block_reduce_slice, shared_array, sim::run_block};
/// let peaks = run_block(64, |t| {
///     let tile = shared_array![f32; 64];
///     tile.write(t as usize, t as f32);
///     block_reduce_slice(tile, Max)
/// });
/// assert_eq!(peaks.unwrap()[0], 63.0);
/// ```
///
/// Like a static, it cannot use the generic parameters of its function. Declare it in the kernel and
/// pass it in, or use [`SharedArray::dynamic`].
///
/// ```compile_fail,E0401
/// const TILE: usize = 64;
/// fn tile<const TILE: usize>() -> cuda_reduce::SharedArray<u32> {
///     cuda_reduce::shared_array![u32; TILE]
/// }
/// ```
#[macro_export]
macro_rules! shared_array {
    ($name:ident: $element:ty; $length:expr) => {{
        // Everything comes from this one reading of the type and the length.
        type __Array = [$element; $length];
        // PTX has no empty arrays.
        const __BYTES: usize = ::core::mem::size_of::<__Array>() + (::core::mem::size_of::<__Array>() == 0) as usize;
        let base = $crate::__shared_symbol!(::core::concat!(::core::stringify!($name), " at ", ::core::file!(), ":", ::core::line!()), __BYTES);
        // SAFETY: the symbol has room for this array.
        unsafe { $crate::SharedArray::__at(base, ::core::marker::PhantomData::<__Array>) }
    }};
    ($element:ty; $length:expr) => {
        $crate::shared_array![array: $element; $length]
    };
}

/// An array in this block's shared memory, from [`shared_array!`] or [`SharedArray::dynamic`]. It is
/// an [`Input`](super::Input).
///
/// Accesses are bounds-checked and never go through a reference, so a race gives arbitrary values
/// (and an error in the simulator) but cannot break memory safety.
///
/// ```
/// # use cuda_reduce::{shared_array, sim::run_block};
/// let read = run_block(8, |t| {
///     let slots = shared_array![u16; 8];
///     slots.write(t as usize, 3);
///     (slots.read(t as usize), slots.len(), slots.is_empty(), slots.as_ptr().is_aligned())
/// });
/// assert_eq!(read.unwrap()[5], (3, 8, false, true));
/// ```
#[derive(Clone, Copy)]
pub struct SharedArray<T> {
    first: Shared,
    len: u32,
    owner: Owner,
    element: PhantomData<*mut T>,
}

impl<T: Pod> SharedArray<T> {
    /// # Safety
    /// `base` must be 16-byte aligned shared memory with room for the array.
    #[doc(hidden)]
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub unsafe fn __at<const N: usize>(base: Shared, _: PhantomData<[T; N]>) -> Self {
        const {
            assert!(
                size_of::<[T; N]>() <= 48 << 10,
                "a block has 48 KiB of static shared memory"
            )
        };
        // SAFETY: passed on to the caller.
        unsafe { Self::new(base, N as u32) }
    }

    /// # Safety
    /// `base` must be 16-byte aligned shared memory with room for `len` elements.
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    unsafe fn new(first: Shared, len: u32) -> Self {
        const {
            assert!(
                size_of::<T>() > 0,
                "a shared array's elements cannot be zero-sized"
            );
            assert!(
                align_of::<T>() <= 16,
                "shared arrays are aligned to 16 bytes at most"
            );
        };
        // SAFETY: the caller vouches for it, and saying so lets a reduction drop its test.
        unsafe { core::hint::assert_unchecked(first.addr().is_multiple_of(16)) };
        Self {
            first,
            len,
            owner: Owner::current(),
            element: PhantomData,
        }
    }

    /// The shared memory whose size was given at launch.
    ///
    /// ```
    /// # use cuda_reduce::{SharedArray, sim::Launch};
    /// let lengths = Launch::new(1, 1).dynamic_shared(40).run(|| SharedArray::<f32>::dynamic().len());
    /// assert_eq!(lengths.unwrap(), [10]);
    /// ```
    #[inline(always)]
    pub fn dynamic() -> Self {
        let (base, bytes) = hw::dynamic_shared();
        // SAFETY: the launch provides that many bytes, so aligned.
        unsafe { Self::new(base, (bytes as usize / size_of::<T>()) as u32) }
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len as usize
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The elements in `range`. Traps unless they are all there.
    ///
    /// ```
    /// # use cuda_reduce::{Sum, block_reduce_slice, shared_array, sim::run_block};
    /// let sums = run_block(10, |t| {
    ///     let tile = shared_array![u32; 64];
    ///     tile.write(t as usize, t);
    ///     block_reduce_slice(tile.slice(7..10), Sum)
    /// });
    /// assert_eq!(sums.unwrap()[0], 24);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub fn slice(self, Range { start, end }: Range<usize>) -> Self {
        hw::trap_if(
            (start > end) | (end > self.len()),
            "the range is outside the shared array",
        );
        Self {
            first: self.first.plus(start.wrapping_mul(size_of::<T>())),
            len: end.wrapping_sub(start) as u32,
            ..self
        }
    }

    /// A pointer to the first element. That of a whole array is aligned to 16 bytes.
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub fn as_ptr(self) -> *mut T {
        self.owner.check();
        let pointer = self.first.to_pointer();
        // SAFETY: shared memory starts at a multiple of 16, and this passes on what is known.
        unsafe {
            core::hint::assert_unchecked(
                !self.first.addr().is_multiple_of(16) || pointer.addr().is_multiple_of(16),
            )
        };
        pointer.cast()
    }

    /// Reads an element. Traps if `index` is out of bounds.
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub fn read(self, index: usize) -> T {
        // SAFETY: the element is in bounds and aligned.
        unsafe { self.element(index).load::<T, true>(true) }
    }

    /// Writes an element. Traps if `index` is out of bounds.
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub fn write(self, index: usize, value: T) {
        // SAFETY: the element is in bounds and aligned.
        unsafe { self.element(index).store::<T, true>(value, true) }
    }

    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn element(self, index: usize) -> Shared {
        self.owner.check();
        hw::trap_if(index >= self.len(), "shared array index out of bounds");
        self.first.plus(index.wrapping_mul(size_of::<T>()))
    }
}

impl<T: Pod> Source for SharedArray<T> {
    type Item = T;
    type Cursor = Pointer<T, Shared>;

    #[inline(always)]
    fn length(&self) -> u64 {
        self.len.into()
    }

    #[inline(always)]
    fn start(&self) -> Self::Cursor {
        self.owner.check();
        Pointer::new(self.first)
    }

    #[inline(always)]
    fn items<const N: usize>(&self, raw: [T; N], _: Span, _: u64) -> [T; N] {
        raw
    }
}
