use std::cell::Cell;

use cuda_reduce_sim::ErrorKind::{Deadlock, MismatchedCollectives, ReturnedEarly, SharedRace};
use cuda_reduce_sim::thread::{barrier, named_barrier, sync_warp};
use cuda_reduce_sim::{Launch, run_block};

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

#[track_caller]
fn sync_half(rank: u32) {
    let first = rank / 64 * 64;
    named_barrier(1 + rank / 64, first..first + 64);
}

#[test]
fn a_named_barrier_orders_its_own_threads_and_no_others() {
    let exchange = |flip| {
        run_block(128, |rank| {
            store(rank, rank);
            sync_half(rank);
            load(rank ^ flip)
        })
    };
    assert_eq!(exchange(32).unwrap()[100], 68);
    assert_eq!(exchange(64).unwrap_err().kind(), SharedRace);
}

#[test]
fn named_barriers_order_in_chains() {
    assert_passes(96, |rank| {
        if rank == 0 {
            store(0, 7);
        }
        if rank < 64 {
            named_barrier(1, 0..64);
        }
        if rank >= 32 {
            named_barrier(2, 32..96);
            assert_eq!(load(0), 7);
        }
    });
}

#[test]
fn misused_named_barriers_are_reported() {
    let kind = |kernel: fn(u32)| {
        let kinds = SEEDS.map(|seed| Launch::new(1, 128).seed(seed).run(|| kernel(rank())));
        kinds
            .filter_map(|outcome| Some(outcome.err()?.kind()))
            .next()
    };
    assert_eq!(
        kind(|rank| if rank < 64 {
            sync_half(rank)
        }),
        None
    );
    assert_eq!(
        kind(|rank| if rank != 70 {
            sync_half(rank)
        }),
        Some(ReturnedEarly)
    );
    let one_id_for_both = |rank| named_barrier(1, rank / 64 * 64..rank / 64 * 64 + 64);
    let invalid: [fn(u32); 5] = [
        one_id_for_both,
        |_| named_barrier(16, 0..128),
        |_| named_barrier(1, 0..64),
        |_| named_barrier(1, 0..160),
        |rank| {
            if rank < 40 {
                named_barrier(1, 0..40)
            }
        },
    ];
    assert_eq!(invalid.map(kind), [Some(MismatchedCollectives); 5]);
}
