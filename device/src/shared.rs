//! Shared-memory arrays for users' kernels, alike on the GPU and in the simulator.

use crate::hw::{self, Address, Shared};
use bytemuck::Pod;
use core::marker::PhantomData;

/// Declares a static array in shared memory, and gives a [`SharedArray`] for it.
///
/// Each place where the macro is written is one array, which all threads of a block share. Its
/// contents start undefined. The type and length must be nameable at module level, so they cannot
/// be generic parameters. Inside a macro of your own, tell several arrays apart by a name:
/// `shared_array![name: f32; 256]`.
///
/// ```
/// # use cuda_reduce::{Max, block_reduce_array, shared_array, sim::run_block};
/// let peaks = run_block(64, |t| {
///     let tile = shared_array![f32; 64];
///     tile.write(t as usize, t as f32);
///     // SAFETY: every element has been written.
///     unsafe { block_reduce_array(tile.as_ptr(), tile.len(), Max) }
/// });
/// assert_eq!(peaks.unwrap()[0], 63.0);
/// ```
#[macro_export]
macro_rules! shared_array {
    ($name:ident: $element:ty; $length:expr) => {{
        let base = $crate::__shared_symbol!(
            concat!("array_", line!(), "_", column!(), "_", stringify!($name)),
            ::core::mem::size_of::<[$element; $length]>()
        );
        // SAFETY: the symbol has room for exactly this array.
        unsafe { $crate::SharedArray::<$element>::__at(base, $length) }
    }};
    ($element:ty; $length:expr) => {
        $crate::shared_array![unnamed: $element; $length]
    };
}

/// An array in this block's shared memory, from [`shared_array!`] or [`SharedArray::dynamic`].
///
/// Accesses are bounds-checked and never go through a reference, so a race gives arbitrary values
/// (and an error in the simulator) but cannot break memory safety.
///
/// ```
/// # use cuda_reduce::{shared_array, sim::run_block};
/// let kept = run_block(8, |t| {
///     let slots = shared_array![u16; 8];
///     slots.write(t as usize, 3);
///     (slots.read(t as usize), slots.len(), slots.is_empty(), slots.as_ptr().is_aligned())
/// });
/// assert_eq!(kept.unwrap()[5], (3, 8, false, true));
/// ```
#[derive(Clone, Copy)]
pub struct SharedArray<T> {
    base: Shared,
    len: usize,
    element: PhantomData<*mut T>,
}

impl<T: Pod> SharedArray<T> {
    /// # Safety
    /// `base` must be 16-byte aligned shared memory with room for `len` elements.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn __at(base: Shared, len: usize) -> Self {
        const {
            assert!(
                align_of::<T>() <= 16,
                "shared arrays are aligned to 16 bytes at most"
            )
        };
        Self {
            base,
            len,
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
        unsafe { Self::__at(base, bytes as usize / size_of::<T>()) }
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// A pointer to the first element, aligned to 16 bytes.
    #[inline(always)]
    pub fn as_ptr(self) -> *mut T {
        let pointer = self.base.to_pointer();
        // SAFETY: the array is so aligned, and saying so lets a reduction drop its test.
        unsafe { core::hint::assert_unchecked(pointer.addr().is_multiple_of(16)) };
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
        hw::trap_if(index >= self.len, "shared array index out of bounds");
        self.base.plus(index * size_of::<T>())
    }
}
