//! What every group of threads can do.

mod calls;
mod items;
mod segments;

pub(crate) use calls::Calls;
pub use items::ItemScan;

use crate::hw;
use crate::memory::{Cursor, Input};
use crate::op::{Max, Min, Operator, Scan, Scope, Sum, require_identity};
use crate::value::{Value, require_size};

/// Users cannot name this trait, so only the crate has groups.
pub trait Scoped {
    const SPANS_BLOCKS: bool = false;

    fn scope(&self) -> impl Scope;
}

/// Threads that reduce together: a [`Block`](crate::Block), a [`WarpGroup`](crate::WarpGroup),
/// [`Lanes`](crate::Lanes), [`MaskedLanes`](crate::MaskedLanes) or a [`Cluster`](crate::Cluster).
///
/// Every thread of the group must make each call. Calls can follow each other with no barrier in
/// between. Only [`Group::sync`] and [`Group::reduce_slice`] are barriers for your own memory.
///
/// ```
/// # use cuda_reduce::{Group, Lanes, sim::run_block};
/// fn centred(group: &impl Group, x: f32) -> f32 {
///     x - group.sum(x) / group.size() as f32
/// }
/// assert_eq!(run_block(32, |t| centred(&Lanes::<8>::new(), t as f32)).unwrap()[8], -3.5);
/// ```
pub trait Group: Scoped {
    /// This thread's number in the group, in thread order.
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// assert_eq!(run_block(10, |_| Lanes::<4>::new().rank()).unwrap()[6], 2);
    /// ```
    #[inline(always)]
    fn rank(&self) -> u32 {
        self.scope().rank()
    }

    /// The number of threads in the group.
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// let results = run_block(40, |_| Block::<40>::new().size());
    /// assert_eq!(results.unwrap()[0], 40);
    /// ```
    #[inline(always)]
    fn size(&self) -> u32 {
        self.scope().size()
    }

