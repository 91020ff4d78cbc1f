//! Scans over several warps.
//!
//! Each part's offset is, bit for bit, the last prefix of the part before. So what
//! [holds in a warp](crate::warp) holds here too, and an exclusive prefix is an inclusive one moved on.

use super::scope::Warps;
use super::storage::{CHUNK_BYTES, Slot, Storage, Swizzled, slot, slot_bytes, slots_in};
use crate::hw::{self, Address, WARP_SIZE};
use crate::op::{Operator, Scan, Scope, offset_earlier};
use crate::unroll::{inlined, unroll};
use crate::value::{Many, Pair, Words, array_of, select};
use crate::warp::LaneSet;

/// The slots that one lane scans.
const BATCH_BYTES: usize = 2 * CHUNK_BYTES;
/// The lanes that scan one segment, in two rounds of shuffles.
const SEGMENT_LANES: u32 = 16;
const MOST_SEGMENTS: usize = 8;

impl<M: Storage, const THREADS: u32, const TO_FIRST: bool, const COMPACT: bool>
    Warps<M, THREADS, TO_FIRST, COMPACT>
{
    /// Every thread stores its state, of up to two words, and a few warps scan segments in place. Every
    /// thread then reads its slot back, and the totals of the segments.
    #[inline(always)]
    pub(super) fn scan_by_raking<T, O: Operator<T>, const INCLUSIVE: bool>(
        self,
        op: &O,
        state: O::State,
    ) -> Scan<O::State> {
        let slot_of = inlined!(|rank: u32| Swizzled::at(
            self.storage.inputs(),
            rank * slot_bytes::<O::State>() as u32
        ));
        let (rank, batch) = (self.rank(), slots_in::<O::State>(BATCH_BYTES) as u32);
        // SAFETY: the caller has seen that there is a slot for each thread.
        unsafe { slot_of(rank).write(state, true) };
        let readers = self.size().div_ceil(batch);
        let scans = self.warp_is_among_first(readers);
        self.sync();
        if scans {
            if self.size().is_multiple_of(batch) {
                self.scan_segment(op, batch, readers);
            } else {
                let before = rank.min(readers - 1) * batch;
                self.scan_segment(op, hw::unhoisted(self.size()) - before, readers);
            }
        }
        self.sync();
        let source = if INCLUSIVE {
            rank
        } else {
            rank.saturating_sub(1)
        };
        let results = self.storage.results::<O::State>();
        // SAFETY: as above, and the results have room for the total of each segment.
        let (within, Pair(first, second)) =
            unsafe { (slot_of(source).read(), results.read_uninit()) };
        // The next call may write the inputs before its own first barrier.
        self.sync();

        let (segment, segments) = (
            source / (SEGMENT_LANES * batch),
            readers.div_ceil(SEGMENT_LANES),
        );
        let (mut offset, mut total) = (first, first);
        if segments > 1 {
            total = op.combine(first, second);
        }
        if segments > 2 {
            let [segment, segments] = if THREADS == 0 {
                [segment, segments].map(hw::unhoisted)
            } else {
                [segment, segments]
            };
            // SAFETY: as above.
            let Many(totals): Many<O::State, MOST_SEGMENTS> = unsafe { results.read_uninit() };
            unroll!(
                MOST_SEGMENTS,
                |index| if (2..segments).contains(&(index as u32)) {
                    offset = select(segment >= index as u32, total, offset);
                    total = op.combine(total, totals[index]);
                }
            );
        }
        let prefix = if segment > 0 {
            op.combine(offset, within)
        } else {
            within
        };
        Scan {
            prefix: if INCLUSIVE {
                prefix
            } else {
                select(rank > 0, prefix, op.identity())
            },
            total,
        }
    }

    /// Run by the reading warps: replaces each slot with its prefix in its segment, and publishes the
    /// segment's total. `left` slots remain from the start of this lane's batch.
    #[inline(always)]
    fn scan_segment<T, O: Operator<T>>(self, op: &O, left: u32, readers: u32) {
        let rank = self.rank();
        // A lane that has no batch loads the last, and drops it.
        let run = Swizzled::at(
            self.storage.inputs(),
            rank.min(readers - 1) * BATCH_BYTES as u32,
        );
        // SAFETY: a batch that has begun ends within the inputs.
        let words: [u32; 8] = unsafe { run.read_uninit() };
        let mut prefixes: [O::State; 8] = array_of(inlined!(|index: usize| {
            O::State::from_words_at(
                index * O::State::WORDS,
                &inlined!(|word: usize| words[word % 8]),
            )
        }));
        unroll!(slots_in::<O::State>(BATCH_BYTES) - 1, |previous| {
            let (earlier, index) = (prefixes[previous], previous + 1);
            prefixes[index] = if (index as u32) < left {
                op.combine(earlier, prefixes[index])
            } else {
                earlier
            };
        });
        let lanes = LaneSet::full(SEGMENT_LANES)
            .eager_if(true)
            .idle_if(rank >= readers)
            .unhoisted();
        prefixes[const { slots_in::<O::State>(BATCH_BYTES) - 1 }] = lanes.inclusive_prefix(
            op,
            prefixes[const { slots_in::<O::State>(BATCH_BYTES) - 1 }],
            inlined!(|offset, applies| if applies {
                unroll!(slots_in::<O::State>(BATCH_BYTES) - 1, |index| prefixes
                    [index] =
                    op.combine(offset, prefixes[index]));
            }),
        );
        // The lanes that have no batch have read the last.
        lanes.sync();
        let is_last = rank == (rank | (SEGMENT_LANES - 1)).min(readers - 1);
        // SAFETY: as above, and the results have room for the total of each segment.
        unsafe {
            slot::<O::State>(self.storage.results::<O::State>(), rank / SEGMENT_LANES).write(
                prefixes[const { slots_in::<O::State>(BATCH_BYTES) - 1 }],
                is_last,
            );
            unroll!(BATCH_BYTES / CHUNK_BYTES, |chunk| {
                let word = inlined!(|index| Many(prefixes).word(4 * chunk + index));
                run.chunk(chunk).store_piece::<CHUNK_BYTES>(
                    [word(0), word(1), word(2), word(3)],
                    rank < readers,
                );
            });
        }
    }

    /// Each warp scans on its own, and every thread then adds up the warps' totals in turn.
    #[inline(always)]
    pub(super) fn scan_by_warps<T, O: Operator<T>, const N: usize, const INCLUSIVE: bool>(
        self,
        op: &O,
        prefixes: &mut [O::State; N],
    ) -> Scan<O::State> {
        let (lanes, own_warp) = (self.own_warp(), self.rank() / WARP_SIZE);
        let state = prefixes[N - 1];
        let within = lanes.inclusive_prefixes(op, prefixes);
        let (mut offset, mut total) = (within, within);
        self.for_each_round(
            within,
            lanes.rank() + 1 == lanes.size(),
            inlined!(|first, end, inputs| {
                for warp in first..end {
                    // SAFETY: the round's slots are within the inputs.
                    let next = unsafe { slot::<O::State>(inputs, warp - first).read() };
                    offset = select(warp == own_warp, total, offset);
                    total = if warp > 0 {
                        op.combine(total, next)
                    } else {
                        next
                    };
                }
            }),
        );
        self.sync();
        let mut prefix = if own_warp > 0 {
            offset_earlier(op, offset, prefixes);
            op.combine(offset, within)
        } else {
            within
        };
        if !INCLUSIVE {
            prefix = lanes.exclusive_prefix::<T, O>(
                state,
                prefix,
                select(own_warp > 0, offset, op.identity()),
            );
        }
        Scan { prefix, total }
    }
}
