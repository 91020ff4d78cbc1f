//! What every group of threads can do. Warps and blocks supply the few primitives.

use crate::hw;
use crate::op::{Max, Min, Operator, OrNone, Sum, require_identity};
use crate::unroll::inlined;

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
    /// The reduction over the whole group. For floats it can round differently from the last prefix.
    pub total: T,
}

impl<S> Scan<S> {
    #[inline(always)]
    pub(crate) fn map<T>(self, map: impl Fn(S) -> T) -> Scan<T> {
        Scan {
            prefix: map(self.prefix),
            total: map(self.total),
        }
    }
}

/// The primitives behind [`Group`]. Users cannot name this trait, so only the crate has groups.
pub trait Primitives {
    fn lift_across<T, O: Operator<T>>(&self, op: &O, value: T) -> O::State;
    fn combine_across<T, O: Operator<T>>(&self, op: &O, state: O::State) -> O::State;
    /// An exclusive scan needs an identity.
    fn scan_across<T, O: Operator<T>, const INCLUSIVE: bool>(
        &self,
        op: &O,
        state: O::State,
    ) -> Scan<O::State>;
    fn count_across(&self, predicate: bool) -> u32;
    fn prefix_count_across(&self, predicate: bool) -> Scan<u32>;
}

macro_rules! methods {
    ($(
        $(#[$doc:meta])*
        example $call:literal == $expected:literal;
        fn $name:ident[$($generics:tt)*](&$this:ident $(, $argument:ident: $type:ty)*) -> $result:ty
        $(where [$($bounds:tt)*])? $body:block
    )*) => {$(
        $(#[$doc])*
        ///
        /// ```
        /// # use cuda_reduce::{*, sim::run_block};
        /// let results = run_block(40, |t| {
        ///     let block = Block::<40>::new();
        #[doc = concat!("    block.", $call)]
        /// });
        #[doc = concat!("assert_eq!(results.unwrap()[3], ", $expected, ");")]
        /// ```
        #[inline(always)]
        #[cfg_attr(feature = "sim", track_caller)]
        fn $name<$($generics)*>(&$this $(, $argument: $type)*) -> $result $(where $($bounds)*)? {
            let _call = hw::enter(stringify!($name));
            hw::as_one_call(inlined!(|| $body))
        }
    )*};
}

/// Threads that reduce together: [`Block`](crate::Block), [`Lanes`](crate::Lanes) or
/// [`MaskedLanes`](crate::MaskedLanes).
///
/// Every thread of the group must make each call, and every thread gets the same bits back. Calls
/// can follow each other with no barrier in between.
///
/// ```
/// # use cuda_reduce::{Group, Lanes, sim::run_block};
/// fn normalise(group: &impl Group, x: f32) -> f32 {
///     x / group.sum(x)
/// }
/// assert_eq!(run_block(32, |_| normalise(&Lanes::<8>::new(), 3.0)).unwrap()[0], 0.125);
/// ```
pub trait Group: Primitives {
    methods! {
        /// Reduces one value from each thread, in thread order.
        example "reduce((t % 7, t), ArgMax)" == "(6, 6)";
        fn reduce[T, O: Operator<T>](&self, value: T, op: O) -> O::Output {
            op.finish(self.lift_across(&op, value))
        }

        /// [`Group::reduce`] with [`Sum`].
        example "sum(t)" == "780";
        fn sum[T](&self, value: T) -> T where [Sum: Operator<T, Output = T>] {
            Sum.finish(self.lift_across(&Sum, value))
        }

        /// [`Group::reduce`] with [`Min`].
        example "min(t + 5)" == "5";
        fn min[T](&self, value: T) -> T where [Min: Operator<T, Output = T>] {
            Min.finish(self.lift_across(&Min, value))
        }

        /// [`Group::reduce`] with [`Max`].
        example "max(t)" == "39";
        fn max[T](&self, value: T) -> T where [Max: Operator<T, Output = T>] {
            Max.finish(self.lift_across(&Max, value))
        }

        /// Reduces the values of the threads that have one. Gives `None` if none has.
        example "reduce_some((t > 9).then_some(t), Min)" == "Some(10)";
        fn reduce_some[T, O: Operator<T>](&self, value: Option<T>, op: O) -> Option<O::Output> {
            let op = OrNone(op);
            let state = match value {
                Some(value) => op.lift(value),
                None => op.identity(),
            };
            op.finish(self.combine_across(&op, state))
        }

        /// Reduces from 1 to 64 values a thread, all of thread 0's before any of thread 1's.
        example "reduce_items([t, 1, 1], Sum)" == "860";
        fn reduce_items[T: Copy, O: Operator<T>, const N: usize](&self, values: [T; N], op: O) -> O::Output {
            const { assert!(N >= 1 && N <= 64, "a thread's array holds from 1 to 64 items") };
            op.finish(self.combine_across(&op, op.lift_all(values)))
        }

        /// The number of threads whose predicate holds.
        example "count(t % 2 == 0)" == "20";
        fn count[](&self, predicate: bool) -> u32 {
            self.count_across(predicate)
        }

        /// Whether the predicate holds in every thread.
        example "all(t < 39)" == "false";
        fn all[](&self, predicate: bool) -> bool {
            self.count_across(!predicate) == 0
        }

        /// Whether the predicate holds in any thread.
        example "any(t == 39)" == "true";
        fn any[](&self, predicate: bool) -> bool {
            self.count_across(predicate) != 0
        }

        /// For each thread, the reduction of the values up to and including its own.
        example "inclusive_scan(t, Sum)" == "Scan { prefix: 6, total: 780 }";
        fn inclusive_scan[T, O: Operator<T>](&self, value: T, op: O) -> Scan<O::Output> {
            self.scan_across::<T, O, true>(&op, op.lift(value)).map(|state| op.finish(state))
        }

        /// For each thread, the reduction of the values before its own. The first thread gets the
        /// identity, which the operator must have: see [`OrNone`].
        example "exclusive_scan(t, Sum)" == "Scan { prefix: 3, total: 780 }";
        fn exclusive_scan[T, O: Operator<T>](&self, value: T, op: O) -> Scan<O::Output> {
            require_identity::<T, O>();
            self.scan_across::<T, O, false>(&op, op.lift(value)).map(|state| op.finish(state))
        }

        /// For each thread, the number of earlier threads whose predicate holds: its place in a
        /// stream compaction.
        example "prefix_count(t % 2 == 0)" == "Scan { prefix: 2, total: 20 }";
        fn prefix_count[](&self, predicate: bool) -> Scan<u32> {
            self.prefix_count_across(predicate)
        }
    }
}

impl<G: Primitives> Group for G {}
