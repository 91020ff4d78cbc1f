//! Quantisation to `i8` or fp8, with a scale for each row or for each group of values.

use cuda_reduce::{AbsMax, Convert, Matrix, MatrixMut, RowPlan, VectorMut, for_each_row};

/// Keeps a row of zeros from dividing by zero.
pub const LEAST_PEAK: f32 = 1e-12;

/// Scales each row so that its largest magnitude becomes `limit`: 127 for `i8`, and 448 for E4M3. Each
/// output times its row's scale is then near its input.
///
/// For groups of 128, plan for `RowMajor::new(values / 128, 128)`.
#[inline(always)]
pub fn quantize<T: Convert, Q: Convert>(
    plan: RowPlan<T>,
    x: Matrix<&[T]>,
    limit: f32,
    out: MatrixMut<Q>,
    scales: VectorMut<f32>,
) {
    for_each_row(plan, |row| {
        let x = row.load(x).widen();
        let scale = row.reduce(x, AbsMax).max(LEAST_PEAK) * limit.recip();
        row.store(&out, (x * scale.recip()).narrow());
        row.store_one(&scales, scale);
    });
}
