//! The block reduction of small arrays. A few neighbouring lanes first share out the elements, so
//! that each thread stores one. That leaves a table with a column for each element, which one warp
//! folds downwards.

use super::layout::warp_is_among_first;
use super::most_threads;
use super::scratch::{self, PLANE_BYTES, Run, slot_bytes};
use crate::hw::{self, WARP_SIZE};
use crate::op::{Each, Operator};
use crate::thread;
use crate::unroll::{inlined, pairwise, power_of_two_for};
use crate::value::{Many, array_of};
use crate::warp::{LaneSet, scatter};

/// The loads that a reader has in flight.
const BATCH: usize = 8;

/// For a block of more than 32 threads, up to 16 elements, and a cheap operator with an identity.
#[inline(always)]
pub fn fold<T: Copy, O: Operator<T, Output: Copy>, const N: usize, const THREADS: u32>(
    op: &O,
    threads: u32,
    states: Many<O::State, N>,
) -> Many<O::State, N> {
    let (rank, columns) = (thread::rank(), power_of_two_for(N) as u32);
    let cell = inlined!(|index: u32| {
        let per_plane = (PLANE_BYTES / slot_bytes::<O::State>()) as u32;
        if const { most_threads(THREADS) as usize * slot_bytes::<O::State>() > PLANE_BYTES } {
            Run::at::<O::State>(scratch::plane(index >= per_plane), index % per_plane)
        } else {
            Run::at::<O::State>(scratch::first_plane(), index)
        }
    });
    let row = LaneSet::split(columns, threads);
    if threads.is_multiple_of(columns) && threads >= WARP_SIZE {
        // SAFETY: the inputs have room for 1024 cheap states.
        unsafe { cell(rank).store(scatter(row, op, states), true) };
    } else if THREADS == 0 && threads < WARP_SIZE {
        return LaneSet::only_warp(threads).fold_compactly::<[T; N], _>(&Each(*op), states);
    } else {
        // A short last row has too few lanes to share out the elements.
        let Many(totals) = row.tree::<[T; N], _>(&Each(*op), states);
        crate::unroll::unroll!(power_of_two_for(N), |column| {
            let total = if column < N {
                totals[column]
            } else {
                op.identity()
            };
            // SAFETY: as above, since 1024 is a whole number of rows.
            unsafe { cell(rank + column as u32).store(total, row.position == 0) };
        });
    }

    let (cells, reads) = (
        threads.next_multiple_of(columns),
        warp_is_among_first(WARP_SIZE),
    );
    hw::barrier();
    if reads {
        let fold_batch = inlined!(|first: u32| {
            let read = inlined!(|step: usize| {
                let skipped = step as u32 * WARP_SIZE;
                if THREADS != 0 && first + skipped >= cells {
                    return op.identity();
                }
                // SAFETY: the inputs have room for a whole number of batches.
                let state = unsafe {
                    Run::at::<O::State>(cell(first + rank).first, skipped)
                        .load_leftovers::<O::State>(1)
                };

                crate::value::select(
                    rank % WARP_SIZE + first + skipped < cells,
                    state.get(0),
                    op.identity(),
                )
            });
            pairwise!(
                BATCH,
                |step| read(step),
                inlined!(|left, right, _, _| op.combine(left, right))
            )
        });
        let (mut state, mut first) = (fold_batch(0), BATCH as u32 * WARP_SIZE);
        while first < cells {
            state = op.combine(state, fold_batch(first));
            first += BATCH as u32 * WARP_SIZE;
        }
        let total = LaneSet::full(WARP_SIZE)
            .eager()
            .butterfly(op, state, columns);
        // SAFETY: the results have room for 16 cheap states.
        unsafe { scratch::result::<O::State>(rank).store(total, rank < columns) };
    }
    hw::barrier();
    // SAFETY: that many results have been stored.
    let results =
        unsafe { scratch::result::<O::State>(0).load_some::<O::State>(columns as usize, true) };
    Many(array_of(inlined!(|index| results.get(index))))
}
