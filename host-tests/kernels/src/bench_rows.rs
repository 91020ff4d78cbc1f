//! The row benchmarks that are not among the examples.

use core::slice::from_raw_parts;
use cuda_reduce::{Input, RowMajor, Sum, Workspace, reduce_rows};

kernels! {
    fn row_sum(input: *const f32, rows: u64, columns: u64, sums: *mut f32, workspace: *mut u8, workspace_bytes: usize) {
        let values = from_raw_parts(input, (rows * columns) as usize);
        let emit = |row, sum| sums.add(row as usize).write(sum);
        reduce_rows(values, RowMajor::new(rows, columns), Sum, Workspace::new(workspace, workspace_bytes), emit);
    }

    fn row_sum_of_squares(input: *const f32, rows: u64, columns: u64, sums: *mut f32, workspace: *mut u8, workspace_bytes: usize) {
        let squares = from_raw_parts(input, (rows * columns) as usize).map(|x| x * x);
        let emit = |row, sum| sums.add(row as usize).write(sum);
        reduce_rows(squares, RowMajor::new(rows, columns), Sum, Workspace::new(workspace, workspace_bytes), emit);
    }
}
