//! The cross-entropy of each row of logits, with its gradient.

use cuda_reduce::{Convert, LogSumExp, Matrix, MatrixMut, RowPlan, VectorMut, for_each_row};

/// Writes minus the log-probability of each row's target, and its gradient. A target that is not a
/// column traps.
#[inline(always)]
pub fn cross_entropy<T: Convert>(
    plan: RowPlan<T>,
    logits: Matrix<&[T]>,
    targets: &[i32],
    losses: VectorMut<f32>,
    gradient: MatrixMut<T>,
) {
    for_each_row(plan, |row| {
        let (x, target) = (row.load(logits).widen(), row.load_one(targets));
        let chosen = row.load_at(logits, target).widen();
        let softmax = row.reduce(x, LogSumExp);
        let slope = |(x, column): (f32, i32)| softmax.probability(x) - f32::from(column == target);
        row.store(&gradient, x.indexed().map(slope).narrow());
        row.store_one(&losses, -softmax.log_probability(chosen));
    });
}
