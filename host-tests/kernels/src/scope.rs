//! The plain functions as methods named like `Group`'s, so that one kernel body serves any group.

// A PTX module need not use everything here.
#![allow(dead_code, unused_macros)]

use bytemuck::Pod;
use cuda_reduce::{
    Block, BlockScratch, Group, Input, ItemScan, Lanes, Max, Min, Operator, Scan, Sum, Value,
    shared_array, thread,
};

/// Memory for `Block::with_scratch`.
#[inline(always)]
pub fn scratch() -> *mut BlockScratch {
    shared_array![BlockScratch; 1].as_ptr()
}

/// A thread's place among the groups of its block.
#[derive(Clone, Copy)]
pub struct Seat {
    pub group: usize,
    pub rank: usize,
    pub group_size: usize,
}

macro_rules! plain_functions {
    ($Scope:ident, $prefix:ident, width $width:literal, as $handle:expr) => {
        #[derive(Clone, Copy)]
        pub struct $Scope;

        impl $Scope {
            plain_functions! { $prefix:
                reduce = reduce[T, O: Operator<T>](value: T, op: O) -> O::Output;
                sum = reduce_sum[T](value: T) -> T, where Sum;
                min = reduce_min[T](value: T) -> T, where Min;
                max = reduce_max[T](value: T) -> T, where Max;
                reduce_to_first = reduce_to_first[T, O: Operator<T>](value: T, op: O) -> Option<O::Output>;
                reduce_slice = reduce_slice[I: Input, O: Operator<I::Item>](input: I, op: O) -> O::Output;
                reduce_some = reduce_some[T, O: Operator<T>](value: Option<T>, op: O) -> Option<O::Output>;
                reduce_items = reduce_items[T: Copy, O: Operator<T>, const N: usize](values: [T; N], op: O) -> O::Output;
                count = count[](predicate: bool) -> u32;
                all = all[](predicate: bool) -> bool;
                any = any[](predicate: bool) -> bool;
                inclusive_scan = inclusive_scan[T, O: Operator<T>](value: T, op: O) -> Scan<O::Output>;
                exclusive_scan = exclusive_scan[T, O: Operator<T>](value: T, op: O) -> Scan<O::Output>;
                inclusive_scan_items = inclusive_scan_items[T: Copy, O: Operator<T, Output: Copy>, const N: usize](values: [T; N], op: O) -> ItemScan<O::Output, N>;
                exclusive_scan_items = exclusive_scan_items[T: Copy, O: Operator<T, Output: Copy>, const N: usize](values: [T; N], op: O) -> ItemScan<O::Output, N>;
                prefix_count = prefix_count[](predicate: bool) -> Scan<u32>;
            }

            /// # Safety
            /// As for the plain function.
            #[inline(always)]
            pub unsafe fn reduce_array<T: Pod, O: Operator<T>>(self, array: *const T, len: usize, op: O) -> O::Output {
                // SAFETY: passed on to the caller.
                unsafe { pastey::paste!(cuda_reduce::[<$prefix _reduce_array>](array, len, op)) }
            }

            #[inline(always)]
            pub fn rank(self) -> u32 {
                $handle.rank()
            }

            #[inline(always)]
            pub fn size(self) -> u32 {
                $handle.size()
            }

            #[inline(always)]
            pub fn broadcast<V: Value>(self, value: V, source: u32) -> V {
                $handle.broadcast(value, source)
            }

            #[inline(always)]
            pub fn seat(self) -> Seat {
                let (group, rank) = (thread::rank() / $width, thread::rank() % $width);
                Seat {
                    group: group as usize,
                    rank: rank as usize,
                    group_size: (thread::block_size() - group * $width).min($width) as usize,
                }
            }
        }
    };
    ($prefix:ident: $(
        $method:ident = $function:ident[$($generics:tt)*]($($parameter:ident: $type:ty),*) -> $result:ty
        $(, where $Op:ident)?;
    )*) => {$(
        #[inline(always)]
        pub fn $method<$($generics)*>(self, $($parameter: $type),*) -> $result
        $(where $Op: Operator<T, Output = T>)?
        {
            pastey::paste!(cuda_reduce::[<$prefix _ $function>]($($parameter),*))
        }
    )*};
}

plain_functions!(PlainBlock, block, width 1024, as Block::any_size());
plain_functions!(PlainWarp, warp, width 32, as Lanes::<32>::new());

/// As `map_kernels!`, but declares both `block_NAME` and `warp_NAME`:
/// `sum<T in [u32, f32]>: T => T = |group, value| group.sum(value);`.
macro_rules! scoped_kernels {
    ($(
        $(#[$attribute:meta])*
        $name:ident $(<$alias:ident in $types:tt>)?: $input:ty => $output:ty
            = |$group:ident, $value:pat_param| $body:expr;
    )*) => {
        pastey::paste! { map_kernels! {$(
            $(#[$attribute])*
            [<block_ $name>] $(<$alias in $types>)?: $input => $output = inlined!(|$value: $input| {
                let $group = $crate::scope::PlainBlock;
                $body
            });
            $(#[$attribute])*
            [<warp_ $name>] $(<$alias in $types>)?: $input => $output = inlined!(|$value: $input| {
                let $group = $crate::scope::PlainWarp;
                $body
            });
        )*}}
    };
}
