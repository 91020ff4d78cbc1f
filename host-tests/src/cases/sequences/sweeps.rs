//! Sweeps over lengths, launches and alignments, for any row or grid kernel.

use std::collections::BTreeSet;
use std::fmt::Debug;

use bytemuck::Pod;
use cuda_reduce_kernels::reductions::Reduction;

use super::{Problem, Reference, Subject, arbitrary_shapes};
use crate::case::Table;
use crate::expect::expect_eq;
use crate::run::Run;

/// Rows of this many chunks are long enough for several blocks to share.
pub const LONG: u64 = 1 << 14;

/// The number of values in a 16-byte load.
pub fn chunk<R: Reduction>() -> u64 {
    (16 / size_of::<R::Value>()) as u64
}

/// Adds the sweep that every kernel gets.
pub fn add_lengths<R: Reference, U: Pod>(table: &mut Table, subject: Subject<R, U>) {
    table.add(subject.kernel, move |run, _| lengths(run, subject));
}

/// Adds every sweep, for a kernel that a wrong index or order is sure to upset.
pub fn add_all<R: Reference, U: Pod + Debug>(table: &mut Table, subject: Subject<R, U>) {
    add_lengths(table, subject);
    let name = format!("{}_in_any_launch", subject.kernel.name);
    table.add_named(&name, subject.kernel, move |run, _| launches(run, subject));
    add_alignments(table, subject);
}

pub fn add_alignments<R: Reference, U: Pod + Debug>(table: &mut Table, subject: Subject<R, U>) {
    let name = format!("{}_at_any_alignment", subject.kernel.name);
    table.add_named(&name, subject.kernel, move |run, _| {
        alignments(run, subject)
    });
}

/// Every short length, and both sides of each number of chunks at which a tile, a warp or a block
/// may end.
fn edges(chunk: u64) -> BTreeSet<u64> {
    let powers = (1..=LONG.ilog2()).map(|power| 1 << power);
    let ends = powers
        .chain([3, 12, 96, 384, 1920, 3072])
        .map(|chunks| chunks * chunk);
    let around = ends.flat_map(|end| [end - 1, end, end + 1, end + chunk]);
    around.chain(0..2 * chunk).collect()
}

/// Each edge in the suggested launch, and in an arbitrary one.
fn lengths<R: Reference, U: Pod>(run: &Run, subject: Subject<R, U>) {
    let (chunk, mut rng) = (chunk::<R>(), run.rng());
    for columns in run.thinned(edges(chunk)) {
        let most_rows = (4096 * chunk / (columns + 1)).clamp(2, 70);
        let problem = subject.random_problem(run, rng.u64(1..=most_rows), columns);
        subject.check_suggested(run, &problem);
        let shape = rng.choice(arbitrary_shapes()).expect("there are shapes");
        subject.check_in(run, &problem, shape);
    }
}

fn launches<R: Reference, U: Pod>(run: &Run, subject: Subject<R, U>) {
    let chunk = chunk::<R>();
    let sizes = [
        (0, 5),
        (0, LONG * chunk),
        (5, 0),
        (300, 3),
        (77, 9 * chunk + 1),
        (66, 300 * chunk - 1),
    ];
    for (rows, columns) in sizes {
        let problem = subject.random_problem(run, rows, columns);
        subject.check_in_any_launch(run, &problem);
    }
    // Only a few long rows have a use for the workspace.
    let problem = subject.random_problem(run, 3, LONG / 2 * chunk + 3);
    for shape in run.thinned(arbitrary_shapes()) {
        for plan in subject.plans(&problem.layout, shape) {
            subject.check(run, &problem, plan);
        }
    }
}

fn alignments<R: Reference, U: Pod + Debug>(run: &Run, subject: Subject<R, U>) {
    let chunk = chunk::<R>();
    for (rows, chunks) in [(9, 3), (5, 70), (2, 600), (1, LONG / 2)] {
        let first = subject.random_problem(run, rows, chunks * chunk + chunk / 2);
        let plan = subject.suggested(&first.layout);
        let expected = subject.check(run, &first, plan);
        let values_skewed = (0..16 / align_of::<R::Value>()).map(|skew| [skew, 0, 0]);
        let others_skewed = [[0, 1, 1], [0, 2, 2], [0, 4, 4], [1, 1, 1]];
        for skews in run.thinned(values_skewed.chain(others_skewed)) {
            let moved = Problem::new(run, first.layout.clone(), first.values.clone(), skews);
            expect_eq(&subject.results(run, &moved, plan), &expected);
        }
    }
}
