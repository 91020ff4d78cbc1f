//! The sum of an array of any length, in one launch.

use cuda_reduce::{Sum, Workspace, grid_reduce_array};

/// Writes the sum of `input` to `total`.
///
/// Launch it with `shape = LaunchShape::for_array::<f32>(len)`, or a `LaunchShape` of your own. For
/// 53,824 values, say, nothing needs padding to a power of two.
///
/// # Safety
/// `total` must be writable. `workspace` must be `shape.workspace_bytes::<f32, Sum>()` bytes that
/// were zeroed once, and that no other launch is using.
pub unsafe fn array_sum(
    input: &[f32],
    total: *mut f32,
    workspace: *mut u8,
    workspace_bytes: usize,
) {
    // SAFETY: the caller vouches for the memory.
    let workspace = unsafe { Workspace::new(workspace, workspace_bytes) };
    if let Some(sum) = grid_reduce_array(input, Sum, workspace) {
        // SAFETY: the caller vouches for `total`, and only one thread gets the sum.
        unsafe { total.write(sum) };
    }
}
