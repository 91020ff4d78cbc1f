//! The plain functions: each of [`Group`]'s methods, for the calling thread's warp and block.

use crate::block::Block;
use crate::group::{Group, Scan};
use crate::op::{Max, Min, Operator, Sum};
use crate::warp::Lanes;

macro_rules! functions {
    ($(
        $(#[$doc:meta])*
        example $arguments:literal == $in_warp:literal, $in_block:literal;
        fn $warp:ident, $block:ident = $method:ident $generics:tt $parameters:tt -> $result:ty $(where $bounds:tt)?;
    )*) => {$(
        functions! {
            $(#[$doc])*
            ///
            /// Every thread of the warp must call it, and the last warp may be partly filled. It
            /// uses no shared memory.
            $warp on Lanes::<32>::new(), $arguments == $in_warp, $method $generics $parameters -> $result $(where $bounds)?
        }
        functions! {
            $(#[$doc])*
            ///
            /// Every thread of the block must call it. It needs no barrier before or after, and is
            /// not itself a barrier for your own shared memory.
            $block on Block::any_size(), $arguments == $in_block, $method $generics $parameters -> $result $(where $bounds)?
        }
    )*};
    (
        $(#[$doc:meta])*
        $name:ident on $group:expr, $arguments:literal == $expected:literal,
        $method:ident [$($generics:tt)*] ($($parameter:ident: $type:ty),*) -> $result:ty $(where [$($bounds:tt)*])?
    ) => {
        $(#[$doc])*
        ///
        /// ```
        /// # use cuda_reduce::{*, sim::run_block};
        #[doc = concat!("let results = run_block(40, |t| ", stringify!($name), "(", $arguments, "));")]
        #[doc = concat!("assert_eq!(results.unwrap()[3], ", $expected, ");")]
        /// ```
        #[inline(always)]
        #[cfg_attr(feature = "sim", track_caller)]
        pub fn $name<$($generics)*>($($parameter: $type),*) -> $result $(where $($bounds)*)? {
            $group.$method($($parameter),*)
        }
    };
}

functions! {
    /// Reduces one value from each thread with any [`Operator`], in thread order. Every thread gets
    /// the same bits.
    example "t, |a: u32, b: u32| a.max(b)" == "31", "39";
    fn warp_reduce, block_reduce = reduce[T, O: Operator<T>](value: T, op: O) -> O::Output;

    /// The [`Sum`] of one value, or array, from each thread. Every thread gets the same bits.
    example "t as f32" == "496.0", "780.0";
    fn warp_reduce_sum, block_reduce_sum = sum[T](value: T) -> T where [Sum: Operator<T, Output = T>];

    /// The [`Min`] of one value, or array, from each thread, skipping NaN. Every thread gets it.
    example "-(t as f32)" == "-31.0", "-39.0";
    fn warp_reduce_min, block_reduce_min = min[T](value: T) -> T where [Min: Operator<T, Output = T>];

    /// The [`Max`] of one value, or array, from each thread, skipping NaN. Every thread gets it.
    example "t as f32" == "31.0", "39.0";
    fn warp_reduce_max, block_reduce_max = max[T](value: T) -> T where [Max: Operator<T, Output = T>];

    /// Reduces the values of the threads that have one. Every thread gets the result, which is
    /// `None` if none has.
    example "(t > 35).then_some(t), Min" == "None", "Some(36)";
    fn warp_reduce_some, block_reduce_some = reduce_some[T, O: Operator<T>](value: Option<T>, op: O) -> Option<O::Output>;

    /// Reduces from 1 to 64 values a thread to one result, all of thread 0's before any of thread 1's.
    example "[t, 1, 1], Sum" == "560", "860";
    fn warp_reduce_items, block_reduce_items = reduce_items[T: Copy, O: Operator<T>, const N: usize](values: [T; N], op: O) -> O::Output;

    /// The number of threads whose predicate holds.
    example "t % 2 == 0" == "16", "20";
    fn warp_count, block_count = count[](predicate: bool) -> u32;

    /// Whether the predicate holds in every thread.
    example "t < 39" == "true", "false";
    fn warp_all, block_all = all[](predicate: bool) -> bool;

    /// Whether the predicate holds in any thread.
    example "t == 39" == "false", "true";
    fn warp_any, block_any = any[](predicate: bool) -> bool;

    /// For each thread, the reduction of the values up to and including its own, and the total.
    example "t, Sum" == "Scan { prefix: 6, total: 496 }", "Scan { prefix: 6, total: 780 }";
    fn warp_inclusive_scan, block_inclusive_scan = inclusive_scan[T, O: Operator<T>](value: T, op: O) -> Scan<O::Output>;

    /// For each thread, the reduction of the values before its own, and the total. The first thread
    /// gets the identity, which the operator must have: see [`OrNone`](crate::OrNone).
    example "t, Sum" == "Scan { prefix: 3, total: 496 }", "Scan { prefix: 3, total: 780 }";
    fn warp_exclusive_scan, block_exclusive_scan = exclusive_scan[T, O: Operator<T>](value: T, op: O) -> Scan<O::Output>;

    /// For each thread, the number of earlier threads whose predicate holds, and the total: its
    /// place in a stream compaction.
    example "t % 2 == 0" == "Scan { prefix: 2, total: 16 }", "Scan { prefix: 2, total: 20 }";
    fn warp_prefix_count, block_prefix_count = prefix_count[](predicate: bool) -> Scan<u32>;
}
