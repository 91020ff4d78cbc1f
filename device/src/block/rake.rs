//! The block reduction for any operator: every thread stores its value, a few warps fold the lot
//! with 16-byte loads, and every thread combines what they publish.
//!
//! Values are combined in thread order, and nothing needs an identity. Where the size is a power of
//! two from 32 on, they are paired as a balanced tree.

use super::layout::{Layout, warp_is_among_first};
use super::scratch::{Slots, result};
use crate::hw::{self, WARP_SIZE};
use crate::op::{Operator, States};
use crate::thread;
use crate::unroll::{inlined, pairwise, smaller};
use crate::value::{Value, map_words, select};
use crate::warp::LaneSet;

/// Evaluates `$body` with the most reading warps for slots `$S` as a constant. Four keep a batch to
/// eight slots, which suits the commonest blocks, and leaves fewer sizes with a batch unfinished.
macro_rules! with_warps {
    ($S:ty, $threads:ident, |$warps:ident| $body:expr) => {
        if const { <$S>::WORDS == 1 && ($threads == 0 || !$threads.is_multiple_of(16)) } {
            const $warps: usize = 4;
            $body
        } else {
            const $warps: usize = 2;
            $body
        }
    };
}

/// For any block. With `BY_WARP`, each warp first reduces to one slot, which takes the fewest
/// registers.
#[inline(always)]
pub fn fold<T, O: Operator<T>, const THREADS: u32, const BY_WARP: bool>(
    op: &O,
    threads: u32,
    state: O::State,
) -> O::State {
    with_warps!(O::State, THREADS, |WARPS| {
        let layout = Layout::<O::State, THREADS, WARPS, BY_WARP>::new(threads);
        layout.deposit(op, state);
        Rake {
            op: States::of(op),
            layout,
        }
        .gather()
    })
}

/// As [`fold`] of the lifted values, which have one word.
#[inline(always)]
pub fn fold_values<T: Value, O: Operator<T>, const THREADS: u32>(
    op: &O,
    threads: u32,
    value: T,
) -> O::State {
    with_warps!(T, THREADS, |WARPS| {
        let layout = Layout::<T, THREADS, WARPS>::new(threads);
        // SAFETY: values of one word have a slot each.
        unsafe { layout.own_slot().store(value, true) };
        Rake { op: *op, layout }.gather()
    })
}

/// The steps after the threads have filled the slots.
#[derive(Clone, Copy)]
struct Rake<S, O, const THREADS: u32, const WARPS: usize, const BY_WARP: bool> {
    op: O,
    layout: Layout<S, THREADS, WARPS, BY_WARP>,
}

