//! Small arrays. A few neighbouring lanes first share out the elements, so that each thread stores
//! one. That leaves a table with a column for each element, which the first warp folds downwards.

use super::scope::Warps;
use super::storage::{Slot, Storage, slot, slot_bytes};
use crate::hw::WARP_SIZE;
use crate::op::{Each, Operator, Scope};
use crate::unroll::{inlined, pairwise, power_of_two_for, unroll};
use crate::value::{Many, select};
use crate::warp::{LaneSet, scatter};

/// The loads that a reader has in flight.
const BATCH: usize = 8;

impl<M: Storage, const THREADS: u32, const TO_FIRST: bool, const COMPACT: bool>
    Warps<M, THREADS, TO_FIRST, COMPACT>
{
    /// See [`Scope::reduce_elementwise`].
    #[inline(always)]
    pub(super) fn reduce_columns<T: Copy, O: Operator<T, Output: Copy>, const N: usize>(
        self,
        op: &O,
        states: Many<O::State, N>,
    ) -> Many<O::State, N> {
        let (rank, threads, columns) = (self.rank(), self.size(), power_of_two_for(N) as u32);
        let cell = inlined!(|index| slot::<O::State>(self.storage.inputs(), index));
        // Where there is no room for a cell from each thread, twice as many lanes make a row.
        let shift = const {
            (Self::MOST_THREADS as usize * slot_bytes::<O::State>() > M::INPUT_BYTES) as u32
        };
        let row = LaneSet::split(columns << shift, threads);
        let own_cell = ((rank - row.position) >> shift) + row.position;
        if threads.is_multiple_of(row.width) && threads >= WARP_SIZE {
            let own = row.butterfly(op, scatter(row, op, states), columns);
            // SAFETY: the inputs have room for the table.
            unsafe { cell(own_cell).write(own, row.position < columns) };
        } else if THREADS == 0 && threads < WARP_SIZE {
            return self
                .own_warp()
                .fold_compactly::<[T; N], _>(&Each(*op), states);
        } else {
            // A short last row has too few lanes to share out the elements.
            let Many(totals) = row.tree::<[T; N], _>(&Each(*op), states);
            unroll!(power_of_two_for(N), |column| {
                let total = if column < N {
                    totals[column]
                } else {
                    op.identity()
                };
                // SAFETY: as above, since the inputs hold a whole number of rows.
                unsafe { cell(own_cell + column as u32).write(total, row.position == 0) };
            });
        }

        let cells = threads.next_multiple_of(row.width) >> shift;
        let (reads, results) = (
            self.warp_is_among_first(WARP_SIZE),
            self.storage.results::<O::State>(),
        );
        self.sync();
        if reads {
            let fold_batch = inlined!(|first: u32| pairwise!(
                BATCH,
                |step| {
                    let skipped = step as u32 * WARP_SIZE;
                    // SAFETY: the inputs have room for a warp's cells, and where the size is chosen at
                    // launch for a whole number of batches.
                    let state = unsafe { slot::<O::State>(cell(first + rank), skipped).read_uninit() };
                    select(rank % WARP_SIZE + first + skipped < cells, state, op.identity())
                },
                inlined!(|left, right, _, _| op.combine(left, right)),
                if |step| THREADS == 0 || first + step as u32 * WARP_SIZE < cells
            ));
            let (mut state, mut first) = (fold_batch(0), BATCH as u32 * WARP_SIZE);
            while first < cells {
                state = op.combine(state, fold_batch(first));
                first += BATCH as u32 * WARP_SIZE;
            }
            let total = LaneSet::full(WARP_SIZE)
                .eager_if(true)
                .butterfly(op, state, columns);
            // SAFETY: the results have room for 16 narrow states.
            unsafe { slot::<O::State>(results, rank).write(total, rank < columns) };
        }
        self.sync();
        // SAFETY: as above. Narrow slots have no gaps between them.
        unsafe { results.read_uninit() }
    }
}
