//! Random sequences of calls with warps held up. The kernels check their own results.

use cuda_reduce::sim::Dim3;
use cuda_reduce_kernels::{Kernel, stress as k};
use fastrand::Rng;

use crate::case::Table;
use crate::device::Shape;
use crate::expect::{about, expect_all};
use crate::run::Run;
use crate::sweep::{agreed, column, random_block};

type StressKernel = Kernel<(u32, u32, *mut [u32; 2])>;

const GOAL: u64 = 1_000_000_000;

pub fn add(table: &mut Table) {
    table.add(k::plain_calls, |run, kernel| {
        // One size from each class, long enough for most pairs of calls to follow each other.
        for most in [32, 64, 128, 256, 512, 1024] {
            let size = run.rng().u32(most / 2 + 1..=most);
            count_reductions(run, kernel, Shape::from(size), brief_steps(run));
        }
        for _ in 0..8 {
            count_reductions(
                run,
                kernel,
                Shape::new(2, random_block(&mut run.rng(), 300)),
                30,
            );
        }
    });
    for (kernel, size) in [
        (k::scratch_handles_of_96, 96),
        (k::scratch_handles_of_1000, 1000),
        (k::warps_in_384, 384),
    ] {
        table.add(kernel, move |run, kernel| {
            count_reductions(run, kernel, Shape::from(size), brief_steps(run));
        });
    }
    table
        .add_named("a_billion_reductions", k::plain_calls, |run, _| {
            let (mut reductions, mut launches) = (0, 0);
            while reductions < GOAL {
                let (kernel, block) = random_job(&mut run.rng());
                reductions += count_reductions(run, kernel, Shape::new(1024, block), 4000);
                launches += 1;
            }
            println!("stress: {reductions} block reductions in {launches} launches, none wrong");
        })
        .huge();
}

fn brief_steps(run: &Run) -> u32 {
    if run.options.light { 60 } else { 600 }
}

/// Large blocks are slow, so they come up less often.
fn random_job(rng: &mut Rng) -> (StressKernel, Dim3) {
    match rng.u32(..16) {
        0 => (k::scratch_handles_of_1000, (10, 10, 10).into()),
        1 | 2 => (k::scratch_handles_of_96, 96.into()),
        7 | 8 => (k::warps_in_384, 384.into()),
        3..=6 => (k::plain_calls, random_block(rng, 1024)),
        _ => (k::plain_calls, random_block(rng, 288)),
    }
}

/// Fails if any thread got a wrong result, or if a block made no reduction.
fn count_reductions(run: &Run, kernel: StressKernel, mut shape: Shape, steps: u32) -> u64 {
    let size = Shape::from(shape.block).threads();
    shape.dynamic_shared = (size * size_of::<u32>()) as u32;
    let counts = run.poisoned(shape.threads());
    run.launch(kernel, shape, (run.rng().u32(..), steps, &counts));
    let counts = counts.download();
    about("wrong results of each thread", || {
        expect_all(&column(&counts, |[_, wrong]| wrong), 0)
    });
    let of_block = |threads: &[[u32; 2]]| {
        let [reductions, _] = agreed(threads);
        assert!(
            (1..=steps).contains(&reductions),
            "{reductions} reductions in {steps} steps"
        );
        u64::from(reductions)
    };
    counts.chunks(size).map(of_block).sum()
}
