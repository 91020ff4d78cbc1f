//! Each warp reduces on its own, and then every warp, or the first, combines the warps' partials.

use super::scope::Warps;
use super::storage::{CHUNK_BYTES, Slot, Storage, slot, slot_bytes, slots_in};
use crate::hw::{self, ALL_LANES, WARP_SIZE};
use crate::op::{Operator, Scan, Scope, Sum};
use crate::thread;
use crate::unroll::{inlined, pairwise};
use crate::value::{Value, Words, zeroed};
use crate::warp::{LaneSet, count_votes};

impl<M: Storage, const THREADS: u32, const TO_FIRST: bool, const COMPACT: bool>
    Warps<M, THREADS, TO_FIRST, COMPACT>
{
    /// The least latency: only one barrier is on the critical path. For an [`Operator::INTEGER_OP`]
    /// on up to four words.
    #[inline(always)]
    pub(super) fn reduce_by_every_warp<T, O: Operator<T>>(
        self,
        op: &O,
        state: O::State,
    ) -> O::State {
        self.combine_partials(
            op,
            self.own_warp().reduce(op, state),
            inlined!(|partial, _| partial),
        )
    }

    #[inline(always)]
    pub(super) fn prefix_count_by_warps(self, predicate: bool) -> Scan<u32> {
        let (within, own_warp) = (count_votes(ALL_LANES, predicate), self.rank() / WARP_SIZE);
        // One sum gives both counts: of all warps in its low half, and of earlier ones in its high.
        let view = inlined!(|count: u32, warp| count * if warp < own_warp { 0x1_0001 } else { 1 });
        let both = self.combine_partials::<u32, _>(&Sum, within.total, view);
        Scan {
            prefix: within.prefix + (both >> 16),
            total: both & 0xffff,
        }
    }

    /// Each thread sees the partial of warp `w` as `view(partial, w)`, which must be the same
    /// throughout a warp, and keep the identity as it is.
    #[inline(always)]
    fn combine_partials<T, O: Operator<T>>(
        self,
        op: &O,
        partial: O::State,
        view: impl Fn(O::State, u32) -> O::State,
    ) -> O::State {
        let (rank, size, warps) = (self.rank(), self.size(), self.warps());
        // The wait overlaps with the warp's own reduction, which is still in flight.
        let partials = self.storage.partials::<O::State>();
        // SAFETY: there is a slot for each warp.
        unsafe {
            slot::<O::State>(partials, rank / WARP_SIZE)
                .write(partial, rank.is_multiple_of(WARP_SIZE))
        };
        let reads = !TO_FIRST || self.warp_is_among_first(WARP_SIZE);
        self.sync();
        if !reads {
            return partial;
        }

        // A few are quicker to fold in each thread than across lanes.
        let is_sum = const { matches!(O::INTEGER_OP, Some(hw::IntegerOp::Add)) };
        if const { O::State::WORDS <= 2 }
            && Self::MOST_THREADS
                <= if O::State::WORDS == 1 {
                    256
                } else if is_sum {
                    128
                } else {
                    96
                }
        {
            let per_chunk = slots_in::<O::State>(CHUNK_BYTES);
            // SAFETY: there is room for two chunks.
            let read =
                inlined!(|chunk: usize| unsafe { partials.chunk(chunk).read_chunk::<O::State>() });
            let first = read(0);
            let chunks = [
                first,
                if warps as usize > per_chunk {
                    read(1)
                } else {
                    first
                },
            ];
            return pairwise!(
                2 * slots_in::<O::State>(CHUNK_BYTES),
                |warp| view(chunks[warp / per_chunk][warp % per_chunk], warp as u32),
                inlined!(|left, right, _, _| op.combine(left, right)),
                if |warp| warp < warps as usize
            );
        }
        // SAFETY: as for the write.
        let read = inlined!(|warp| view(
            unsafe { slot::<O::State>(partials, warp).read_or(op.identity(), warp < warps) },
            warp
        ));
        let mut state = read(thread::lane());
        // A partly filled warp can have fewer lanes than the block has warps.
        let last_lanes = size % WARP_SIZE;
        let is_short = last_lanes < warps && rank >= size - last_lanes;
        if last_lanes != 0 && hw::any(ALL_LANES, is_short) {
            let mut first = last_lanes;
            while first < warps {
                state = op.combine(state, read(first + thread::lane()));
                first = hw::opaque(first + last_lanes);
            }
        }
        self.own_warp().reduce(op, state)
    }

    /// The fewest registers, and the same few instructions for any size and operator.
    #[inline(always)]
    pub(super) fn reduce_by_one_warp<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        let (rank, warps) = (self.rank(), self.warps());
        let partial = op.reduce_across(self.own_warp().to_first(), state);
        let reads = self.warp_is_among_first(WARP_SIZE);
        let by_redux = O::USES_REDUX && hw::has_redux();
        let mut own = if by_redux { op.identity() } else { zeroed() };
        self.for_each_round(
            partial,
            rank.is_multiple_of(WARP_SIZE),
            inlined!(|first, end, inputs| if reads {
                // SAFETY: the round's slots are within the inputs.
                own = unsafe {
                    slot::<O::State>(inputs, rank.wrapping_sub(first) % WARP_SIZE)
                        .read_or(own, (first..end).contains(&rank))
                };
            }),
        );
        if const { TO_FIRST } {
            self.sync();
        }
        if reads {
            own = if const { O::USES_REDUX } && by_redux {
                op.reduce_across(LaneSet::full(WARP_SIZE), own)
            } else {
                LaneSet::full(WARP_SIZE).among_first(warps).tree(op, own)
            };
        }
        if const { TO_FIRST } {
            return own;
        }
        let result = self.storage.results::<O::State>();
        // SAFETY: the results have room for any state.
        unsafe {
            result.write(own, rank == 0);
            self.sync();
            result.read()
        }
    }

    /// Puts each warp's `partial` in the inputs, and calls `read` with the first of the warps that are
    /// there, and their end. The widest states take several rounds. A barrier must follow.
    #[inline(always)]
    pub(super) fn for_each_round<S: Value>(
        self,
        partial: S,
        writes: bool,
        mut read: impl FnMut(u32, u32, hw::Shared),
    ) {
        let (own_warp, inputs) = (self.rank() / WARP_SIZE, self.storage.inputs());
        let slots = const { (M::INPUT_BYTES / slot_bytes::<S>()) as u32 };
        let all_fit = const {
            Self::MOST_THREADS.div_ceil(WARP_SIZE) as usize * slot_bytes::<S>() <= M::INPUT_BYTES
        };
        let mut first = 0;
        loop {
            let end = if all_fit {
                self.warps()
            } else {
                self.warps().min(first + slots)
            };
            let is_due = all_fit || (first..end).contains(&own_warp);
            // SAFETY: a round has no more warps than the inputs have slots.
            unsafe {
                slot::<S>(inputs, own_warp.wrapping_sub(first) % WARP_SIZE)
                    .write(partial, writes & is_due)
            };
            self.sync();
            read(first, end, inputs);
            if end == self.warps() {
                return;
            }
            self.sync();
            first = end;
        }
    }
}
