//! Typed device memory.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;

use crate::device::{Memory, POISON};
use crate::run::{Run, fail, or_fail};

/// Values on the device. Pass `&buffer` to a kernel for a pointer to the first.
pub struct Buffer<T> {
    memory: Box<dyn Memory>,
    /// Poisoned bytes before the first value.
    offset: usize,
    len: usize,
    values: PhantomData<T>,
}

impl Run<'_> {
    /// An output buffer, in which a value that no thread writes stands out.
    pub fn poisoned<T: Pod>(&self, len: usize) -> Buffer<T> {
        self.poisoned_at(0, len)
    }

    /// The same, starting `offset` bytes past a 256-byte boundary.
    pub fn poisoned_at<T: Pod>(&self, offset: usize, len: usize) -> Buffer<T> {
        assert!(
            offset.is_multiple_of(align_of::<T>()),
            "the offset misaligns the type itself"
        );
        if self.has_trapped.get() {
            fail("a trap kills a GPU's context, so it must be the last step of its case");
        }
        let memory = or_fail(self.device.allocate(offset + len * size_of::<T>()));
        Buffer {
            memory,
            offset,
            len,
            values: PhantomData,
        }
    }

    pub fn upload<T: Pod>(&self, values: &[T]) -> Buffer<T> {
        self.upload_at(0, values)
    }

    /// An input buffer starting `offset` bytes past a 256-byte boundary.
    pub fn upload_at<T: Pod>(&self, offset: usize, values: &[T]) -> Buffer<T> {
        let buffer = self.poisoned_at(offset, values.len());
        buffer.write(0, values);
        buffer
    }

    pub fn zeroed<T: Pod>(&self, len: usize) -> Buffer<T> {
        self.repeated(&[T::zeroed()], len)
    }

    /// `len` values that cycle through `pattern`. The device does the copying, so it suits GiB.
    pub fn repeated<T: Pod>(&self, pattern: &[T], len: usize) -> Buffer<T> {
        assert!(!pattern.is_empty(), "nothing to repeat");
        let buffer = self.poisoned(len);
        let pattern = &pattern[..pattern.len().min(len)];
        buffer.write(0, pattern);
        let (mut filled, total) = (size_of_val(pattern), len * size_of::<T>());
        while filled < total {
            let bytes = filled.min(total - filled);
            or_fail(buffer.memory.copy_prefix(bytes, filled));
            filled += bytes;
        }
        buffer
    }
}

impl<T: Pod> Buffer<T> {
    pub fn address(&self) -> *mut T {
        self.memory.address().wrapping_add(self.offset).cast()
    }

    /// Overwrites the values from index `start` on.
    pub fn write(&self, start: usize, values: &[T]) {
        let offset = self.byte_offset(start..start + values.len());
        or_fail(self.memory.write(offset, bytemuck::cast_slice(values)));
    }

    pub fn read(&self, range: Range<usize>) -> Vec<T> {
        let mut values = vec![T::zeroed(); range.len()];
        let offset = self.byte_offset(range);
        or_fail(
            self.memory
                .read(offset, bytemuck::cast_slice_mut(&mut values)),
        );
        values
    }

    /// Reads every value, and checks that nothing was written before the first.
    pub fn download(&self) -> Vec<T> {
        let mut before = vec![0; self.offset];
        or_fail(self.memory.read(0, &mut before));
        if before.iter().any(|&byte| byte != POISON) {
            fail("a kernel wrote before the start of a buffer");
        }
        self.read(0..self.len)
    }

    fn byte_offset(&self, range: Range<usize>) -> usize {
        let in_bounds = range.start <= range.end && range.end <= self.len;
        assert!(in_bounds, "{range:?} is outside a buffer of {}", self.len);
        self.offset + range.start * size_of::<T>()
    }
}

/// What a poisoned buffer holds.
pub fn poison<T: Pod>() -> T {
    bytemuck::pod_read_unaligned(&vec![POISON; size_of::<T>()])
}
