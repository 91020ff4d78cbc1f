use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use cuda_reduce_sim::Launch;
use cuda_reduce_sim::thread::{atomic_add, block_idx, sync_warp};

use crate::support::*;

const ROUNDS: usize = 20;

/// The block and thread of every step.
fn trace(launch: Launch) -> Vec<(u32, u32)> {
    let steps = RefCell::new(Vec::new());
    let kernel = || {
        for _ in 0..ROUNDS {
            sync_warp(FULL);
            steps.borrow_mut().push((block_idx()[0], rank()));
        }
    };
    launch.run(kernel).unwrap();
    steps.into_inner()
}

#[test]
fn the_seed_decides_the_schedule() {
    let traces = || Vec::from_iter(SEEDS.map(|seed| trace(Launch::new(3, 40).seed(seed))));
    assert_eq!(traces(), traces());
    assert_eq!(HashSet::<_>::from_iter(traces()).len(), SEEDS.count());
}

#[test]
fn warps_both_interleave_and_run_far_ahead() {
    let switches = Vec::from_iter(SEEDS.map(|seed| {
        let steps = trace(Launch::new(1, 64).seed(seed));
        steps
            .windows(2)
            .filter(|pair| pair[0].1 / 32 != pair[1].1 / 32)
            .count()
    }));
    assert!(switches.contains(&1), "{switches:?}");
    assert!(switches.iter().any(|&count| count > 300), "{switches:?}");
}

#[test]
fn one_resident_block_runs_alone_in_a_seeded_order() {
    let orders = HashSet::<_>::from_iter(SEEDS.map(|seed| {
        let steps = trace(Launch::new(5, 2).resident_blocks(1).seed(seed));
        let mut blocks = Vec::from_iter(steps.iter().map(|step| step.0));
        blocks.dedup();
        assert_eq!(blocks.len(), 5);
        blocks
    }));
    assert!(orders.len() > 8);
}

#[test]
fn resident_blocks_can_spin_for_each_other() {
    for seed in SEEDS {
        let arrived = Cell::new(0);
        let polls = Cell::new(0);
        let kernel = || {
            arrived.set(arrived.get() + 1);
            while arrived.get() < 4 {
                // SAFETY: `polls` outlives the launch.
                unsafe { atomic_add(polls.as_ptr(), 1) };
            }
        };
        Launch::new(4, 1)
            .resident_blocks(4)
            .seed(seed)
            .run(kernel)
            .unwrap();
    }
}
