//! One reduction and one output, with no plan to pass: a softmax and a layer norm by `map_rows`.

use cuda_reduce::{Float, LogSumExp, MeanVariance, Moments, RowMajor, Then, map_rows};

/// Keeps a constant row from dividing by zero.
pub const EPSILON: f32 = 1e-5;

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

/// Brings each row of `input` to mean 0 and variance 1, applies each column's weight and bias, and
/// writes the result to `output`.
///
/// Launch it with `RowMajor::new(rows, columns).launch_to_map::<f32>()`, or any other
/// shape that its registers allow: see `Resources::most_threads`.
///
/// # Safety
/// `weight` and `bias` must hold `columns` values, and `output` have room for `rows * columns`.
pub unsafe fn layer_norm(
    input: &[f32],
    rows: u64,
    columns: u64,
    weight: *const f32,
    bias: *const f32,
    output: *mut f32,
) {
    let matrix = RowMajor::new(rows, columns);
    let mean_and_scale = Then(MeanVariance, |moments: Moments<f32>| {
        (moments.mean, Float::rsqrt(moments.variance + EPSILON))
    });
    // SAFETY: the caller vouches for the pointers, and `at.column` is below `columns`.
    unsafe {
        map_rows(
            input,
            matrix,
            mean_and_scale,
            output,
            |x, (mean, scale), at| {
                let column = at.column as usize;
                (x - mean) * scale * *weight.add(column) + *bias.add(column)
            },
        );
    }
}