    /// Waits for every thread of the group, and makes their earlier writes visible to each other.
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// let neighbours = run_block(8, |t| {
    ///     let tile = shared_array![u32; 8];
    ///     tile.write(t as usize, t);
    ///     Lanes::<2>::new().sync();
    ///     tile.read(t as usize ^ 1)
    /// });
    /// assert_eq!(neighbours.unwrap()[4], 5);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn sync(&self) {
        let _call = hw::enter::<()>("sync");
        self.scope().sync();
    }

    /// Gives every thread the value of the one whose rank is `source`, which all must agree on. It
    /// traps if there is none.
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// let results = run_block(40, |t| Block::<40>::new().broadcast(2 * t, 35));
    /// assert_eq!(results.unwrap()[0], 70);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn broadcast<V: Value>(&self, value: V, source: u32) -> V {
        const { require_size::<V>() };
        Calls(self).broadcast(value, source)
    }

    /// Reduces one value from each thread with any [`Operator`], in thread order. Every thread gets
    /// the same bits.
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// let results = run_block(40, |t| Block::<40>::new().reduce(t, |a: u32, b: u32| a.max(b)));
    /// assert_eq!(results.unwrap()[0], 39);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn reduce<T, O: Operator<T>>(&self, value: T, op: O) -> O::Output {
        const { require_size::<O::State>() };
        Calls(self).reduce(value, op)
    }

    /// The [`Sum`] of one value, or array, from each thread. Every thread gets the same bits.
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// let results = run_block(40, |t| Block::<40>::new().sum(t as f32));
    /// assert_eq!(results.unwrap()[0], 780.0);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn sum<T>(&self, value: T) -> T
    where
        Sum: Operator<T, Output = T>,
    {
        const { require_size::<<Sum as Operator<T>>::State>() };
        Calls(self).reduce(value, Sum)
    }

    /// The [`Min`] of one value, or array, from each thread, skipping NaN. Every thread gets it.
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// let results = run_block(40, |t| Block::<40>::new().min(-(t as f32)));
    /// assert_eq!(results.unwrap()[0], -39.0);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn min<T>(&self, value: T) -> T
    where
        Min: Operator<T, Output = T>,
    {
        const { require_size::<<Min as Operator<T>>::State>() };
        Calls(self).reduce(value, Min)
    }

    /// The [`Max`] of one value, or array, from each thread, skipping NaN. Every thread gets it.
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// let results = run_block(40, |t| Block::<40>::new().max(t as f32));
    /// assert_eq!(results.unwrap()[0], 39.0);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn max<T>(&self, value: T) -> T
    where
        Max: Operator<T, Output = T>,
    {
        const { require_size::<<Max as Operator<T>>::State>() };
        Calls(self).reduce(value, Max)
    }

    /// Reduces one value from each thread, in thread order. Only the first thread gets the result,
    /// which is quicker where only it stores one.
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// let results = run_block(40, |t| Block::<40>::new().reduce_to_first(t, Sum));
    /// assert_eq!(results.unwrap()[0], Some(780));
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn reduce_to_first<T, O: Operator<T>>(&self, value: T, op: O) -> Option<O::Output> {
        const { require_size::<O::State>() };
        Calls(self).reduce_to_first(value, op)
    }

    /// Reduces the values of the threads that have one. Every thread gets the result, which is `None`
    /// if none has.
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// let results = run_block(40, |t| Block::<40>::new().reduce_some((t > 35).then_some(t), Min));
    /// assert_eq!(results.unwrap()[0], Some(36));
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn reduce_some<T, O: Operator<T>>(&self, value: Option<T>, op: O) -> Option<O::Output> {
        const { require_size::<O::State>() };
        Calls(self).reduce_some(value, op)
    }

    /// Reduces from 1 to 64 values a thread, all of thread 0's before any of thread 1's. Every thread
    /// gets the same bits.
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// let results = run_block(40, |t| Block::<40>::new().reduce_items([t, 1, 1], Sum));
    /// assert_eq!(results.unwrap()[0], 860);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn reduce_items<T: Copy, O: Operator<T>, const N: usize>(
        &self,
        values: [T; N],
        op: O,
    ) -> O::Output {
        const { require_items::<T, O>(N) };
        Calls(self).reduce_items(values, op)
    }

    /// Reduces a [`SharedArray`](crate::SharedArray), a slice or any other [`Input`], in index order. All
    /// threads pass the same one, and get the same bits. An empty one gives the identity.
    ///
    /// It first waits for the threads' earlier writes, and the memory may be overwritten straight after.
    /// A [`Cluster`](crate::Cluster) takes no shared array, as each of its blocks has another.
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// let results = run_block(40, |_| Block::<40>::new().reduce_slice(&[3, 9, 4][..], Max));
    /// assert_eq!(results.unwrap()[0], 9);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn reduce_slice<I: Input, O: Operator<I::Item>>(&self, input: I, op: O) -> O::Output {
        const {
            require_identity::<I::Item, O>();
            assert!(
                !(Self::SPANS_BLOCKS && I::Cursor::HAS_SHARED),
                "each block of a cluster has its own shared array: reduce it with `block_reduce_slice`"
            );
        }
        Calls(self).reduce_slice(input, op)
    }

    /// The number of threads whose predicate holds. Every thread gets it.
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// let results = run_block(40, |t| Block::<40>::new().count(t % 2 == 0));
    /// assert_eq!(results.unwrap()[0], 20);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn count(&self, predicate: bool) -> u32 {
        Calls(self).count(predicate)
    }

    /// Tells every thread whether the predicate holds in all of them.
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// let results = run_block(40, |t| Block::<40>::new().all(t < 39));
    /// assert_eq!(results.unwrap()[0], false);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn all(&self, predicate: bool) -> bool {
        Calls(self).all(predicate)
    }

    /// Tells every thread whether the predicate holds in any of them.
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// let results = run_block(40, |t| Block::<40>::new().any(t == 39));
    /// assert_eq!(results.unwrap()[0], true);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn any(&self, predicate: bool) -> bool {
        Calls(self).any(predicate)
    }

    /// For each thread, the reduction of the values up to and including its own, and the total.
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// let results = run_block(40, |t| Block::<40>::new().inclusive_scan(t + 1, Sum));
    /// assert_eq!(results.unwrap()[0], Scan { prefix: 1, total: 820 });
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn inclusive_scan<T, O: Operator<T>>(&self, value: T, op: O) -> Scan<O::Output> {
        const { require_size::<O::State>() };
        Calls(self).inclusive_scan(value, op)
    }

    /// For each thread, the reduction of the values before its own, and the total. The first thread
    /// gets the identity, which the operator must have: see [`OrNone`](crate::OrNone).
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// let results = run_block(40, |t| Block::<40>::new().exclusive_scan(t + 1, Sum));
    /// assert_eq!(results.unwrap()[0], Scan { prefix: 0, total: 820 });
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn exclusive_scan<T, O: Operator<T>>(&self, value: T, op: O) -> Scan<O::Output> {
        const { require_identity::<T, O>() };
        Calls(self).exclusive_scan(value, op)
    }

    /// Scans from 1 to 64 values a thread, all of thread 0's before any of thread 1's. For each of its
    /// values a thread gets the reduction up to and including it, and every thread gets the total.
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// let results = run_block(3, |_| Block::<3>::new().inclusive_scan_items([1, 10], Sum));
    /// assert_eq!(results.unwrap()[1], ItemScan { prefixes: [12, 22], total: 33 });
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn inclusive_scan_items<T: Copy, O: Operator<T, Output: Copy>, const N: usize>(
        &self,
        values: [T; N],
        op: O,
    ) -> ItemScan<O::Output, N> {
        const { require_items::<T, O>(N) };
        Calls(self).inclusive_scan_items(values, op)
    }

    /// Scans from 1 to 64 values a thread, all of thread 0's before any of thread 1's. For each of its
    /// values a thread gets the reduction of those before it, and every thread gets the total. The operator
    /// must have an identity: see [`OrNone`](crate::OrNone).
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// let results = run_block(3, |_| Block::<3>::new().exclusive_scan_items([1, 10], Sum));
    /// assert_eq!(results.unwrap()[1], ItemScan { prefixes: [11, 12], total: 33 });
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn exclusive_scan_items<T: Copy, O: Operator<T, Output: Copy>, const N: usize>(
        &self,
        values: [T; N],
        op: O,
    ) -> ItemScan<O::Output, N> {
        const { require_items::<T, O>(N) };
        const { require_identity::<T, O>() };
        Calls(self).exclusive_scan_items(values, op)
    }

    /// Reduces each *segment* on its own, in thread order, and gives every thread the result of its own. A
    /// segment starts at the first thread and at each *head*: see [`Group::starts_run`] to go by keys.
    ///
    /// All threads of the group call it together. A [`Cluster`](crate::Cluster) takes its segments in turn.
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// let results = run_block(5, |t| Block::any_size().segmented_reduce(t + 1, t == 2, Sum));
    /// assert_eq!(results.unwrap(), [3, 3, 12, 12, 12]);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn segmented_reduce<T, O: Operator<T>>(&self, value: T, is_head: bool, op: O) -> O::Output {
        const { require_size::<O::State>() };
        Calls(self).segmented_reduce(value, is_head, op)
    }

    /// For each thread, the reduction of the values of its [segment](Group::segmented_reduce) up to and
    /// including its own. All threads of the group call it together.
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// let results = run_block(5, |t| Block::any_size().segmented_inclusive_scan(t + 1, t == 2, Sum));
    /// assert_eq!(results.unwrap(), [1, 3, 3, 7, 12]);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn segmented_inclusive_scan<T, O: Operator<T>>(
        &self,
        value: T,
        is_head: bool,
        op: O,
    ) -> O::Output {
        const { require_size::<O::State>() };
        Calls(self).segmented_inclusive_scan(value, is_head, op)
    }

    /// For each thread, the reduction of the values of its [segment](Group::segmented_reduce) before its own.
    /// All threads of the group call it together. The first of each segment gets the identity, which the
    /// operator must have: see [`OrNone`](crate::OrNone).
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// let results = run_block(5, |t| Block::any_size().segmented_exclusive_scan(t + 1, t == 2, Sum));
    /// assert_eq!(results.unwrap(), [0, 1, 0, 3, 7]);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn segmented_exclusive_scan<T, O: Operator<T>>(
        &self,
        value: T,
        is_head: bool,
        op: O,
    ) -> O::Output {
        const { require_identity::<T, O>() };
        Calls(self).segmented_exclusive_scan(value, is_head, op)
    }

    /// Tells each thread whether it is the first, or its key differs from that of the thread before: the head
    /// flag that makes each run of equal keys a [segment](Group::segmented_reduce). All threads of the group
    /// call it together.
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// let lengths = run_block(5, |t| {
    ///     let (warp, key) = (Lanes::<32>::new(), [7, 7, 4, 7, 7][t as usize]);
    ///     warp.segmented_reduce(1, warp.starts_run(key), Sum)
    /// });
    /// assert_eq!(lengths.unwrap(), [2, 2, 1, 2, 2]);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn starts_run<K: Value + PartialEq>(&self, key: K) -> bool {
        const { require_size::<K>() };
        Calls(self).starts_run(key)
    }

    /// For each thread, the number of earlier threads whose predicate holds, and the total: its place
    /// in a stream compaction.
    ///
    /// ```
    /// # use cuda_reduce::{*, sim::run_block};
    /// let results = run_block(40, |t| Block::<40>::new().prefix_count(t % 2 == 0));
    /// assert_eq!(results.unwrap()[0], Scan { prefix: 0, total: 20 });
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn prefix_count(&self, predicate: bool) -> Scan<u32> {
        Calls(self).prefix_count(predicate)
    }
}

impl<G: Scoped> Group for G {}

/// Only public functions call it, so that the one error is at the user's line.
pub(crate) const fn require_items<T, O: Operator<T>>(items: usize) {
    require_size::<O::State>();
    assert!(
        items >= 1 && items <= 64,
        "a thread's array holds from 1 to 64 items"
    );
}
