//! Several warps as a scope: a block, or a part of one.

use super::select::{self, Algorithm, Call};
use super::storage::{Slot, Storage};
use crate::hw::{self, ALL_LANES, WARP_SIZE};
use crate::op::{Each, Operator, Scan, Scope, Share, integer_op};
use crate::value::{Many, Value, Words};
use crate::warp::LaneSet;

/// `THREADS` threads, or for 0 a number that is chosen at launch. With `COMPACT`, it spends as few
/// registers as it can.
#[derive(Clone, Copy)]
pub struct Warps<M, const THREADS: u32, const TO_FIRST: bool = false, const COMPACT: bool = false> {
    pub(super) storage: M,
    size: u32,
}

impl<M: Storage, const THREADS: u32, const TO_FIRST: bool, const COMPACT: bool>
    Warps<M, THREADS, TO_FIRST, COMPACT>
{
    pub(super) const MOST_THREADS: u32 = if THREADS == 0 { 1024 } else { THREADS };

    #[inline(always)]
    pub fn new(storage: M, size: u32) -> Self {
        Self { storage, size }
    }

    #[inline(always)]
    pub(super) fn warps(self) -> u32 {
        self.size().div_ceil(WARP_SIZE)
    }

    #[inline(always)]
    pub(super) fn own_warp(self) -> LaneSet {
        LaneSet::split(WARP_SIZE, self.size())
    }

    /// Whether this thread's warp holds any of the first `threads` threads.
    ///
    /// A vote tells ptxas that the branch cannot split the warp. After a plain comparison it tests for
    /// divergence at each later barrier, which adds about 30 cycles to a call.
    #[inline(always)]
    pub(super) fn warp_is_among_first(self, threads: u32) -> bool {
        hw::any(ALL_LANES, self.rank() < threads)
    }

    const fn algorithm<T, O: Operator<T>>(has_redux: bool) -> Algorithm {
        let has_redux = match hw::HAS_REDUX {
            Some(known) => known,
            None => has_redux,
        };
        select::algorithm(Call {
            words: O::State::WORDS,
            integer_op: if has_redux {
                integer_op::<T, O>()
            } else {
                None
            },
            threads: THREADS,
            to_first: TO_FIRST,
            is_compact: COMPACT,
            is_double_buffered: M::IS_DOUBLE_BUFFERED,
        })
    }
}

/// A single warp needs no shared memory and no barrier.
macro_rules! unless_one_warp {
    ($this:ident.$($call:tt)*) => {
        if const { Self::IS_WARP } {
            return $this.own_warp().$($call)*;
        }
    };
}

