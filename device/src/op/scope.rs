//! Some threads that make a call together, as an operator and the algorithms see them.

use super::items::scan_item_by_item;
use super::{Each, Max, Operator};
use crate::hw::{self, ALL_LANES};
use crate::value::{Many, Value, select};

/// The result of a scan.
///
/// ```
/// # use cuda_reduce::{Scan, Sum, sim::run_block, warp_inclusive_scan};
/// let scans = run_block(3, |t| warp_inclusive_scan(t + 1, Sum)).unwrap();
/// assert_eq!(scans[1], Scan { prefix: 3, total: 6 });
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scan<T> {
    /// The reduction up to this thread.
    pub prefix: T,
    /// The reduction over the whole group, with the bits of the last thread's inclusive prefix.
    pub total: T,
}

/// What is under a [`Group`](crate::Group): lanes of one warp, or whole warps with their barrier and
/// storage. Every thread of it makes each call, and gets each result.
///
/// Its reductions use [`Operator::combine`] alone. [`Operator::reduce_across`] is the way in.
pub trait Scope: Copy {
    /// Whether it lies within one warp, so that a second reduction costs no barrier.
    const IS_WARP: bool;

    fn rank(self) -> u32;
    fn size(self) -> u32;
    fn sync(self);
    /// The value of the thread whose rank is `source`, which exists.
    fn broadcast<V: Value>(self, value: V, source: u32) -> V;

    /// Whether its warps reduce an [`IntegerOp`](crate::IntegerOp) by `redux.sync`.
    fn has_redux(self) -> bool;

    /// The same threads, whose reductions need be right only in the first.
    fn to_first(self) -> impl Scope;
    /// Undoes [`Scope::to_first`].
    fn to_all(self) -> impl Scope;

    /// Whether the condition holds in any lane that runs in step with this one. Scopes that share a
    /// warp's shuffles must take the same branches.
    #[inline(always)]
    fn any_in_step(self, condition: bool) -> bool {
        hw::any(ALL_LANES, condition)
    }

    /// Combines one state from each thread, in thread order.
    fn reduce<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State;

    /// The same of a lifted value, which may be narrower than its state.
    #[inline(always)]
    fn reduce_values<T: Value, O: Operator<T>>(self, op: &O, value: T) -> O::State {
        self.reduce(op, op.lift(value))
    }

    /// The same of up to 16 elements, each of up to two words. The operator is symmetric, and has an
    /// identity.
    #[inline(always)]
    fn reduce_elementwise<T: Copy, O: Operator<T, Output: Copy>, const N: usize>(
        self,
        op: &O,
        states: Many<O::State, N>,
    ) -> Many<O::State, N> {
        self.reduce::<[T; N], _>(&Each(*op), states)
    }

    /// Reduces `bytes` of memory, which may have just been written and may be overwritten straight
    /// after. `read` gives the state of a thread's [`Share`].
    #[inline(always)]
    fn reduce_memory<T, O: Operator<T>>(
        self,
        op: &O,
        _bytes: u64,
        read: impl Fn(Share) -> O::State,
    ) -> O::State {
        self.sync();
        let state = read(Share::new(self.rank(), self.size()));
        self.sync();
        op.reduce_across(self, state)
    }

    /// An exclusive scan needs an identity.
    fn scan<T, O: Operator<T>, const INCLUSIVE: bool>(
        self,
        op: &O,
        state: O::State,
    ) -> Scan<O::State>;

    /// The same of the last of a thread's own `prefixes`. The others get the same offsets, in place.
    #[inline(always)]
    fn scan_items<T, O: Operator<T>, const N: usize, const INCLUSIVE: bool>(
        self,
        op: &O,
        prefixes: &mut [O::State; N],
    ) -> Scan<O::State> {
        scan_item_by_item::<T, O, N, INCLUSIVE>(self, op, prefixes)
    }

    /// The value of the first marked thread after this one, or `otherwise` if there is none. Unless a scope
    /// has a way of its own, that takes a reduction and a broadcast for each mark.
    #[inline(always)]
    fn next_marked<V: Value>(self, value: V, is_marked: bool, otherwise: V) -> V {
        let (mut next, mut end) = (otherwise, self.size());
        loop {
            let own = if is_marked & (self.rank() < end) {
                self.rank()
            } else {
                0
            };
            end = Operator::<u32>::finish(&Max, Max.reduce_values_across(self, own));
            if end == 0 {
                return next;
            }
            next = select(self.rank() < end, self.broadcast(value, end), next);
        }
    }

    /// How many threads vote yes, before this one and in all.
    fn prefix_count(self, predicate: bool) -> Scan<u32>;

    #[inline(always)]
    fn count(self, predicate: bool) -> u32 {
        self.prefix_count(predicate).total
    }
}

/// Which of the threads that read some memory this one is.
#[derive(Clone, Copy)]
pub struct Share {
    pub lane: u32,
    pub lanes: u32,
}

impl Share {
    /// The most blocks that read one row, which keeps distances within a tile in 31 bits.
    pub const MOST_BLOCKS: u32 = 1 << 14;

    #[inline(always)]
    pub fn new(lane: u32, lanes: u32) -> Self {
        Self { lane, lanes }
    }
}
