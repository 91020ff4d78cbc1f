//! The parameter of the row and grid kernels.

use core::slice::from_raw_parts;
use core::sync::atomic::{AtomicU32, Ordering};

use cuda_reduce::{AcrossAxis, AlongAxis, ColumnMajor, Ragged, RowMajor, Workspace};

use super::Sources;

/// The stride that leaves a matrix as its `new` makes it.
pub const NO_GAPS: u64 = u64::MAX;

/// Values of type `V`, how they form rows, and where results of type `U` go. A kernel reads only
/// the fields that concern it. The `unsafe` methods need their pointers to be valid.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Job<V, U> {
    pub values: *const V,
    pub len: usize,
    pub weights: *const i16,
    pub weights_len: usize,
    pub terms: u64,

    pub rows: u64,
    pub columns: u64,
    pub stride: u64,
    pub extents: [u64; 3],
    pub strides: [u64; 3],
    /// The same offsets in both widths.
    pub narrow_offsets: *const u32,
    pub wide_offsets: *const u64,
    pub offsets_len: usize,

    pub output: *mut U,
    /// Counts the times that each result is handed over.
    pub deliveries: *mut u32,
    pub workspace: *mut u8,
    pub workspace_bytes: usize,
}

macro_rules! matrix {
    ($name:ident -> $Layout:ident) => {
        #[inline(always)]
        pub(crate) fn $name(self) -> $Layout {
            let matrix = $Layout::new(self.rows, self.columns);
            if self.stride == NO_GAPS {
                matrix
            } else {
                matrix.with_stride(self.stride)
            }
        }
    };
}

macro_rules! tensor {
    ($name:ident -> $Layout:ident) => {
        #[inline(always)]
        pub(crate) fn $name(self) -> $Layout {
            let [outer, middle, inner] = self.extents;
            $Layout::new(outer, middle, inner).with_strides(self.strides)
        }
    };
}

// Each PTX module uses only some.
#[allow(dead_code)]
impl<V, U> Job<V, U> {
    matrix!(row_major -> RowMajor);
    matrix!(column_major -> ColumnMajor);
    tensor!(along_axis -> AlongAxis);
    tensor!(across_axis -> AcrossAxis);

    #[inline(always)]
    pub(crate) unsafe fn ragged<'a, I: cuda_reduce::Index>(
        self,
        offsets: *const I,
    ) -> Ragged<'a, I> {
        // SAFETY: passed on to the caller.
        Ragged::new(unsafe { from_raw_parts(offsets, self.offsets_len) })
    }

    #[inline(always)]
    pub(crate) unsafe fn slices<'a>(self) -> Sources<&'a [V], &'a [i16]> {
        // SAFETY: passed on to the caller.
        unsafe {
            Sources {
                values: from_raw_parts(self.values, self.len),
                weights: from_raw_parts(self.weights, self.weights_len),
                terms: self.terms,
            }
        }
    }

    #[inline(always)]
    pub(crate) unsafe fn workspace(self) -> Workspace {
        match self.workspace_bytes {
            0 => Workspace::NONE,
            // SAFETY: passed on to the caller.
            bytes => unsafe { Workspace::new(self.workspace, bytes) },
        }
    }

    #[inline(always)]
    pub(crate) unsafe fn deliver(self, row: u64, result: U) {
        // SAFETY: passed on to the caller.
        unsafe {
            self.output.add(row as usize).write(result);
            AtomicU32::from_ptr(self.deliveries.add(row as usize)).fetch_add(1, Ordering::Relaxed);
        }
    }
}
