//! Scans of several values a thread.

use crate::op::{Operator, Scan, Scope, integer_op, offset_earlier, with_common_operator};
use crate::unroll::{inlined, unroll};
use crate::value::array_of;

/// The result of a scan of `N` values a thread.
///
/// ```
/// # use cuda_reduce::{ItemScan, Sum, sim::run_block, warp_inclusive_scan_items};
/// let scans = run_block(3, |_| warp_inclusive_scan_items([1, 10], Sum)).unwrap();
/// assert_eq!(scans[1], ItemScan { prefixes: [12, 22], total: 33 });
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ItemScan<T, const N: usize> {
    /// The reduction up to each of this thread's values.
    pub prefixes: [T; N],
    /// The reduction over the whole group, with the bits of the very last inclusive prefix.
    pub total: T,
}

#[inline(always)]
pub(super) fn scan_items<
    T: Copy,
    O: Operator<T, Output: Copy>,
    const N: usize,
    const INCLUSIVE: bool,
>(
    scope: impl Scope,
    values: [T; N],
    op: O,
) -> ItemScan<O::Output, N> {
    let mut prefixes: [O::State; N] = array_of(inlined!(|index: usize| op.lift(values[index])));
    unroll!(N - 1, |index| prefixes[index + 1] =
        op.combine(prefixes[index], prefixes[index + 1]));
    let last = prefixes[N - 1];
    let across = inlined!(|| if const { integer_op::<T, O>().is_some() } {
        // Integers do not round, so one offset will do.
        let Scan {
            prefix: before,
            total,
        } = scope.scan::<T, O, false>(&op, last);
        offset_earlier(&op, before, &mut prefixes);
        let prefix = if INCLUSIVE {
            op.combine(before, last)
        } else {
            before
        };
        Scan { prefix, total }
    } else {
        scope.scan_items::<T, O, N, INCLUSIVE>(&op, &mut prefixes)
    });
    let Scan { prefix, total } = with_common_operator(&op, last, across);
    // The scan gives the prefix at one end, and the thread has those between its items.
    let (end, shift) = if INCLUSIVE { (N - 1, 0) } else { (0, 1) };
    let at = inlined!(|index: usize| if index == end {
        prefix
    } else {
        prefixes[index - shift]
    });
    ItemScan {
        prefixes: array_of(inlined!(|index| op.finish(at(index)))),
        total: op.finish(total),
    }
}
