//! Each warp reduces by `redux.sync`, and adds its result to a counter in shared memory with an
//! integer atomic. That is the same few instructions for any size, with no second reduction.
//!
//! Counters change only between a call's two barriers, and are read only outside them. Nothing
//! initialises them when a block starts, so each function here works from any contents.
//!
//! ptxas would branch around an atomic in one lane. So every lane has one, on a counter of its own,
//! of which only the first few matter.

use super::scope::Warps;
use super::storage::{Slot, Storage};
use crate::hw::{self, ALL_LANES, Address, IntegerOp, Shared, WARP_SIZE};
use crate::op::{Operator, Scope};
use crate::thread;
use crate::unroll::inlined;
use crate::value::{Many, Value, Words, array_of, from_limbs, from_words, limb, limbs, select};

const WORD: u32 = u32::BITS / 8;
/// Sums use the counters before this one, so slow warps can still be reading those when it is reset.
const FIRST_TURN: u32 = 4;
/// No lane's atomic is on this one.
const FLAG: u32 = WARP_SIZE;

impl<M: Storage, const THREADS: u32, const TO_FIRST: bool, const COMPACT: bool>
    Warps<M, THREADS, TO_FIRST, COMPACT>
{
    /// For an [`Operator::INTEGER_OP`] on one word, or a sum of two.
    #[inline(always)]
    pub(super) fn reduce_by_atomic<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        match const { O::INTEGER_OP } {
            Some(IntegerOp::Add) if const { O::State::WORDS > 1 } => {
                self.sum_by_atomic::<_, 3>(state)
            }
            Some(IntegerOp::Add) | None => self.sum_by_atomic::<_, 1>(state),
            Some(integer_op) => {
                let word = self.by_turns(integer_op, op.identity().word(0), state.word(0));
                from_words(inlined!(|_| word))
            }
        }
    }

    /// The hardware adds up a warp's ones in one step.
    #[inline(always)]
    pub(super) fn count_by_atomic(self, predicate: bool) -> u32 {
        self.growth::<1>(inlined!(|| self.add_to(u32::from(!predicate), 1)))[0]
    }

    #[inline(always)]
    fn counter(self, index: u32) -> Shared {
        self.storage.counters().plus((index * WORD) as usize)
    }

    #[inline(always)]
    fn add_to(self, index: u32, term: u32) {
        // SAFETY: there is a counter for each lane.
        unsafe { hw::shared_atomic(self.counter(index % WARP_SIZE), term, IntegerOp::Add) }
    }

    /// How much the first `N` counters grow, of at most 3, when every thread runs `add`.
    #[inline(always)]
    fn growth<const N: usize>(self, add: impl FnOnce()) -> [u32; N] {
        // SAFETY: those counters exist.
        let read = inlined!(|| unsafe { self.counter(0).read_uninit::<Many<u32, N>>() }.0);
        let before = read();
        self.sync();
        add();
        self.sync();
        let (after, before) = (read(), hw::spilled(&before));
        array_of(inlined!(
            |index: usize| after[index].wrapping_sub(before[index])
        ))
    }

    /// Each of the first `LIMBS` lanes adds one limb.
    #[inline(always)]
    fn sum_by_atomic<S: Value, const LIMBS: usize>(self, term: S) -> S {
        let (lane, last) = (thread::lane(), limbs::<S>().min(LIMBS) - 1);
        let partials: [u32; LIMBS] = array_of(inlined!(|index| hw::redux(
            ALL_LANES,
            limb(term, index),
            IntegerOp::Add
        )));
        // Read here, or LLVM would choose among them by an index into local memory.
        let (low, middle, high) = (partials[0], partials[last / 2], partials[last]);
        let sums = self.growth::<LIMBS>(inlined!(move || {
            if LIMBS > 1 && matches!(self.size() % WARP_SIZE, 1 | 2) {
                // The last thread stands in for the lanes that its warp lacks.
                let is_last = self.rank() == hw::unhoisted(self.size()) - 1;
                self.add_to(1, select(is_last && lane == 0, middle, 0));
                self.add_to(2, select(is_last, high, 0));
            }
            self.add_to(
                lane,
                select(lane == 0, low, select(lane == 1, middle, high)),
            );
        }));
        from_limbs(inlined!(|index: usize| sums[index % LIMBS]))
    }

    /// The counter must be reset before the first barrier, when slow warps may still be reading the
    /// last call's. So two take turns, and a flag that changes between the barriers says whose it is.
    #[inline(always)]
    fn by_turns(self, op: IntegerOp, identity: u32, word: u32) -> u32 {
        let is_first = self.rank() == 0;
        // SAFETY: the flag and the counters exist, and flipping swaps each counter with its neighbour.
        unsafe {
            let turn: u32 = self.counter(FLAG).read_uninit();
            let in_turn = inlined!(|index| hw::flipped(self.counter(index), turn & WORD));
            let (partial, total) = (hw::redux(ALL_LANES, word, op), in_turn(FIRST_TURN));
            total.write(identity, is_first);
            self.sync();
            hw::shared_atomic(in_turn(thread::lane() ^ FIRST_TURN), partial, op);
            self.counter(FLAG).write(turn.wrapping_add(WORD), is_first);
            self.sync();
            total.read()
        }
    }
}
