//! Whole kernels, as a user writes them: an entry for each file of `examples/kernels`.

#[path = "../../../examples/kernels/array_sum.rs"]
mod array_sum;
#[path = "../../../examples/kernels/compact.rs"]
mod compact;
#[path = "../../../examples/kernels/complex_row_mean.rs"]
mod complex_row_mean;
#[path = "../../../examples/kernels/map_rows.rs"]
mod map_rows;
#[path = "../../../examples/kernels/row_argmax.rs"]
mod row_argmax;
#[path = "../../../examples/kernels/series_sum.rs"]
mod series_sum;
#[path = "../../../examples/kernels/shared_tile_max.rs"]
mod shared_tile_max;

use core::slice::from_raw_parts;

use cuda_reduce::{block_count, block_reduce_max, block_reduce_sum, thread};
use num_complex::Complex32;

pub use {compact::PER_THREAD, map_rows::EPSILON, shared_tile_max::TILE};

kernels! {
    fn series_sum(terms: u64, total: *mut f64, workspace: *mut u8, workspace_bytes: usize) {
        series_sum::series_sum(terms, total, workspace, workspace_bytes)
    }

    fn shared_tile_max(input: *const f32, len: u64, peaks: *mut f32) {
        shared_tile_max::shared_tile_max(from_raw_parts(input, len as usize), peaks)
    }

    fn array_sum(input: *const f32, len: u64, total: *mut f32, workspace: *mut u8, workspace_bytes: usize) {
        array_sum::array_sum(from_raw_parts(input, len as usize), total, workspace, workspace_bytes)
    }

    fn complex_row_mean(
        input: *const Complex32, rows: u64, columns: u64, means: *mut Complex32,
        workspace: *mut u8, workspace_bytes: usize,
    ) {
        let input = from_raw_parts(input, (rows * columns) as usize);
        complex_row_mean::complex_row_mean(input, rows, columns, means, workspace, workspace_bytes)
    }

    fn softmax(input: *const f32, rows: u64, columns: u64, output: *mut f32) {
        map_rows::softmax(from_raw_parts(input, (rows * columns) as usize), rows, columns, output)
    }

    fn layer_norm(
        input: *const f32, rows: u64, columns: u64, weight: *const f32, bias: *const f32,
        output: *mut f32,
    ) {
        let input = from_raw_parts(input, (rows * columns) as usize);
        map_rows::layer_norm(input, rows, columns, weight, bias, output)
    }

    fn row_argmax(
        input: *const f32, rows: u64, columns: u64, indices: *mut u32,
        workspace: *mut u8, workspace_bytes: usize,
    ) {
        let input = from_raw_parts(input, (rows * columns) as usize);
        row_argmax::row_argmax(input, rows, columns, indices, workspace, workspace_bytes)
    }

    /// Keeps 140 values in registers, as a large kernel would, and then writes them back.
    fn spilling_softmax(input: *const f32, rows: u64, columns: u64, output: *mut f32, held: *mut [[f32; 14]; 10]) {
        let own = held.add(thread::global_rank() as usize);
        let values = own.read_volatile();
        map_rows::softmax(from_raw_parts(input, (rows * columns) as usize), rows, columns, output);
        own.write_volatile(values);
    }

    fn compact(input: *const f32, len: u64, output: *mut f32, count: *mut u32) {
        compact::compact(from_raw_parts(input, len as usize), output, count)
    }

    /// Scales each block's positive scores so that they sum to 1, and counts those above the mean.
    /// Like softmax, it divides by the peak first so that the sum cannot overflow.
    fn normalize_f32(scores: *const f32, weights: *mut f32, above_mean: *mut u32) {
        let index = thread::global_rank() as usize;
        let score = *scores.add(index);

        let scaled = score / block_reduce_max(score);
        let weight = scaled / block_reduce_sum(scaled);
        let count = block_count(weight * thread::block_size() as f32 > 1.0);

        *weights.add(index) = weight;
        if thread::rank() == 0 {
            *above_mean.add(thread::block_rank() as usize) = count;
        }
    }
}
