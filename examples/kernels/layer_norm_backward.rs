//! The gradients of `layer_norm.rs`.

use cuda_reduce::{ColumnSums, Convert, Matrix, MatrixMut, RowPlan, Sum, sum_columns};

/// Writes the gradient of `x` to `dx`, and those of the weights and the biases to `sums`. The plan must
/// be `summing_columns()`.
#[inline(always)]
pub fn layer_norm_backward<T: Convert>(
    plan: RowPlan<T>,
    [x, dy]: [Matrix<&[T]>; 2],
    weight: &[T],
    [means, scales]: [&[f32]; 2],
    dx: MatrixMut<T>,
    sums: ColumnSums<2>,
) {
    sum_columns(
        plan,
        sums,
        #[inline(always)]
        |row, [mut dweight, mut dbias]| {
            let (x, dy, scale) = (
                row.load(x).widen(),
                row.load(dy).widen(),
                row.load_one(scales),
            );
            let (normal, slope) = (
                (x - row.load_one(means)) * scale,
                dy * row.load(weight).widen(),
            );
            let (along, total) = row.reduce((normal * slope).zip(slope), (Sum, Sum));
            let projection = (normal * along + total) * (row.len() as f32).recip();
            row.store(&dx, ((slope - projection) * scale).narrow());
            dweight.add(dy * normal);
            dbias.add(dy);
        },
    );
}
