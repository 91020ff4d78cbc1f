//! Where the largest value of each row is.

use cuda_reduce::{ArgMax, Input, RowMajor, Workspace, reduce_rows};

/// Writes the column of each row's largest value to `indices`. It skips NaN, and a tie goes to the
/// first column.
///
/// Launch it with `shape = RowMajor::new(rows, columns).launch_to_reduce::<f32>()`, or any other
/// shape that its registers allow: see `Resources::most_threads`.
///
/// # Safety
/// `indices` must have room for `rows` values. `workspace` must have been zeroed once, and no other
/// launch may be using it. It is best `shape.workspace_bytes::<(f32, u32), ArgMax>()` long, often 0.
pub unsafe fn row_argmax(
    input: &[f32],
    rows: u64,
    columns: u64,
    indices: *mut u32,
    workspace: *mut u8,
    workspace_bytes: usize,
) {
    let (candidates, matrix) = (input.indexed::<u32>(), RowMajor::new(rows, columns));
    // SAFETY: the caller vouches for the memory.
    let workspace = unsafe { Workspace::new(workspace, workspace_bytes) };
    reduce_rows(candidates, matrix, ArgMax, workspace, |row, (_, column)| {
        // SAFETY: the caller vouches for `indices`, and only one thread gets each row.
        unsafe { indices.add(row as usize).write(column) }
    });
}
