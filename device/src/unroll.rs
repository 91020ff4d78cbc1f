//! Loops that are expanded at compile time.
//!
//! An array that a surviving loop indexes lives in local memory, and whether a loop survives is up
//! to the optimiser. These macros leave it no choice. Counts are constant expressions, which may
//! use generic parameters; branches on `const` blocks are dropped before any code is generated.

/// A closure that an optimised GPU build always inlines. Elsewhere that would only multiply the
/// size of stack frames and the time to compile. The attribute is stable only on a call's argument.
macro_rules! inlined {
    ($($closure:tt)*) => {
        core::convert::identity(
            #[cfg_attr(all(target_arch = "nvptx64", not(debug_assertions)), inline(always))]
            $($closure)*
        )
    };
}

/// Runs `body` for each index below `count`, in order. `count` is at most 64.
macro_rules! unroll {
    ($count:expr, |$index:ident| $body:expr) => {{
        #[allow(unused_mut)]
        let mut run = $crate::unroll::inlined!(|$index: usize| {
            if $index < const { $count } {
                $body
            }
        });
        $crate::unroll::unroll!(@double run, $count, 1 2 4 8 16 32)
    }};
    (@double $run:ident, $count:expr,) => { $run(0) };
    (@double $run:ident, $count:expr, $span:literal $($wider:literal)*) => {
        if const { $count > $span } {
            #[allow(unused_mut)]
            let mut run = $crate::unroll::inlined!(|first: usize| {
                $run(first);
                $run(first + $span);
            });
            $crate::unroll::unroll!(@double run, $count, $($wider)*)
        } else {
            $run(0)
        }
    };
}

/// Folds `count` leaves as a balanced tree, in order. `count` is from 1 to 64.
///
/// `join` also sees the index of the first leaf on its right, and the size of its left subtree.
/// With `if exists`, a right subtree is left out unless its first leaf exists.
macro_rules! pairwise {
    ($count:expr, |$index:ident| $leaf:expr, $join:expr) => {
        $crate::unroll::pairwise!($count, |$index| $leaf, $join, if |_| true)
    };
    ($count:expr, |$index:ident| $leaf:expr, $join:expr, if $exists:expr) => {{
        let (join, exists) = $crate::unroll::typed($join, $exists);
        let tree = $crate::unroll::inlined!(|$index: usize| $leaf);
        $crate::unroll::pairwise!(@double tree, join, exists, $count, 1 2 4 8 16 32)
    }};
    (@double $tree:ident, $join:ident, $exists:ident, $count:expr,) => { $tree(0) };
    (@double $tree:ident, $join:ident, $exists:ident, $count:expr, $span:literal $($wider:literal)*) => {
        if const { $count > $span } {
            let tree = $crate::unroll::inlined!(|first: usize| {
                let left = $tree(first);
                if first + $span < const { $count } && $exists(first + $span) {
                    let right = $tree(first + $span);
                    return $join($crate::hw::spilled(&left), right, first + $span, $span);
                }
                left
            });
            $crate::unroll::pairwise!(@double tree, $join, $exists, $count, $($wider)*)
        } else {
            $tree(0)
        }
    };
}

pub(crate) use {inlined, pairwise, unroll};

/// Gives the closures in [`pairwise`] their parameter types.
#[inline(always)]
pub(crate) fn typed<S, J: Fn(S, S, usize, usize) -> S, E: Fn(usize) -> bool>(
    join: J,
    exists: E,
) -> (J, E) {
    (join, exists)
}

/// The least power of two that is no smaller. It counts in 32 bits: see `clippy.toml`.
#[inline(always)]
pub(crate) const fn power_of_two_for(count: usize) -> usize {
    (count as u32).next_power_of_two() as usize
}

/// `Ord::min` is not `const`.
#[inline(always)]
pub(crate) const fn smaller(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}

/// `Ord::max` is not `const`.
#[inline(always)]
pub(crate) const fn larger(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}
