//! The softmax of each row of a matrix.

use cuda_reduce::{LogSumExp, RowMajor, map_rows};

/// Writes `exp(x)` over its row's sum of `exp(x)`, for each `x` of `input`, to `output`. Large
/// values do not overflow, and -inf gives 0.
///
/// Launch it with `RowMajor::new(rows, columns).launch_to_map::<f32>()`, or any other
/// shape that its registers allow: see `Resources::most_threads`.
///
/// # Safety
/// `output` must have room for `rows * columns` values.
pub unsafe fn softmax(input: &[f32], rows: u64, columns: u64, output: *mut f32) {
    let matrix = RowMajor::new(rows, columns);
    // SAFETY: the caller vouches for the output.
    unsafe {
        map_rows(input, matrix, LogSumExp, output, |x, softmax, _| {
            softmax.probability(x)
        });
    }
}
