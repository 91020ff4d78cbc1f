use std::cell::Cell;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release};

use cuda_reduce_sim::ErrorKind::GlobalRace;
use cuda_reduce_sim::thread::{self, barrier, fence, sync_warp};
use cuda_reduce_sim::{Error, Launch};

use crate::support::*;

const BLOCKS: u32 = 5;

#[track_caller]
fn put(cell: &Cell<u32>, value: u32) {
    // SAFETY: a `Cell` may be written through its pointer.
    unsafe { thread::write_global(cell.as_ptr().cast(), &value.to_ne_bytes()) }
}

#[track_caller]
fn get(cell: &Cell<u32>) -> u32 {
    let mut bytes = [0; 4];
    // SAFETY: the pointer comes from a reference.
    unsafe { thread::read_global(cell.as_ptr().cast(), &mut bytes) };
    u32::from_ne_bytes(bytes)
}

#[track_caller]
fn increment(cell: &Cell<u32>, limit: u32, order: Ordering) -> u32 {
    // SAFETY: a `Cell` may be written through its pointer, and stays on one OS thread.
    unsafe { thread::atomic_inc(cell.as_ptr(), limit, order) }
}

/// In each block thread 1 writes a partial and thread 0 takes a ticket. In the last block, thread
/// 2 sums the partials.
#[derive(Clone, Copy)]
struct LastBlockSums {
    after_write: fn(),
    before_ticket: fn(),
    order: Ordering,
    after_ticket: fn(),
    /// Tells the block whether it is last.
    share: fn(bool) -> bool,
}

const FENCED: LastBlockSums = LastBlockSums {
    after_write: barrier,
    before_ticket: fence,
    order: Relaxed,
    after_ticket: fence,
    share: |last| {
        barrier();
        thread::ballot(FULL, last) != 0
    },
};
const UNFENCED: LastBlockSums = LastBlockSums {
    before_ticket: || (),
    after_ticket: || (),
    ..FENCED
};

impl LastBlockSums {
    fn run(self, seed: u64, write: &Line, read: &Line) -> Result<u32, Error> {
        let (partials, tickets) = (vec![Cell::new(0); BLOCKS as usize], Cell::new(0));
        let sums = Launch::new(BLOCKS, 3).seed(seed).run(|| {
            let block = thread::block_idx()[0];
            if rank() == 1 {
                put(&partials[block as usize], write.mark(block + 1));
            }
            (self.after_write)();
            let last = rank() == 0 && {
                (self.before_ticket)();
                let ticket = increment(&tickets, BLOCKS - 1, self.order);
                (self.after_ticket)();
                ticket == BLOCKS - 1
            };
            let finishes = (self.share)(last) && rank() == 2;
            finishes.then(|| partials.iter().map(|p| get(read.mark(p))).sum::<u32>())
        })?;
        assert_eq!(tickets.get(), 0, "the counter wraps for the next launch");
        Ok(sums.into_iter().flatten().sum())
    }
}

#[test]
fn every_release_and_acquire_pattern_passes() {
    let line = Line::default();
    for kernel in [
        FENCED,
        LastBlockSums {
            order: AcqRel,
            ..UNFENCED
        },
        LastBlockSums {
            order: Release,
            after_ticket: fence,
            ..UNFENCED
        },
        LastBlockSums {
            order: Acquire,
            before_ticket: fence,
            ..UNFENCED
        },
        LastBlockSums {
            after_write: || sync_warp(FULL),
            ..FENCED
        },
    ] {
        SEEDS.for_each(|seed| assert_eq!(kernel.run(seed, &line, &line), Ok(15)));
    }
}

#[test]
fn every_missing_link_is_a_race() {
    let (write, read) = (Line::default(), Line::default());
    for kernel in [
        LastBlockSums {
            before_ticket: || (),
            ..FENCED
        },
        LastBlockSums {
            after_ticket: || (),
            ..FENCED
        },
        LastBlockSums {
            order: Release,
            ..UNFENCED
        },
        LastBlockSums {
            order: Acquire,
            ..UNFENCED
        },
        LastBlockSums {
            after_write: || (),
            ..FENCED
        },
        LastBlockSums {
            share: |last| thread::ballot(FULL, last) != 0,
            ..FENCED
        },
    ] {
        for seed in SEEDS {
            let error = kernel.run(seed, &write, &read).unwrap_err();
            assert_eq!(error.kind(), GlobalRace);
            let mut sites = Vec::from_iter(error.sites().iter().map(|s| (s.thread, s.line)));
            sites.sort();
            assert_eq!(sites, [(1, write.get()), (2, read.get())], "{error}");
        }
    }
}

