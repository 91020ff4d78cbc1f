//! The examples in which each block works on its own values.

use cuda_reduce_kernels::examples::{self as k, PER_THREAD, TILE};

use crate::buffer::poison;
use crate::device::Shape;
use crate::expect::{expect_close, expect_eq};
use crate::run::Run;

pub fn shared_tile_max(run: &Run, len: u32, threads: u32) -> String {
    // All negative, so that a stray zero would win.
    let input = run.random(len, |rng| -1.0 - 1000.0 * rng.f32());
    let peak = |tile: &[f32]| tile.iter().copied().fold(f32::NAN, f32::max);
    let expected = Vec::from_iter(input.chunks(TILE).map(peak));
    let peaks = run.poisoned(expected.len());
    let shape = Shape::new(expected.len() as u32, threads);
    run.launch(
        k::shared_tile_max,
        shape,
        (&run.upload(&input), u64::from(len), &peaks),
    );
    expect_eq(&peaks.download(), &expected);
    format!("the tiles of {len} values peak at {expected:.3?}")
}

pub fn compact(run: &Run, len: u32, threads: u32, percent_kept: u32) -> String {
    let mut rng = run.rng();
    // A kept value tells where it came from.
    let value = |index| match rng.u32(..100) < percent_kept {
        true => (index + 1) as f32,
        false => [0.0, -0.0, -1.0, f32::NAN][rng.usize(..4)],
    };
    let input = Vec::from_iter((0..len).map(value));
    let per_block = threads * PER_THREAD as u32;
    let (output, count) = (run.poisoned(input.len()), run.zeroed(1));
    let shape = Shape::new(len / per_block + 1, threads);
    run.launch(
        k::compact,
        shape,
        (&run.upload(&input), u64::from(len), &output, &count),
    );

    let mut expected = Vec::from_iter(input.into_iter().filter(|&value| value > 0.0));
    let (kept, output) = (expected.len(), output.download());
    expect_eq(&count.download(), &[kept as u32]);
    // The blocks may come in any order, but each must be whole.
    let block = |value: &f32| (*value as u32).wrapping_sub(1) / per_block;
    let mut runs = Vec::from_iter(output[..kept].chunk_by(|a, b| block(a) == block(b)));
    runs.sort_by_key(|values| block(&values[0]));
    assert!(
        runs.is_sorted_by(|a, b| block(&a[0]) < block(&b[0])),
        "a block's values are split"
    );
    runs.push(&output[kept..]);
    expected.resize(output.len(), poison());
    expect_eq(&runs.concat(), &expected);
    format!("{kept} of {len} values are kept")
}

pub fn normalize(run: &Run) -> Vec<String> {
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
