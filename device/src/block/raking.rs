//! The reduction for any operator. Every thread stores its value in a slot. The lanes of one or two
//! warps each fold a batch of neighbouring slots with 16-byte loads, and then combine.
//!
//! Values are paired as a tree in thread order, and nothing needs an identity.

use super::scope::Warps;
use super::storage::{CHUNK_BYTES, Slot, Storage, Swizzled, slot, slot_bytes, slots_in};
use crate::hw::{self, ALL_LANES, WARP_SIZE};
use crate::op::{Operator, Scope, States};
use crate::unroll::{inlined, pairwise};
use crate::value::{Pair, Value, Words, array_of, select, zeroed};
use crate::warp::LaneSet;

/// Narrow states come in two parts, which every thread joins. That saves the readers a shuffle, or
/// lets two warps read.
const fn has_halves<T, O: Operator<T>>() -> bool {
    O::State::WORDS <= 2
}

/// So many slots that the readers cover all the inputs.
const fn longest_batch<S: Value, O: Operator<S>>() -> usize {
    slots_in::<S>(if has_halves::<S, O>() { 64 } else { 128 })
}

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
        {
            // libNVVM would make a loop of this one step.
            if self.size() > most_slots {
                state = LaneSet::split(2, self.size()).tree(op, state);
            }
            // Tied to that branch, all that follows from it would be worked out anew at each call.
            shift = if THREADS == 0 {
                hw::opaque((self.size() - 1) / most_slots)
            } else {
                1
            };
        }
        let filler = if const { Self::pads::<T, O>() } {
            Some(op.identity())
        } else {
            None
        };
        self.rake(&States::of(op), state, shift, filler)
    }

    /// A slot holds a state, or a value of one word, and serves `1 << shift` threads. A `filler` completes
    /// the last batch, which spares each of its steps a test.
    #[inline(always)]
    pub(super) fn rake<S: Value, O: Operator<S>>(
        self,
        op: &O,
        value: S,
        shift: u32,
        filler: Option<S>,
    ) -> O::State {
        let (rank, slots) = (self.rank(), ((self.size() - 1) >> shift) + 1);
        // Where the size is chosen at launch, a smaller block just has fewer readers.
        let batch = if THREADS == 0 {
            u32::MAX
        } else {
            slots.div_ceil(WARP_SIZE).next_power_of_two()
        };
        let batch = batch
            .min(longest_batch::<S, O>() as u32)
            .max(slots_in::<S>(CHUNK_BYTES) as u32);
        let batches = slots.div_ceil(batch);
        // One warp takes two batches a lane, rather than wait for another.
        let doubles = TO_FIRST && batches > WARP_SIZE;
        let readers = if doubles {
            batches.div_ceil(2)
        } else {
            batches
        };
        let is_small = THREADS == 0 && self.size() < WARP_SIZE;
        let reads = self.warp_is_among_first(if is_small { 0 } else { readers });

        let late_inputs = if const { TO_FIRST } {
            self.storage.late_inputs()
        } else {
            None
        };
        let inputs = match late_inputs {
            Some(inputs) => inputs,
            None => self.storage.inputs(),
        };
        let own_slot = Swizzled::at(inputs, (rank >> shift) * slot_bytes::<S>() as u32);
        // SAFETY: the caller has chosen the shift so that the slots fit.
        unsafe { own_slot.write(value, rank & ((1 << shift) - 1) == 0) };
        // A lane that has no batch repeats the last.
        let index = (rank << u32::from(doubles)).min(batches - 1);
        let run = Swizzled::at(inputs, index * batch * slot_bytes::<S>() as u32);
        // A short kernel works it out while its values are on their way, and a loop keeps only this one.
        let run = if const { TO_FIRST || THREADS == 0 } {
            run.unhoisted()
        } else {
            run
        };
        let fold = inlined!(|next: u32| {
            let run = run.skip((next * batch) as usize * slot_bytes::<S>());
            Self::fold_batch(op, run, [index + next, batch, slots], filler.is_some())
        });
        self.sync();

        let mut total = zeroed();
        let result = inlined!(|index| slot::<O::State>(self.storage.results::<O::State>(), index));
        if reads {
            if let Some(filler) = filler
                && (THREADS == 0 || !slots.is_multiple_of(batch))
            {
                // The warp that reads the last batch fills it.
                let spare =
                    slots.wrapping_add(rank.wrapping_sub((readers - 1) / WARP_SIZE * WARP_SIZE));
                let is_missing = (slots..batches * batch).contains(&spare);
                // SAFETY: a batch that has begun ends within the inputs.
                unsafe {
                    Swizzled::at(inputs, spare.wrapping_mul(slot_bytes::<S>() as u32))
                        .write(filler, is_missing)
                };
                hw::sync_warp(ALL_LANES);
            }
            let mut own = fold(0);
            if doubles && index + 1 < batches {
                own = op.combine(hw::spilled(&own), fold(1));
            }
            let width;
            (total, width) = self.fold_readers(op, own, readers);
            if const { !TO_FIRST } {
                let is_second = Self::publishes_halves::<S, O>() & (rank == width);
                // SAFETY: the results have room for a state, and for two narrow ones.
                unsafe { result(is_second.into()).write(total, (rank == 0) | is_second) };
            }
        }
        if late_inputs.is_none() {
            self.sync();
        }
        // SAFETY: as above.
        let Pair(mut first, mut second) = unsafe {
            match const { (TO_FIRST, has_halves::<S, O>()) } {
                (true, _) => Pair(total, total),
                (false, true) => result(0).read_uninit(),
                (false, false) => Pair(result(0).read_uninit(), total),
            }
        };
        let mut has_second = Self::publishes_halves::<S, O>()
            && match Self::width::<S, O>(readers) {
                Some(width) => readers > width,
                None => true,
            };
        // This branch is taken while that load is in flight.
        if is_small {
            first = self
                .own_warp()
                .unhoisted()
                .fold_compactly(op, op.lift(value));
            if const { Self::pads::<S, O>() } {
                second = op.identity();
            } else {
                has_second = false;
            }
        }
        if has_second {
            op.combine(first, second)
        } else {
            first
        }
    }

    #[inline(always)]
    fn fold_batch<S: Value, O: Operator<S>>(
        op: &O,
        run: Swizzled,
        [index, batch, slots]: [u32; 3],
        is_padded: bool,
    ) -> O::State {
        let per_load = slots_in::<S>(CHUNK_BYTES);
        // SAFETY: a batch that has begun ends within the inputs.
        let load = inlined!(|load: usize| unsafe {
            run.skip(load * per_load * slot_bytes::<S>())
                .read_chunk::<S>()
        });
        // Narrow slots are loaded first, to hide the branch. Others would take too many registers.
        let early: Option<[_; 4]> = if const { has_halves::<S, O>() } {
            Some(array_of(inlined!(
                |index: usize| if ((index * per_load) as u32) < batch {
                    load(index)
                } else {
                    [zeroed(); 4]
                }
            )))
        } else {
            None
        };
        let fold = inlined!(|length: u32| pairwise!(
            longest_batch::<S, O>(),
            |slot| op.lift(match early {
                Some(chunks) => chunks[slot / per_load % 4][slot % per_load],
                None => load(slot / per_load)[slot % per_load],
            }),
            // A test on each join is a predicate, where one on each subtree would be a branch.
            inlined!(|left, right, slot, _| if (slot as u32) < length { op.combine(left, right) } else { left }),
            if |slot| (slot as u32) < batch
        ));
        if is_padded || slots.is_multiple_of(batch) {
            fold(batch)
        } else {
            fold(hw::unhoisted(slots) - index * batch)
        }
    }

    /// The first thread alone has nobody to leave the last step to.
    #[inline(always)]
    const fn publishes_halves<S, O: Operator<S>>() -> bool {
        has_halves::<S, O>() && !TO_FIRST
    }

    /// Whether lanes with no batch combine the identity, which is quicker than a test at each step.
    const fn pads<S, O: Operator<S>>() -> bool {
        O::COMMUTATIVE && O::HAS_IDENTITY
    }

    /// The lanes that make one result, unless that is left to the launch.
    #[inline(always)]
    fn width<S, O: Operator<S>>(readers: u32) -> Option<u32> {
        if O::USES_REDUX && hw::has_redux() {
            Some(WARP_SIZE)
        } else if THREADS != 0 {
            Some(readers.next_power_of_two() >> u32::from(Self::publishes_halves::<S, O>()))
        } else if Self::pads::<S, O>() {
            None
        } else {
            Some(WARP_SIZE)
        }
    }

    /// Run by the reading warps. Gives the total of each so many lanes in the first of them.
    #[inline(always)]
    fn fold_readers<S: Value, O: Operator<S>>(
        self,
        op: &O,
        own: O::State,
        readers: u32,
    ) -> (O::State, u32) {
        // In small blocks, extra shuffles of two words would cost too much throughput.
        let eager = has_halves::<S, O>() && (S::WORDS == 1 || THREADS == 0 || THREADS > 128);
        let lanes = inlined!(|width| LaneSet::full(width).eager_if(eager));
        let padded = inlined!(|| select(self.rank() < readers, own, op.identity()));
        if let Some(width) = Self::width::<S, O>(readers) {
            let total = if THREADS != 0 && readers.is_multiple_of(width) {
                op.reduce_across(lanes(width).to_first(), own)
            } else if const { Self::pads::<S, O>() } {
                op.reduce_across(lanes(width).to_first(), padded())
            } else {
                let in_warp = readers - self.rank() / WARP_SIZE * WARP_SIZE;
                lanes(width)
                    .among_first(in_warp.min(WARP_SIZE))
                    .tree(op, own)
            };
            return (total, width);
        }
        let needed = readers.div_ceil(if Self::publishes_halves::<S, O>() {
            2
        } else {
            1
        });
        // Known apart from the branches, it need not wait for the shuffles.
        let width = hw::opaque(if needed > 16 {
            32
        } else if needed > 4 {
            16
        } else {
            4
        });
        let mut total = lanes(4).butterfly(op, padded(), 1);
        if needed > 4 {
            total = lanes(16).butterfly(op, total, 4);
            if needed > 16 {
                total = lanes(32).butterfly(op, total, 16);
            }
        }
        (total, width)
    }
}
