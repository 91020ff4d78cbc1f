//! The softmax of each row of a matrix.

use cuda_reduce::{Convert, Float, Matrix, MatrixMut, RowPlan, for_each_row};

/// Writes `exp(x)` over its row's sum of `exp(x)`. Large values do not overflow, and -inf gives 0.
#[inline(always)]
pub fn softmax<T: Convert>(plan: RowPlan<T>, x: Matrix<&[T]>, out: MatrixMut<T>) {
    for_each_row(plan, |row| {
        let x = row.load(x).widen();
        let weights = (x - row.max(x)).map(Float::exp);
        row.store(&out, (weights * row.sum(weights).recip()).narrow());
    });
}
