use std::cell::Cell;

use cuda_reduce_sim::ErrorKind::NoProgress;
use cuda_reduce_sim::thread::{atomic_add, barrier, sync_warp};
use cuda_reduce_sim::{Launch, run_block};

use crate::support::*;

#[test]
fn waiting_for_a_block_that_is_not_resident_ends() {
    let (arrived, line) = (Cell::new(0), Line::default());
    // SAFETY: the cell outlives the launch.
    let add = |term| unsafe { atomic_add(arrived.as_ptr(), line.mark(term)) };
    let kernel = || {
        add(1);
        while add(0) < 3 {}
    };
    let launch = Launch::new(3, 1).patience(10_000);
    launch.resident_blocks(3).run(kernel).unwrap();
    arrived.set(0);
    let error = launch.run(kernel).unwrap_err();
    assert_eq!(
        (error.kind(), error.sites()[0].line),
        (NoProgress, line.get())
    );
}

#[test]
fn every_kind_of_endless_loop_ends() {
    let bodies: [fn(); 4] = [
        barrier,
        || sync_warp(FULL),
        || store(rank(), 1),
        || merge(0, 1),
    ];
    for body in bodies {
        let kernel = || loop {
            body();
        };
        let error = Launch::new(2, 40).patience(10_000).run(kernel).unwrap_err();
        assert_eq!(error.kind(), NoProgress, "{error}");
    }
}

#[test]
fn a_spin_on_shared_memory_ends_by_default() {
    let outcome = run_block(2, |rank| {
        store(rank, 0);
        while load(rank) == 0 {}
    });
    assert_eq!(outcome.unwrap_err().kind(), NoProgress);
}

#[test]
fn patience_starts_again_when_a_thread_returns() {
    Launch::new(1000, 2).patience(100).run(barrier).unwrap();
}
