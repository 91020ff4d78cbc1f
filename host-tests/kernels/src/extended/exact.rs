//! `ExactSum` in each kind of call. Its state is wide, whatever the type of the values.

use core::slice;
use cuda_reduce::{
    ExactSum, Matrix, RowMajor, RowPlan, VectorMut, Workspace, block_inclusive_scan, for_each_row,
    grid_reduce_array, reduce_rows, warp_reduce_items,
};
use half::bf16;

map_kernels! {
    block_exact_scan_wide_f32: f32 => f32 = inlined!(|x| block_inclusive_scan(x, ExactSum).prefix);
    warp_exact_of_5_bf16: [bf16; 5] => bf16 = inlined!(|items| warp_reduce_items(items, ExactSum));
}

kernels! {
    fn exact_array(input: *const f32, len: usize, output: *mut f32, workspace: *mut u8, bytes: usize) {
        let (input, workspace) = (slice::from_raw_parts(input, len), Workspace::new(workspace, bytes));
        if let Some(sum) = grid_reduce_array(input, ExactSum, workspace) {
            output.write(sum);
        }
    }

    fn exact_rows(input: *const f32, rows: u64, columns: u64, output: *mut f32, workspace: *mut u8, bytes: usize) {
        let input = slice::from_raw_parts(input, (rows * columns) as usize);
        let emit = inlined!(|row, sum| output.add(row as usize).write(sum));
        reduce_rows(input, RowMajor::new(rows, columns), ExactSum, Workspace::new(workspace, bytes), emit);
    }

    fn exact_program(input: *const f32, plan: RowPlan<f32>, rows: u64, len: usize, output: *mut f32) {
        let (x, sums) = (Matrix::new(slice::from_raw_parts(input, len), plan.rows()), VectorMut::new(output, rows));
        for_each_row(plan, inlined!(|row: cuda_reduce::Row<f32>| row.store_one(&sums, row.reduce(row.load(x), ExactSum))));
    }
}
