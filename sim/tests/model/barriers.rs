use cuda_reduce_sim::ErrorKind::{Deadlock, MismatchedCollectives, ReturnedEarly};
use cuda_reduce_sim::run_block;
use cuda_reduce_sim::thread::{barrier, barrier_count, sync_warp};

use crate::support::*;

#[test]
fn counts_votes_phase_after_phase() {
    for threads in [1, 7, 32, 33, 65, 1000, 1024] {
        let counts = run_block(threads, |rank| {
            [2, 3, 5].map(|n| barrier_count(rank % n == 0))
        });
        let expected = [2, 3, 5].map(|n| threads.div_ceil(n));
        assert_eq!(counts.unwrap(), vec![expected; threads as usize]);
    }
}

#[test]
fn returning_before_or_while_others_wait() {
    let wait = Line::default();
    assert_reports(ReturnedEarly, 2, &[(0, Some(&wait)), (1, None)], |rank| {
        if rank == 0 {
            barrier_count(wait.mark(true));
        }
    });
}

#[test]
fn plain_barrier_meets_counting_barrier() {
    let (plain, counting) = (Line::default(), Line::default());
    let sites = [(0, Some(&plain)), (1, Some(&counting))];
    assert_reports(MismatchedCollectives, 2, &sites, |rank| {
        if rank == 0 {
            (plain.mark(()), barrier()).1
        } else {
            barrier_count(counting.mark(true));
        }
    });
}

#[test]
fn barrier_and_warp_instruction_wait_for_each_other() {
    let (block, warp) = (Line::default(), Line::default());
    assert_reports(
        Deadlock,
        2,
        &[(0, Some(&block)), (1, Some(&warp))],
        |rank| {
            if rank == 0 {
                barrier_count(block.mark(true));
            } else {
                sync_warp(warp.mark(FULL));
            }
        },
    );
}
