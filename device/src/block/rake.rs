//! The block reduction with the most throughput: every thread stores its state, one or two warps
//! fold the lot with 16-byte loads, and every thread reads what they publish.
//!
//! States are always paired as a balanced tree in thread order.

use super::layout::{Layout, warp_is_among_first};
use super::scratch::result;
use crate::hw::{self, ALL_LANES, WARP_SIZE};
use crate::op::{Operator, is_cheap};
use crate::thread;
use crate::unroll::{inlined, pairwise};
use crate::warp::LaneSet;
use core::marker::PhantomData;

/// Whether [`Rake::fold_in_halves`] suits an operator.
pub const fn folds_in_halves<T, O: Operator<T>>() -> bool {
    is_cheap::<T, O>() && O::HAS_IDENTITY
}

/// With `BY_WARP`, each warp first reduces to one slot, which takes the fewest registers.
pub struct Rake<'a, T, O: Operator<T>, const THREADS: u32, const BY_WARP: bool = false> {
    op: &'a O,
    threads: u32,
    layout: Layout<O::State, THREADS, 2, BY_WARP>,
    input: PhantomData<fn(T)>,
}

impl<'a, T, O: Operator<T>, const THREADS: u32, const BY_WARP: bool>
    Rake<'a, T, O, THREADS, BY_WARP>
{
    const BATCH: usize = Layout::<O::State, THREADS, 2, BY_WARP>::BATCH;
    const MOST_READERS: u32 = Layout::<O::State, THREADS, 2, BY_WARP>::MOST_READERS;

    #[inline(always)]
    pub fn new(op: &'a O, threads: u32) -> Self {
        Self {
            op,
            threads,
            layout: Layout::new(threads),
            input: PhantomData,
        }
    }

    /// For any operator, in a block of more than 32 threads.
    #[inline(always)]
    pub fn fold(&self, state: O::State) -> O::State {
        self.deposit(state);
        let reads = warp_is_among_first(self.layout.readers());
        hw::barrier();
        if reads {
            // Without an identity the filler is never combined, but the wide loads do read it.
            let own = self.fold_batch(
                if O::HAS_IDENTITY {
                    self.op.identity()
                } else {
                    state
                },
                false,
            );
            self.publish(WARP_SIZE, self.readers().fold_to_first(self.op, own));
        }
        hw::barrier();
        // SAFETY: each warp of readers has stored its result.
        unsafe {
            let first = result::<O::State>(0).load();
            if const { Self::MOST_READERS > WARP_SIZE } && self.layout.readers() > WARP_SIZE {
                return self.op.combine(first, result::<O::State>(1).load());
            }
            first
        }
    }

    /// The readers publish two halves that every thread then combines, which saves them a shuffle.
    ///
    /// This also takes a block of one warp, so that its callers need no branch. The branch here is
    /// free, as it is taken while the last load is in flight.
    #[inline(always)]
    pub fn fold_in_halves(&self, state: O::State) -> O::State {
        let (readers, several_warps) = (self.layout.readers(), self.threads > WARP_SIZE);
        let uses_redux = O::TUNING.redux && hw::has_redux() && Self::MOST_READERS >= WARP_SIZE;
        let halves = !uses_redux || Self::MOST_READERS > WARP_SIZE;
        let state = self.deposit(state);
        let reads = warp_is_among_first(if several_warps { readers } else { 0 });
        hw::barrier();
        if reads {
            let lacks_second_half = halves && uses_redux && readers <= WARP_SIZE;
            let own = self.fold_batch(self.op.identity(), lacks_second_half);
            let (width, half) = if uses_redux {
                (WARP_SIZE, self.op.redux(ALL_LANES, own))
            } else if const { THREADS == 0 } {
                LaneSet::fold_at_least(self.op, readers.div_ceil(2), own)
            } else {
                let lanes = LaneSet::full(Self::MOST_READERS / 2).eager();
                (lanes.width, lanes.butterfly(self.op, own, 1))
            };
            self.publish(width, half);
        }
        hw::barrier();
        // SAFETY: the readers have stored that many results, if there were any readers.
        let results = unsafe {
            result::<O::State>(0).load_some::<O::State>(1 + usize::from(halves), several_warps)
        };
        let (mut first, mut second) = (results.get(0), results.get(1));
        if const { THREADS == 0 } && !several_warps {
            first = LaneSet::only_warp(self.threads).fold_compactly(self.op, state);
            second = self.op.identity();
        }
        if halves {
            self.op.combine(first, second)
        } else {
            first
        }
    }

    /// Gives what this thread stores, if it does.
    #[inline(always)]
    fn deposit(&self, mut state: O::State) -> O::State {
        let sharers = self.layout.sharers();
        if const { BY_WARP } {
            state = sharers.fold_to_first(self.op, state);
        } else if const { Layout::<O::State, THREADS, 2>::SHARES } {
            state = sharers.tree(self.op, state);
        }
        // SAFETY: the layout has a slot for each group of sharers.
        unsafe { self.layout.own_slot().store(state, sharers.position == 0) };
        state
    }

    /// With an identity as the filler, what is not filled stands for no values anyway.
    #[inline(always)]
    fn fold_batch(&self, filler: O::State, also_second_result: bool) -> O::State {
        let slots = self.layout.read_batch(filler, also_second_result);
        let join = inlined!(|left, right, slot, _| {
            if O::HAS_IDENTITY || self.layout.is_filled(slot) {
                self.op.combine(left, right)
            } else {
                left
            }
        });
        pairwise!(Self::BATCH, |slot| slots.get(slot), join)
    }

    /// The readers in this warp.
    #[inline(always)]
    fn readers(&self) -> LaneSet {
        let all = LaneSet::full(Self::MOST_READERS.min(WARP_SIZE)).eager();
        if O::HAS_IDENTITY || (THREADS != 0 && self.layout.readers() == Self::MOST_READERS) {
            all
        } else {
            all.first((self.layout.readers() - (thread::rank() & WARP_SIZE)).min(WARP_SIZE))
        }
    }

    /// Stores the state of thread 0 as the first result, and of thread `second` as the other.
    #[inline(always)]
    fn publish(&self, second: u32, state: O::State) {
        let is_second = (second < Self::MOST_READERS) & (thread::rank() == second);
        // SAFETY: there is room for two results of any state.
        unsafe {
            result::<O::State>(is_second.into()).store(state, (thread::rank() == 0) | is_second)
        };
    }
}
