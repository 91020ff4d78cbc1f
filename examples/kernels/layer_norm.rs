//! Layer normalisation of each row of a matrix.

use cuda_reduce::{Convert, Float, Matrix, MatrixMut, RowPlan, VectorMut, for_each_row};

/// Keeps a constant row from dividing by zero.
pub const EPSILON: f32 = 1e-5;

/// Brings each row to mean 0 and variance 1, and applies each column's weight and bias. It saves each
/// row's mean and scale for the backward pass.
#[inline(always)]
pub fn layer_norm<T: Convert>(
    plan: RowPlan<T>,
    x: Matrix<&[T]>,
    [weight, bias]: [&[T]; 2],
    out: MatrixMut<T>,
    [means, scales]: [VectorMut<f32>; 2],
) {
    for_each_row(
        plan,
        #[inline(always)]
        |row| {
            let x = row.load(x).widen();
            let mean = row.mean(x);
            let scale = Float::rsqrt(row.mean((x - mean).map(|d| d * d)) + EPSILON);
            let y = (x - mean) * scale * row.load(weight).widen() + row.load(bias).widen();
            row.store(&out, y.narrow());
            row.store_one(&means, mean);
            row.store_one(&scales, scale);
        },
    );
}
