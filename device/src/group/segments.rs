//! Reductions and scans of runs of neighbouring threads. Each is one scan by [`Segmented`], so their
//! bits agree.

use crate::op::{Operator, OrNone, Scan, Scope, Segmented, with_common_operator};
use crate::unroll::inlined;
use crate::value::{Value, select};

/// An exclusive one gives a head the result of the segment before.
#[inline(always)]
pub fn scan<T, O: Operator<T>, const INCLUSIVE: bool>(
    scope: impl Scope,
    value: T,
    is_head: bool,
    op: O,
) -> Scan<O::State> {
    let op = Segmented(op);
    let state = op.lift((value, is_head));
    let across = inlined!(|| scope.scan::<(T, bool), _, INCLUSIVE>(&op, state));
    let Scan { prefix, total } = with_common_operator(&op.0, state.0, across);
    Scan {
        prefix: prefix.0,
        total: total.0,
    }
}

#[inline(always)]
pub fn exclusive_scan<T, O: Operator<T>>(
    scope: impl Scope,
    value: T,
    is_head: bool,
    op: O,
) -> O::State {
    select(
        is_head,
        op.identity(),
        scan::<T, O, false>(scope, value, is_head, op).prefix,
    )
}

#[inline(always)]
pub fn reduce<T, O: Operator<T>>(scope: impl Scope, value: T, is_head: bool, op: O) -> O::State {
    let Scan { prefix, total } = scan::<T, O, false>(scope, value, is_head, op);
    scope.next_marked(prefix, is_head, total)
}

#[inline(always)]
pub fn starts_run<K: Value + PartialEq>(scope: impl Scope, key: K) -> bool {
    let latest = OrNone(inlined!(|_: K, later: K| later));
    latest.finish(scope.scan::<K, _, false>(&latest, latest.lift(key)).prefix) != Some(key)
}
