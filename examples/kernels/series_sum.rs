//! Computes the terms of a series and sums them, in one kernel and with no array.

use cuda_reduce::{Sum, Workspace, from_fn, grid_reduce_array};

/// Writes 1 + 1/4 + 1/9 + ..., to `terms` terms, to `total`.
///
/// Launch it with `shape = LaunchShape::for_array::<f64>(terms)`, or a `LaunchShape` of your own.
///
/// # Safety
/// `total` must be writable. `workspace` must be `shape.workspace_bytes::<f64, Sum>()` bytes that
/// were zeroed once, and that no other launch is using.
pub unsafe fn series_sum(terms: u64, total: *mut f64, workspace: *mut u8, workspace_bytes: usize) {
    let series = from_fn(terms, |index| {
        let n = (index + 1) as f64;
        1.0 / (n * n)
    });
    // SAFETY: the caller vouches for the memory.
    let workspace = unsafe { Workspace::new(workspace, workspace_bytes) };
    if let Some(sum) = grid_reduce_array(series, Sum, workspace) {
        // SAFETY: the caller vouches for `total`, and only one thread gets the sum.
        unsafe { total.write(sum) };
    }
}
