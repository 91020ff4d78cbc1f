//! The mean of each row of a complex matrix. It needs the feature `num-complex`.

use cuda_reduce::{RowMajor, Sum, Workspace, reduce_rows};
use num_complex::Complex32;

/// Writes the mean of each row of `input` to `means`. For a column-major matrix, write
/// `ColumnMajor` instead of `RowMajor`.
///
/// Launch it with `shape = RowMajor::new(rows, columns).launch_to_reduce::<Complex32>()`, or any other
/// shape that its registers allow: see `Resources::most_threads`.
///
/// # Safety
/// `means` must have room for `rows` values. `workspace` must have been zeroed once, and no other
/// launch may be using it. It is best `shape.workspace_bytes::<Complex32, Sum>()` long, often 0.
pub unsafe fn complex_row_mean(
    input: &[Complex32],
    rows: u64,
    columns: u64,
    means: *mut Complex32,
    workspace: *mut u8,
    workspace_bytes: usize,
) {
    let matrix = RowMajor::new(rows, columns);
    // SAFETY: the caller vouches for the memory.
    let workspace = unsafe { Workspace::new(workspace, workspace_bytes) };
    let scale = 1.0 / columns as f32;
    reduce_rows(input, matrix, Sum, workspace, |row, sum| {
        // SAFETY: the caller vouches for `means`, and only one thread gets each row.
        unsafe { means.add(row as usize).write(sum * scale) }
    });
}
