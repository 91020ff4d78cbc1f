//! The example kernels. `demo` shows the lines that each check returns.

use cuda_reduce_kernels::examples as k;

use crate::case::Table;
use crate::device::Shape;
use crate::expect::{expect_close, expect_eq};
use crate::run::Run;

type Demo = fn(&Run) -> Vec<String>;

pub const DEMOS: &[(&str, Demo)] = &[(
    "Normalise 4 rows of 1000 scores: block_reduce_max, block_reduce_sum, block_count",
    normalize,
)];

pub fn add(table: &mut Table) {
    table.add(k::normalize_f32, |run, _| drop(normalize(run)));
}

fn normalize(run: &Run) -> Vec<String> {
    let (rows, width) = (4, 1000);
    // Their plain sum overflows f32.
    let scores = run.random(rows * width, |rng| rng.u32(1..=100) as f32 * 1e36);
    let (weights, above_mean) = (run.poisoned(scores.len()), run.poisoned(rows as usize));
    let args = (&run.upload(&scores), &weights, &above_mean);
    run.launch(k::normalize_f32, Shape::new(rows, width), args);

    let (weights, above_mean) = (weights.download(), above_mean.download());
    // One rounding for each term of the sum, and a few for the divisions.
    let relative_bound = f64::from(width + 4) * f64::from(f32::EPSILON) / 2.0;
    let rows = scores
        .chunks(width as usize)
        .zip(weights.chunks(width as usize));
    let check = |(row, (scores, weights)): (usize, (&[f32], &[f32]))| {
        let total: f64 = scores.iter().copied().map(f64::from).sum();
        for (&score, &weight) in scores.iter().zip(weights) {
            let expected = f64::from(score) / total;
            expect_close(weight, expected, expected * relative_bound);
        }
        let count = weights
            .iter()
            .filter(|&weight| weight * width as f32 > 1.0)
            .count();
        expect_eq(&above_mean[row..=row], &[count as u32]);
        let sum: f64 = weights.iter().copied().map(f64::from).sum();
        format!("row {row}: the weights sum to {sum:.6}, and {count} are above the mean")
    };
    rows.enumerate().map(check).collect()
}
