//! The reduction for any operator. Every thread stores its value in a slot. Each lane of the first
//! warp folds a batch of neighbouring slots with 16-byte loads, and the lanes then combine.
//!
//! Values are paired as a tree in thread order, and nothing needs an identity.

use super::scope::Warps;
use super::storage::{
    CHUNK_BYTES, MOST_INPUT_BYTES, Slot, Storage, Swizzled, slot, slot_bytes, slots_in,
};
use crate::hw::{self, WARP_SIZE};
use crate::op::{Operator, Scope, States};
use crate::unroll::{inlined, pairwise};
use crate::value::{Pair, Value, Words, select, zeroed};
use crate::warp::LaneSet;

const LONGEST_BATCH: usize = MOST_INPUT_BYTES / WARP_SIZE as usize;

impl<M: Storage, const THREADS: u32, const TO_FIRST: bool, const COMPACT: bool>
    Warps<M, THREADS, TO_FIRST, COMPACT>
{
    /// Where the slots would not fit, neighbouring lanes combine first and share one.
    #[inline(always)]
    pub(super) fn rake_states<T, O: Operator<T>>(self, op: &O, mut state: O::State) -> O::State {
        let most_slots = const { (M::INPUT_BYTES / slot_bytes::<O::State>()) as u32 };
        let mut shift = 0;
        if const { Self::MOST_THREADS as usize * slot_bytes::<O::State>() > 2 * M::INPUT_BYTES } {
            shift = u32::BITS - ((self.size() - 1) / most_slots).leading_zeros();
            state = LaneSet::split(1 << shift, self.size()).tree(op, state);
        } else if const { Self::MOST_THREADS as usize * slot_bytes::<O::State>() > M::INPUT_BYTES }
            && self.size() > most_slots
        {
            // libNVVM would make a loop of this one step.
            shift = 1;
            state = LaneSet::split(2, self.size()).tree(op, state);
        }
        self.rake(&States::of(op), state, shift)
    }

    /// For values of one word, which always fit.
    #[inline(always)]
    pub(super) fn rake_values<T: Value, O: Operator<T>>(self, op: &O, value: T) -> O::State {
        self.rake(op, value, 0)
    }

    #[inline(always)]
    fn rake<S: Value, O: Operator<S>>(self, op: &O, value: S, shift: u32) -> O::State {
        let (rank, slot_bytes) = (self.rank(), slot_bytes::<S>() as u32);
        let own_slot = Swizzled::at(self.storage, (rank >> shift) * slot_bytes);
        // SAFETY: the caller has chosen the shift so that the slots fit.
        unsafe { own_slot.write(value, rank & ((1 << shift) - 1) == 0) };
        let slots = ((self.size() - 1) >> shift) + 1;
        let reads = self.warp_is_among_first(WARP_SIZE);
        let lanes = if THREADS == 0 || O::USES_REDUX && hw::has_redux() {
            WARP_SIZE
        } else {
            slots.div_ceil(Self::batch::<S>(slots)).next_power_of_two()
        };
        self.sync();
        if const { TO_FIRST } {
            if reads {
                return self.fold_slots(op, slots, lanes).0;
            }
            self.sync();
            return zeroed();
        }

        // Leaving the last step to every thread saves the readers a shuffle.
        let in_halves = const { O::State::WORDS <= 2 && (O::HAS_IDENTITY || THREADS != 0) }
            && !(O::USES_REDUX && hw::has_redux());
        let result = inlined!(|index| slot::<O::State>(self.storage.results::<O::State>(), index));
        // SAFETY: the results have room for a state, and for two narrow ones.
        unsafe {
            if reads {
                let width = if in_halves { lanes / 2 } else { lanes };
                let (total, has_second) = self.fold_slots(op, slots, width);
                let is_second = in_halves && has_second && rank == width;
                if const { THREADS == 0 } && in_halves && !has_second {
                    result(1).write(op.identity(), rank == 0);
                }
                result(is_second.into()).write(total, (rank == 0) | is_second);
            }
            self.sync();
            if const { O::State::WORDS <= 2 } && in_halves {
                let Pair(first, second) = result(0).read();
                op.combine(first, second)
            } else {
                result(0).read()
            }
        }
    }

    /// The slots that a lane folds: as few as leave the warp enough lanes. Where the size is chosen at
    /// launch they fill at least two chunks, so that the commonest sizes take one path.
    #[inline(always)]
    fn batch<S: Value>(slots: u32) -> u32 {
        let least = slots_in::<S>(if THREADS == 0 {
            2 * CHUNK_BYTES
        } else {
            CHUNK_BYTES
        });
        slots
            .div_ceil(WARP_SIZE)
            .next_power_of_two()
            .max(least as u32)
    }

    /// Run by the first warp. Gives the total of each `width` lanes in the first of them, and whether
    /// there is a second such total.
    #[inline(always)]
    fn fold_slots<S: Value, O: Operator<S>>(
        self,
        op: &O,
        slots: u32,
        width: u32,
    ) -> (O::State, bool) {
        // In small blocks, extra shuffles of two words would cost too much throughput.
        let eager = O::State::WORDS == 1 || O::State::WORDS == 2 && (THREADS == 0 || THREADS > 128);
        let lanes = LaneSet::full(width).eager_if(eager);
        let fold = inlined!(|batch: usize| self.fold_batch(op, slots, batch as u32, true));
        let (own, readers) = if const { THREADS != 0 } {
            let batch = Self::batch::<S>(slots);
            self.fold_batch(op, slots, batch, slots.is_multiple_of(batch))
        } else if !self.size().is_multiple_of(WARP_SIZE) {
            // The warp itself may be partly filled.
            let slots = hw::unhoisted(slots);
            let (own, readers) = self.fold_batch(op, slots, Self::batch::<S>(slots), false);
            return (lanes.among_first(readers).tree(op, own), readers > width);
        } else if slots <= WARP_SIZE * slots_in::<S>(LONGEST_BATCH / 4) as u32 {
            fold(slots_in::<S>(LONGEST_BATCH / 4))
        } else if slots <= WARP_SIZE * slots_in::<S>(LONGEST_BATCH / 2) as u32 {
            fold(slots_in::<S>(LONGEST_BATCH / 2))
        } else {
            fold(slots_in::<S>(LONGEST_BATCH))
        };
        let total = if THREADS != 0 && readers.is_multiple_of(width) {
            op.reduce_across(lanes.to_first(), own)
        } else if const { O::HAS_IDENTITY } {
            op.reduce_across(
                lanes.to_first(),
                select(self.rank() < readers, own, op.identity()),
            )
        } else {
            lanes.among_first(readers).tree(op, own)
        };
        (total, true)
    }

    /// The state of this lane's batch, and the number of lanes that have one. The others repeat the
    /// last. With `TO_FIRST` the call's last barrier is in here, before the shuffles.
    #[inline(always)]
    fn fold_batch<S: Value, O: Operator<S>>(
        self,
        op: &O,
        slots: u32,
        batch: u32,
        all_are_full: bool,
    ) -> (O::State, u32) {
        let last = (slots - 1) >> batch.trailing_zeros();
        let length = if all_are_full || self.rank() < last {
            batch
        } else {
            slots - last * batch
        };
        let run = Swizzled::at(
            self.storage,
            self.rank().min(last) * batch * slot_bytes::<S>() as u32,
        );
        let (per_load, join) = (
            slots_in::<S>(CHUNK_BYTES),
            inlined!(|left, right, _, _| op.combine(left, right)),
        );
        let fold_load = inlined!(|load: usize| {
            let first = load * per_load;
            // SAFETY: a batch that has begun ends within the inputs.
            let values: [S; 4] = unsafe { run.skip(first * slot_bytes::<S>()).read_chunk() };
            pairwise!(slots_in::<S>(CHUNK_BYTES), |index| op.lift(values[index]), join, if |index| ((first + index) as u32) < length)
        });
        // This holds wherever there is a fifth load. The branch keeps ptxas from starting all eight at
        // once, which would take a kernel past 32 registers and halve its large blocks.
        let goes_on = const { THREADS != 0 || S::WORDS != 2 } || hw::unhoisted(slots) > batch / 2;
        let state = pairwise!(
            slots_in::<S>(LONGEST_BATCH) / slots_in::<S>(CHUNK_BYTES),
            |load| fold_load(load),
            join,
            if |load| ((load * per_load) as u32) < length && (load != 4 || goes_on)
        );
        if TO_FIRST {
            self.sync();
        }
        (state, last + 1)
    }
}