impl<S: Value, O: Operator<S>, const THREADS: u32, const WARPS: usize, const BY_WARP: bool>
    Rake<S, O, THREADS, WARPS, BY_WARP>
{
    const BATCH: usize = Layout::<S, THREADS, WARPS, BY_WARP>::BATCH;
    const MOST_READERS: u32 = Layout::<S, THREADS, WARPS, BY_WARP>::MOST_READERS;
    const IS_LIGHT: bool = O::State::WORDS == 1 && !BY_WARP;
    /// Whether lanes with no batch combine the identity, which is quicker than a test at each step.
    const PADS: bool = O::COMMUTATIVE && O::HAS_IDENTITY && !BY_WARP;

    /// The readers whose one or two results every thread loads at once.
    const FIRST_READERS: u32 = if Self::MOST_READERS > WARP_SIZE && (THREADS == 0 || WARPS > 2) {
        WARP_SIZE
    } else {
        Self::MOST_READERS
    };
    /// The readers that publish one result. Leaving the last step to every thread saves a shuffle.
    const CREW: u32 = if Self::IS_LIGHT {
        Self::FIRST_READERS / 2
    } else {
        smaller(Self::FIRST_READERS as usize, WARP_SIZE as usize) as u32
    };
    const RESULTS: usize = (Self::FIRST_READERS / Self::CREW) as usize;
    const MOST_WARPS: usize = (Self::MOST_READERS / Self::FIRST_READERS) as usize;

    #[inline(always)]
    fn gather(self) -> O::State {
        let readers = self.layout.readers();
        let reads = warp_is_among_first(readers);
        hw::barrier();
        if reads {
            let (total, rank) = (self.fold_crews(), thread::rank());
            // SAFETY: there is room for the results of any layout.
            unsafe {
                result::<O::State>(rank / Self::CREW).store(total, rank.is_multiple_of(Self::CREW))
            };
        }
        hw::barrier();
        let mut results = self.load_results(0);
        let is_large = const { Self::MOST_WARPS > 1 } && readers > Self::FIRST_READERS;
        // The branch is taken while that load is in flight, so long as it has no other arm.
        if is_large {
            let readers = hw::afresh(readers);
            let total = pairwise!(
                Self::MOST_WARPS,
                |warp| {
                    let readers = readers.saturating_sub(warp as u32 * WARP_SIZE);
                    if warp == 0 {
                        self.join_results(&results, true)
                    } else {
                        self.join_results(&self.load_results(warp), readers > Self::CREW)
                    }
                },
                inlined!(|left, right, warp, _| self.join_if(
                    left,
                    right,
                    warp == 1 || warp as u32 * WARP_SIZE < readers
                ))
            );
            results.set(0, total);
        }
        self.join_results(&results, !is_large && readers > Self::CREW)
    }

    #[inline(always)]
    fn load_results(self, warp: usize) -> Slots {
        // SAFETY: there is room for the results of any layout.
        unsafe {
            result::<O::State>((warp * Self::RESULTS) as u32)
                .load_leftovers::<O::State>(Self::RESULTS)
        }
    }

    #[inline(always)]
    fn join_results(self, results: &Slots, has_second: bool) -> O::State {
        if const { Self::RESULTS > 1 } && has_second {
            self.op.combine(results.get(0), results.get(1))
        } else {
            results.get(0)
        }
    }

    #[inline(always)]
    fn join_if(self, left: O::State, right: O::State, exists: bool) -> O::State {
        if exists {
            self.op.combine(left, right)
        } else {
            left
        }
    }

    /// Run by the reading warps: gives each crew's total in its first lane.
    #[inline(always)]
    fn fold_crews(self) -> O::State {
        let (op, layout, readers) = (&self.op, self.layout, self.layout.readers());
        // A lane that has no batch repeats the last.
        let reader = thread::rank().min(readers - 1);
        // SAFETY: a reader's batch is within the layout.
        let load = inlined!(|| unsafe {
            Layout::<S, THREADS, WARPS, BY_WARP>::batch(reader).load_leftovers::<S>(Self::BATCH)
        });
        // Words are loaded first, to hide the branch. Wider slots would take too many registers.
        let early = (S::WORDS == 1).then(load);
        let crew = LaneSet::full(Self::CREW).eager_if(O::State::WORDS == 1);

        let own = if layout.missing() == 0 && (!Self::PADS || layout.threads >= WARP_SIZE) {
            let slots = match early {
                Some(slots) => slots,
                None => load(),
            };
            let own = Layout::<S, THREADS, WARPS, BY_WARP>::lift_batch(op, &slots);
            if THREADS != 0 && readers == Self::MOST_READERS {
                return self.fold_full(crew, own);
            } else if const { Self::PADS } {
                return self.fold_full(
                    crew.up_to(readers),
                    select(thread::rank() < readers, own, op.identity()),
                );
            }
            own
        } else {
            self.lift_unfinished(hw::afresh(reader), early)
        };
        crew.among_first(readers).tree(op, own)
    }

    #[inline(always)]
    fn fold_full(self, crew: LaneSet, own: O::State) -> O::State {
        if const { O::COMMUTATIVE && !O::TUNING.symmetric } {
            crew.butterfly(&self.op, own, 1)
        } else {
            crew.fold_to_first(&self.op, own)
        }
    }

    /// The state of the filled slots of a batch, which may have been loaded `early`.
    #[inline(always)]
    fn lift_unfinished(self, reader: u32, early: Option<Slots>) -> O::State {
        let (op, filled) = (self.op, self.layout.filled_from(reader) as u32);
        if let Some(slots) = early {
            return pairwise!(
                Self::BATCH,
                // Left to see the same steps in both arms, LLVM would put them before the branch.
                |slot| op.lift(map_words(slots.get(slot), hw::afresh)),
                inlined!(|left, right, slot, _| self.join_if(left, right, (slot as u32) < filled))
            );
        }
        let batch = Layout::<S, THREADS, WARPS, BY_WARP>::batch(reader);
        // SAFETY: only filled slots are loaded.
        let lift = inlined!(|slot| op.lift(unsafe { batch.skip::<S>(slot).load() }));
        let (mut state, mut slot) = (lift(0), 1);
        while slot < filled.min(Self::BATCH as u32) {
            let next = lift(slot);
            state = op.combine(hw::kept(&state), next);
            slot = hw::opaque(slot + 1);
        }
        state
    }
}