#[test]
fn a_fence_does_not_release_later_writes() {
    let (data, tickets) = (vec![Cell::new(0); 2], Cell::new(0));
    let result = Launch::new(2, 1).run(|| {
        let block = thread::block_idx()[0] as usize;
        fence();
        put(&data[block], 1);
        (increment(&tickets, 1, Acquire) == 1).then(|| get(&data[1 - block]))
    });
    assert_eq!(result.unwrap_err().kind(), GlobalRace);
}

#[test]
fn only_the_last_ticket_may_reset_the_counter() {
    let reset_by = |resetter| {
        let tickets = Cell::new(0);
        Launch::new(3, 1).run(|| {
            if increment(&tickets, u32::MAX, Relaxed) == resetter {
                put(&tickets, 0);
            }
        })
    };
    reset_by(2).unwrap();
    assert_eq!(reset_by(1).unwrap_err().kind(), GlobalRace);
}

#[test]
fn blocks_race_even_when_they_never_overlap() {
    let cell = Cell::new(0);
    let error = Launch::new(2, 1)
        .resident_blocks(1)
        .run(|| put(&cell, 1))
        .unwrap_err();
    assert_eq!(error.kind(), GlobalRace);
    assert_ne!(error.sites()[0].block, error.sites()[1].block);
}

#[track_caller]
fn post(cell: &Cell<u64>, value: u64) -> u64 {
    // SAFETY: a `Cell` may be written through its pointer, and stays on one OS thread.
    unsafe { thread::atomic_swap(cell.as_ptr(), value) }
}

#[track_caller]
fn peek(cell: &Cell<u64>) -> u64 {
    // SAFETY: the pointer comes from a reference, which stays on one OS thread.
    unsafe { thread::atomic_load(cell.as_ptr()) }
}

/// Each of two blocks posts a value and takes a ticket. The last then gets the other's cell.
fn meet<R>(order: Ordering, last: impl Fn(&Cell<u64>) -> R) -> Result<Vec<R>, Error> {
    let (cells, tickets) = ([const { Cell::new(0) }; 2], Cell::new(0));
    let results = Launch::new(2, 1).run(|| {
        let block = thread::block_idx()[0] as usize;
        post(&cells[block], 7);
        (increment(&tickets, 1, order) == 1).then(|| last(&cells[1 - block]))
    })?;
    Ok(results.into_iter().flatten().collect())
}

#[test]
fn a_load_misses_a_swap_that_is_not_ordered_before_it() {
    let twice = |cell: &Cell<u64>| [peek(cell), peek(cell)];
    assert_eq!(meet(Relaxed, twice), Ok(vec![[0, 7]]));
    assert_eq!(meet(AcqRel, twice), Ok(vec![[7, 7]]));
    assert_eq!(meet(Relaxed, |cell| post(cell, 8)), Ok(vec![7]));
}

#[test]
fn a_swap_may_be_overwritten_only_once_it_has_been_seen() {
    let clear_after = |loads| {
        meet(Relaxed, |cell| {
            (0..loads).for_each(|_| _ = peek(cell));
            // SAFETY: a `Cell` may be written through its pointer.
            unsafe { thread::write_global(cell.as_ptr().cast(), &[0; 8]) }
        })
    };
    assert_eq!(clear_after(1).unwrap_err().kind(), GlobalRace);
    clear_after(2).unwrap();
}

#[test]
fn seeing_a_relaxed_swap_orders_nothing_else_without_fences() {
    let pass_with = |fence: fn()| {
        let (data, flag) = (Cell::new(0), Cell::new(0));
        Launch::new(1, 2).run(|| {
            if rank() == 0 {
                put(&data, 5);
                fence();
                post(&flag, 1);
            }
            while peek(&flag) == 0 {}
            fence();
            get(&data)
        })
    };
    assert_eq!(pass_with(fence), Ok(vec![5, 5]));
    assert_eq!(pass_with(|| ()).unwrap_err().kind(), GlobalRace);
}
