use std::cell::Cell;

use cuda_reduce_sim::ErrorKind::{Deadlock, ReturnedEarly};
use cuda_reduce_sim::run_block;
use cuda_reduce_sim::thread::{barrier, sync_warp};

use crate::support::*;

#[test]
fn opens_phase_after_phase() {
    for threads in [1, 7, 32, 33, 65, 1000, 1024] {
        let arrivals = Cell::new(0);
        let seen = run_block(threads, |_| {
            [(); 3].map(|()| {
                arrivals.set(arrivals.get() + 1);
                barrier();
                let seen = arrivals.get();
                barrier();
                seen
            })
        });
        let expected = [1, 2, 3].map(|phase| phase * threads);
        assert_eq!(seen.unwrap(), vec![expected; threads as usize]);
    }
}

#[test]
fn returning_before_or_while_others_wait() {
    let wait = Line::default();
    assert_reports(ReturnedEarly, 2, &[(0, Some(&wait)), (1, None)], |rank| {
        if rank == 0 {
            (wait.mark(()), barrier()).1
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
                (block.mark(()), barrier()).1
            } else {
                sync_warp(warp.mark(FULL));
            }
        },
    );
}
