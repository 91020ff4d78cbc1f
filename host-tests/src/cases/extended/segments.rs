//! Segmented calls, checked as if each segment were a group.

use cuda_reduce_kernels::extended::segments as k;
use cuda_reduce_kernels::{Both, Interval};
use fastrand::Rng;

use super::add_blocks;
use crate::case::Table;
use crate::cases::scans::check_order;
use crate::expect::expect_eq;
use crate::samples::{intervals, paired, several, weights};
use crate::sweep::{Scope, column};

pub fn add(table: &mut Table) {
    add_blocks(table, k::block_segment_sums, flagged, check_sums);
    table.add_sweep(
        k::warp_segment_sums_in_8,
        Scope::Lanes(8),
        flagged,
        check_sums,
    );
    table.add_sweep(
        k::warp_segment_sums_in_masks,
        Scope::Lanes(16),
        flagged,
        check_sums,
    );
    add_blocks(table, k::block_runs, keyed, check_runs);
    table.add_sweep(k::warp_runs, Scope::Lanes(32), keyed, check_runs);
    table.add_sweep(
        k::warps_runs_of_96_in_288,
        Scope::Warps {
            group: 96,
            block: 288,
        },
        keyed,
        check_runs,
    );
}

/// Segments of one thread, of a few, or of several warps.
fn heads(rng: &mut Rng, len: usize) -> Vec<u32> {
    let spacing = [1, 2, 8, 8, 50, 300][rng.usize(..6)];
    several(len, || (rng.u32(..spacing) == 0).into())
}

fn flagged(rng: &mut Rng, len: usize) -> Vec<Both<f32, u32>> {
    paired(weights(rng, len), heads(rng, len))
}

/// Keys come back, and ranges are neighbours only within a run, so joining two runs traps.
fn keyed(rng: &mut Rng, len: usize) -> Vec<Both<Interval, u32>> {
    let mut run = 0;
    let of_thread = |(range, head): (Interval, u32)| {
        run += head;
        Both(range.map(|end| end + run), run % 2)
    };
    intervals(rng, len)
        .into_iter()
        .zip(heads(rng, len))
        .map(of_thread)
        .collect()
}

fn check_sums(input: &[Both<f32, u32>], mut got: &[[f32; 3]]) {
    for segment in input.chunk_by(|_, next| next.1 == 0) {
        let own = got
            .split_off(..segment.len())
            .expect("a result for each thread");
        let scans = column(own, |[inclusive, exclusive, sum]| {
            [[inclusive, sum], [exclusive, sum]]
        });
        check_order(&column(segment, |Both(value, _)| value), &scans);
    }
}

fn check_runs(input: &[Both<Interval, u32>], got: &[[Interval; 2]]) {
    let of_run = |run: &[Both<Interval, u32>]| {
        let ([start, _], [_, last]) = (run[0].0, run[run.len() - 1].0);
        column(run, |Both([_, end], _)| [[start, end], [start, last]])
    };
    expect_eq(
        got,
        &Vec::from_iter(input.chunk_by(|a, b| a.1 == b.1).flat_map(of_run)),
    );
}
