//! Softmax and cross-entropy.

use cuda_reduce::{Convert, RowMajor, RowPlan, Rows};
use cuda_reduce_kernels::{Kernel, fused as k};

use super::inputs::{activations, exact_rows};
use super::launches::{as_planned, launches};
use crate::case::Table;
use crate::reference::{Bounded, expect_bounded};
use crate::run::Run;

type Softmax<T> = Kernel<(RowPlan<T>, *const T, *mut T)>;
type CrossEntropy<T> = Kernel<(RowPlan<T>, *const T, *const i32, *mut f32, *mut T)>;

/// What docs/numerics.md allows `LogSumExp`, as a relative error of its sum.
const NORMALISER_BOUND: f64 = 1e-5;

pub fn add(table: &mut Table) {
    for (name, target) in [
        ("negative_target_traps", -1),
        ("target_past_the_row_traps", 40),
    ] {
        table.add_named(name, k::cross_entropy_f32, move |run, kernel| {
            let (plan, shape) = as_planned(RowMajor::new(3, 40).plan());
            let (logits, targets) = (run.zeroed::<f32>(120), run.upload(&[0, target, 39]));
            let (losses, gradient) = (run.poisoned::<f32>(3), run.poisoned::<f32>(120));
            run.expect_trap(kernel, shape, (plan, &logits, &targets, &losses, &gradient));
        });
    }
}

/// Logits, and a target for each row. Rows take turns to be masked with -inf, to overflow a bare `exp`,
/// and to underflow it. A target is never masked.
fn logits<T: Convert>(run: &Run, matrix: RowMajor) -> (Vec<T>, Vec<i32>) {
    let (mut rng, columns) = (run.rng(), matrix.columns() as i32);
    let (mut logits, mut targets) = (activations::<T>(run, matrix), Vec::new());
    for (index, row) in logits.chunks_mut(columns as usize).enumerate() {
        let target = [rng.i32(0..columns), columns - 1, 0][index % 3];
        for (column, x) in (0..).zip(row) {
            *x = T::narrow(match index % 5 {
                // Whole threads and warps see nothing else.
                0 if column > target || column < target && rng.bool() => f32::NEG_INFINITY,
                1 => x.widen() + 200.0,
                3 => x.widen() * 1e30,
                4 => x.widen() * 30.0 - 1e4,
                _ => x.widen(),
            });
        }
        targets.push(target);
    }
    (logits, targets)
}

/// Each value less the largest, and the sum of their exponentials.
fn shifted(row: &[Bounded]) -> (Vec<Bounded>, Bounded) {
    let max = row
        .iter()
        .max_by(|a, b| a.value.total_cmp(&b.value))
        .expect("a column");
    let shifted = Vec::from_iter(row.iter().map(|&x| x - *max));
    let sum = Bounded::sum(shifted.iter().map(|x| x.exp()));
    (shifted, sum)
}

pub fn softmax<T: Convert>(run: &Run, kernel: Softmax<T>, matrix: RowMajor) -> String {
    let (x, _) = logits::<T>(run, matrix);
    let mut expected = Vec::new();
    for row in exact_rows(&x, matrix) {
        let (row, sum) = shifted(&row);
        expected.extend(row.iter().map(|x| x.exp() * sum.recip()));
    }

    let x = run.upload(&x);
    for (plan, shape) in launches(run, kernel, matrix.plan()) {
        let out = run.poisoned::<T>(expected.len());
        run.launch(kernel, shape, (plan, &x, &out));
        expect_bounded("the softmax", &out.download(), &expected);
    }
    format!(
        "softmax of {} x {}, with large values and -inf",
        matrix.count(),
        matrix.columns()
    )
}

pub fn cross_entropy<T: Convert>(run: &Run, kernel: CrossEntropy<T>, matrix: RowMajor) -> String {
    let (x, targets) = logits::<T>(run, matrix);
    let (mut losses, mut gradient) = (Vec::new(), Vec::new());
    for (row, &target) in exact_rows(&x, matrix).iter().zip(&targets) {
        let (row, sum) = shifted(row);
        let sum = sum.within(NORMALISER_BOUND);
        losses.push(sum.ln() - row[target as usize]);
        let one_hot = |column| Bounded::exact(f32::from(column == target));
        gradient.extend(
            (0..)
                .zip(row)
                .map(|(column, x)| x.exp() * sum.recip() - one_hot(column)),
        );
    }

    let (x, targets) = (run.upload(&x), run.upload(&targets));
    for (plan, shape) in launches(run, kernel, matrix.plan()) {
        let outputs = (
            run.poisoned::<f32>(losses.len()),
            run.poisoned::<T>(gradient.len()),
        );
        run.launch(kernel, shape, (plan, &x, &targets, &outputs.0, &outputs.1));
        expect_bounded("the losses", &outputs.0.download(), &losses);
        expect_bounded("the gradient", &outputs.1.download(), &gradient);
    }
    format!(
        "cross-entropy of {} x {}, with its gradient",
        matrix.count(),
        matrix.columns()
    )
}
