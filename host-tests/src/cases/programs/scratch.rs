//! Programs that are hard on the block's scratch: with a wide state, and between other collectives.

use cuda_reduce::Operator;
use cuda_reduce_kernels::programs::{self as k, Element, GROUP_THREADS, HASH, WIDE_HASH, mix};
use fastrand::Rng;

use super::geometry::{Geometry, Order};
use super::trial::{Trial, for_each_geometry, reduce, sum};
use crate::case::Table;
use crate::device::Shape;
use crate::expect::{about, expect_eq};

pub fn add(table: &mut Table) {
    table.add(k::spilling_wide_cluster_state, |run, kernel| {
        for_each_geometry(run, 32, often_split::<u64>, |geometry| {
            let (trial, plan) = (Trial::<u64>::new(run, geometry), geometry.plan(false));
            let shape = Shape::new(run.rng().u32(1..=plan.blocks), plan.threads);
            run.launch(kernel, shape, (trial.job(run, plan),));
            check_hashes(trial, geometry, WIDE_HASH);
        })
    });
    table.add(k::warps_around_rows, |run, kernel| {
        for_each_geometry(run, 160, often_split::<u32>, |geometry| {
            let (trial, plan) = (Trial::<u32>::new(run, geometry), geometry.plan(false));
            // The groups must fill the block, and there are barriers for 15.
            let threads = plan
                .threads
                .next_multiple_of(GROUP_THREADS)
                .min(15 * GROUP_THREADS);
            let shape = Shape::new(run.rng().u32(1..=plan.blocks.min(3)), threads);
            let (calls, output) = (run.rng().u32(..64), run.poisoned::<u32>(shape.threads()));
            run.launch(kernel, shape, (trial.job(run, plan), calls, &output));
            let mut expected = Vec::from_iter(0..shape.threads() as u32);
            for block in expected.chunks_mut(threads as usize) {
                collectives(block, calls);
                collectives(block, calls >> 3);
            }
            about(format!("calls {calls:06b}"), || {
                expect_eq(&output.download(), &expected);
                check_hashes(trial, geometry, HASH);
            });
        })
    });
}

fn often_split<T: Element>(rng: &mut Rng) -> Geometry {
    match rng.u32(..3) {
        0 => Geometry::random::<T>(rng, Order::RowMajor),
        _ => Geometry::split::<T>(rng),
    }
}

fn check_hashes<T: Element>(
    mut trial: Trial<T>,
    geometry: &Geometry,
    hash: impl Operator<u32, Output = u32>,
) {
    for (row, _, x) in trial.rows(geometry) {
        let sum = sum(x.clone());
        trial
            .results
            .set(0, row, reduce(hash, x.iter().map(|x| x ^ sum)));
    }
    trial.check();
}

/// What the kernel's function of this name makes of each thread's word.
fn collectives(block: &mut [u32], calls: u32) {
    let whole = block.len();
    for (bit, threads) in [(1, whole), (2, GROUP_THREADS as usize), (4, whole)] {
        for group in block.chunks_mut(threads).filter(|_| calls & bit != 0) {
            let total = if bit == 4 {
                reduce(HASH, group.to_vec())
            } else {
                sum(group.to_vec())
            };
            group.iter_mut().for_each(|own| *own = mix(*own, total));
        }
    }
}
