//! A transformer's residual connection, and the RMS norm that follows it.

use cuda_reduce::{Convert, Float, Matrix, MatrixMut, RowPlan, for_each_row};

/// Keeps a row of zeros from dividing by zero.
pub const EPSILON: f32 = 1e-6;

/// Adds `x` to `residual`, in place, and writes the weighted norm of each row of the sum to `out`.
#[inline(always)]
pub fn add_rms_norm<T: Convert>(
    plan: RowPlan<T>,
    x: Matrix<&[T]>,
    mut residual: MatrixMut<T>,
    weight: &[T],
    out: MatrixMut<T>,
) {
    for_each_row(
        plan,
        #[inline(always)]
        |row| {
            let x = row.load(x).widen();
            let sum = row
                .update(&mut residual, |old| (old.widen() + x).narrow())
                .widen();
            let weight = row.load(weight).widen();
            let scale = Float::rsqrt(row.mean(sum.map(|x| x * x)) + EPSILON);
            row.store(&out, (sum * scale * weight).narrow());
        },
    );
}
