//! Values that are already in memory.

use super::scope::Warps;
use super::storage::{Slot, Storage, slot};
use crate::hw::{self, WARP_SIZE};
use crate::op::{Operator, Scope, Share};
use crate::unroll::{inlined, pairwise};
use crate::value::{Many, Words};
use crate::warp::LaneSet;

/// Beyond this many bytes every warp reads, to have more loads in flight.
const SHORT_BYTES: u64 = 32 << 10;
/// Their 16-byte loads use all of shared memory's bandwidth.
const MOST_READING_WARPS: usize = 4;

impl<M: Storage, const THREADS: u32, const TO_FIRST: bool, const COMPACT: bool>
    Warps<M, THREADS, TO_FIRST, COMPACT>
{
    /// A few warps each read a part, and the barrier that waits for the writers guards the results too.
    #[inline(always)]
    pub(super) fn reduce_shares<T, O: Operator<T>>(
        self,
        op: &O,
        bytes: u64,
        read: impl Fn(Share) -> O::State,
    ) -> O::State {
        let (rank, size) = (self.rank(), self.size());
        // Every thread combines the warps' results, so the widest states get one warp.
        let most = if O::State::WORDS > 16 {
            1
        } else {
            MOST_READING_WARPS as u32
        };
        let fewest = most.min(2);
        let parts = if size >= most * WARP_SIZE {
            most
        } else {
            fewest
        };
        if bytes > SHORT_BYTES || size < parts * WARP_SIZE {
            let (rank, size) = if THREADS == 0 {
                (hw::unhoisted(rank), hw::unhoisted(size))
            } else {
                (rank, size)
            };
            self.sync();
            let compact = Warps::<M, THREADS, false, true>::new(self.storage, size);
            return op.reduce_across(compact, read(Share::new(rank, size)));
        }

        let (reads, results) = (
            self.warp_is_among_first(parts * WARP_SIZE),
            self.storage.results::<O::State>(),
        );
        self.sync();
        if reads {
            let lanes = LaneSet::full(WARP_SIZE).eager_if(O::State::WORDS <= 2);
            // Each copy has a constant number of lanes, and so little to work out.
            let share =
                inlined!(|warps: u32| Share::new(rank % (warps * WARP_SIZE), warps * WARP_SIZE));
            let state = if parts == most {
                read(share(most))
            } else {
                read(share(fewest))
            };
            // SAFETY: the results have room for a state, and for four of 16 words.
            unsafe {
                slot::<O::State>(results, rank / WARP_SIZE)
                    .write(op.reduce_across(lanes.to_first(), state), lanes.rank() == 0)
            };
        }
        self.sync();
        let narrow: Option<Many<_, MOST_READING_WARPS>> = if const { O::State::WORDS <= 2 } {
            // SAFETY: as above. Narrow slots have no gaps between them, and are read together.
            Some(unsafe { results.read_uninit() })
        } else {
            None
        };
        pairwise!(
            MOST_READING_WARPS,
            |warp| match narrow {
                Some(Many(partials)) => partials[warp],
                // SAFETY: as above.
                None => unsafe { slot::<O::State>(results, warp as u32).read() },
            },
            inlined!(|left, right, _, _| op.combine(left, right)),
            if |warp| warp < parts as usize
        )
    }
}
