//! The global memory in which blocks pool their states.

use crate::hw;

const CELL_BYTES: usize = size_of::<u64>();
/// What aligning the first cell may take. It is always set aside, so that the room, and with it the
/// results' bits, cannot depend on the address.
const SLACK_BYTES: usize = CELL_BYTES - 4;

/// Global memory through which blocks combine their results.
///
/// Zero it once. Each call leaves it zeroed, so any later launch can use it, with any shape and
/// operator. After a launch that failed, zero it again.
///
/// It serves one call at a time, so two calls in one kernel each need their own. If they share one,
/// the launch gives both results or traps, depending on whether a block reaches the second call while
/// the first is still going on. Kernels that may overlap need their own too.
///
/// [`grid_reduce`](crate::grid_reduce) has an example.
#[derive(Clone, Copy, Debug)]
pub struct Workspace {
    first: *mut u8,
    bytes: usize,
}

impl Workspace {
    /// No memory. [`reduce_rows`](crate::reduce_rows) then keeps each row within one block.
    // SAFETY: there are no bytes.
    pub const NONE: Self = unsafe { Self::new(core::ptr::null_mut(), 0) };

    /// `bytes` bytes from `first`.
    ///
    /// # Safety
    /// They must be global memory that is aligned to 4, valid for reading and writing while the
    /// workspace is in use, and touched by nothing else meanwhile.
    #[inline(always)]
    pub const unsafe fn new(first: *mut u8, bytes: usize) -> Self {
        Self { first, bytes }
    }

    #[inline(always)]
    pub(crate) fn capacity(self) -> u64 {
        (self.bytes.saturating_sub(SLACK_BYTES) / CELL_BYTES) as u64
    }

    /// The first of `count` cells from `index` on. Traps unless they are all there.
    #[inline(always)]
    pub(super) fn cells(self, index: u64, count: u64) -> *mut u64 {
        hw::trap_if(
            index.saturating_add(count) > self.capacity(),
            "the workspace is too small for this many blocks",
        );
        let first = self.first.wrapping_add(self.first.addr() & SLACK_BYTES);
        first.cast::<u64>().wrapping_add(index as usize)
    }

    /// The size of a workspace that has this many cells.
    pub(crate) fn bytes_for(cells: u64) -> usize {
        if cells == 0 {
            0
        } else {
            SLACK_BYTES + CELL_BYTES * cells as usize
        }
    }
}