impl<M: Storage, const THREADS: u32, const TO_FIRST: bool, const COMPACT: bool> Scope
    for Warps<M, THREADS, TO_FIRST, COMPACT>
{
    const IS_WARP: bool = Self::MOST_THREADS <= WARP_SIZE;

    #[inline(always)]
    fn rank(self) -> u32 {
        self.storage.rank()
    }

    #[inline(always)]
    fn size(self) -> u32 {
        if THREADS == 0 { self.size } else { THREADS }
    }

    #[inline(always)]
    fn sync(self) {
        unless_one_warp!(self.sync());
        self.storage.sync();
    }

    #[inline(always)]
    fn broadcast<V: Value>(self, value: V, source: u32) -> V {
        unless_one_warp!(self.broadcast(value, source));
        let result = self.storage.results::<V>();
        self.sync();
        // SAFETY: the results have room for any value.
        unsafe {
            result.write(value, self.rank() == source);
            self.sync();
            result.read()
        }
    }

    #[inline(always)]
    fn has_redux(self) -> bool {
        hw::has_redux()
    }

    #[inline(always)]
    fn to_first(self) -> impl Scope {
        Warps::<M, THREADS, true, COMPACT>::new(self.storage, self.size)
    }

    #[inline(always)]
    fn to_all(self) -> impl Scope {
        Warps::<M, THREADS, false, COMPACT>::new(self.storage, self.size)
    }

    #[inline(always)]
    fn reduce<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        unless_one_warp!(self.reduce(op, state));
        // Only what can be chosen is compiled.
        macro_rules! run {
            ($($algorithm:ident => $reduce:expr,)*) => {
                $(if const { matches!(Self::algorithm::<T, O>(true), Algorithm::$algorithm) } && hw::has_redux()
                    || const { matches!(Self::algorithm::<T, O>(false), Algorithm::$algorithm) } && !hw::has_redux()
                {
                    $reduce
                } else)* {
                    unreachable!()
                }
            };
        }
        run! {
            Raking => self.rake_states(op, state),
            WarpReductions => self.reduce_by_every_warp(op, state),
            WarpReductionsByOne => self.reduce_by_one_warp(op, state),
            SharedAtomic => self.reduce_by_atomic(op, state),
        }
    }

    #[inline(always)]
    fn reduce_values<T: Value, O: Operator<T>>(self, op: &O, value: T) -> O::State {
        unless_one_warp!(self.reduce_values(op, value));
        if const { T::WORDS == 1 } {
            self.rake(op, value, 0, None)
        } else {
            self.reduce(op, op.lift(value))
        }
    }

    #[inline(always)]
    fn reduce_elementwise<T: Copy, O: Operator<T, Output: Copy>, const N: usize>(
        self,
        op: &O,
        states: Many<O::State, N>,
    ) -> Many<O::State, N> {
        unless_one_warp!(self.reduce_elementwise(op, states));
        if const { N * O::State::WORDS <= 2 || COMPACT } {
            self.reduce::<[T; N], _>(&Each(*op), states)
        } else {
            self.reduce_columns(op, states)
        }
    }

    #[inline(always)]
    fn reduce_memory<T, O: Operator<T>>(
        self,
        op: &O,
        bytes: u64,
        read: impl Fn(Share) -> O::State,
    ) -> O::State {
        unless_one_warp!(self.reduce_memory(op, bytes, read));
        self.reduce_shares(op, bytes, read)
    }

    #[inline(always)]
    fn scan<T, O: Operator<T>, const INCLUSIVE: bool>(
        self,
        op: &O,
        state: O::State,
    ) -> Scan<O::State> {
        unless_one_warp!(self.scan::<T, O, INCLUSIVE>(op, state));
        // Raking needs a slot for each thread, and a few of them in each chunk.
        let most = (M::INPUT_BYTES / 4 / O::State::WORDS.max(1)) as u32;
        let fits = Self::MOST_THREADS <= most || self.size() <= most;
        if const { O::State::WORDS <= 2 } && fits {
            self.scan_by_raking::<T, O, INCLUSIVE>(op, state)
        } else {
            self.scan_by_warps::<T, O, 1, INCLUSIVE>(op, &mut [state])
        }
    }

    #[inline(always)]
    fn scan_items<T, O: Operator<T>, const N: usize, const INCLUSIVE: bool>(
        self,
        op: &O,
        prefixes: &mut [O::State; N],
    ) -> Scan<O::State> {
        unless_one_warp!(self.scan_items::<T, O, N, INCLUSIVE>(op, prefixes));
        self.scan_by_warps::<T, O, N, INCLUSIVE>(op, prefixes)
    }

    #[inline(always)]
    fn next_marked<V: Value>(self, value: V, is_marked: bool, otherwise: V) -> V {
        unless_one_warp!(self.next_marked(value, is_marked, otherwise));
        self.next_marked_by_warps(value, is_marked, otherwise)
    }

    #[inline(always)]
    fn prefix_count(self, predicate: bool) -> Scan<u32> {
        unless_one_warp!(self.prefix_count(predicate));
        self.prefix_count_by_warps(predicate)
    }

    #[inline(always)]
    fn count(self, predicate: bool) -> u32 {
        unless_one_warp!(self.count(predicate));
        self.count_by_atomic(predicate)
    }
}
