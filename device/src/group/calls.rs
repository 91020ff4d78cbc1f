//! What the methods of [`Group`](super::Group) and the plain functions do, once each has checked
//! its own types.

use super::items::{ItemScan, scan_items};
use super::{Scoped, segments};
use crate::hw;
use crate::memory::{Input, fold_share, lift_one};
use crate::op::{Operator, OrNone, Scan, Scope, with_common_operator};
use crate::unroll::inlined;
use crate::value::Value;

pub struct Calls<'a, G: ?Sized>(pub &'a G);

/// Makes a closure `FnOnce` alone. An `Fn` is called by way of a shim, which LLVM may not inline.
struct Once;

/// Declares the calls. The simulator is told the name of each, and the types that its threads must
/// agree on.
macro_rules! collectives {
    ($(
        fn $name:ident[$($generics:tt)*]($scope:ident $(, $parameter:ident: $type:ty)*) -> $result:ty, agreeing on $types:ty
        $body:block
    )*) => {$(
        #[inline(always)]
        #[cfg_attr(feature = "sim", track_caller)]
        pub fn $name<$($generics)*>(self $(, $parameter: $type)*) -> $result {
            let _call = hw::enter::<$types>(stringify!($name));
            let $scope = self.0.scope();
            let once = Once;
            hw::as_one_call(inlined!(|| {
                let _moved = once;
                $body
            }))
        }
    )*};
}

impl<G: Scoped + ?Sized> Calls<'_, G> {
    collectives! {
        fn broadcast[V: Value](scope, value: V, source: u32) -> V, agreeing on V {
            hw::trap_if(source >= scope.size(), "the group has no thread of that rank");
            scope.broadcast(value, source)
        }

        fn reduce[T, O: Operator<T>](scope, value: T, op: O) -> O::Output, agreeing on (T, O) {
            op.finish(op.reduce_values_across(scope, value))
        }

        fn reduce_to_first[T, O: Operator<T>](scope, value: T, op: O) -> Option<O::Output>, agreeing on (T, O) {
            let state = op.reduce_values_across(scope.to_first(), value);
            if scope.rank() == 0 { Some(op.finish(state)) } else { None }
        }

        fn reduce_some[T, O: Operator<T>](scope, value: Option<T>, op: O) -> Option<O::Output>, agreeing on (T, O) {
            let op = OrNone(op);
            let state = match value {
                Some(value) => op.lift(value),
                None => op.identity(),
            };
            op.finish(op.reduce_across(scope, state))
        }

        fn reduce_items[T: Copy, O: Operator<T>, const N: usize](scope, values: [T; N], op: O) -> O::Output, agreeing on (T, O) {
            op.finish(op.reduce_across(scope, op.lift_all(values)))
        }

        fn reduce_slice[I: Input, O: Operator<I::Item>](scope, input: I, op: O) -> O::Output, agreeing on (I::Item, O) {
            op.finish(reduce_input(scope, input, &op))
        }

        fn count[](scope, predicate: bool) -> u32, agreeing on () {
            scope.count(predicate)
        }

        fn all[](scope, predicate: bool) -> bool, agreeing on () {
            scope.count(!predicate) == 0
        }

        fn any[](scope, predicate: bool) -> bool, agreeing on () {
            scope.count(predicate) != 0
        }

        fn inclusive_scan[T, O: Operator<T>](scope, value: T, op: O) -> Scan<O::Output>, agreeing on (T, O) {
            scan::<T, O, true>(scope, value, op)
        }

        fn exclusive_scan[T, O: Operator<T>](scope, value: T, op: O) -> Scan<O::Output>, agreeing on (T, O) {
            scan::<T, O, false>(scope, value, op)
        }

        fn inclusive_scan_items[T: Copy, O: Operator<T, Output: Copy>, const N: usize](scope, values: [T; N], op: O) -> ItemScan<O::Output, N>, agreeing on ([T; N], O) {
            scan_items::<T, O, N, true>(scope, values, op)
        }

        fn exclusive_scan_items[T: Copy, O: Operator<T, Output: Copy>, const N: usize](scope, values: [T; N], op: O) -> ItemScan<O::Output, N>, agreeing on ([T; N], O) {
            scan_items::<T, O, N, false>(scope, values, op)
        }

        fn segmented_reduce[T, O: Operator<T>](scope, value: T, is_head: bool, op: O) -> O::Output, agreeing on (T, O) {
            op.finish(segments::reduce(scope, value, is_head, op))
        }

        fn segmented_inclusive_scan[T, O: Operator<T>](scope, value: T, is_head: bool, op: O) -> O::Output, agreeing on (T, O) {
            op.finish(segments::scan::<T, O, true>(scope, value, is_head, op).prefix)
        }

        fn segmented_exclusive_scan[T, O: Operator<T>](scope, value: T, is_head: bool, op: O) -> O::Output, agreeing on (T, O) {
            op.finish(segments::exclusive_scan(scope, value, is_head, op))
        }

        fn starts_run[K: Value + PartialEq](scope, key: K) -> bool, agreeing on K {
            segments::starts_run(scope, key)
        }

        fn prefix_count[](scope, predicate: bool) -> Scan<u32>, agreeing on () {
            scope.prefix_count(predicate)
        }
    }
}

#[inline(always)]
fn reduce_input<S: Scope, I: Input, O: Operator<I::Item>>(scope: S, input: I, op: &O) -> O::State {
    // With at most a value for each thread there is no loop to set up. The reduction's own barrier
    // then follows the loads.
    if const { !S::IS_WARP } && input.length() <= u64::from(scope.size()).min(I::LONGEST_ROW) {
        scope.sync();
        return op.reduce_across(scope, lift_one(input, op, scope.rank()));
    }
    let read = inlined!(|share| fold_share(input, op, None, share));
    scope.reduce_memory(op, input.bytes(), read)
}

#[inline(always)]
fn scan<T, O: Operator<T>, const INCLUSIVE: bool>(
    scope: impl Scope,
    value: T,
    op: O,
) -> Scan<O::Output> {
    let state = op.lift(value);
    let Scan { prefix, total } = with_common_operator(
        &op,
        state,
        inlined!(|| scope.scan::<T, O, INCLUSIVE>(&op, state)),
    );
    Scan {
        prefix: op.finish(prefix),
        total: op.finish(total),
    }
}
