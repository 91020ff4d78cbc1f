//! The extreme value together with its index.

use super::extrema::weakest;
use super::{Max, Maximum, Min, Minimum, Operator};
use crate::hw::IntegerOp;
use crate::unroll::{inlined, pairwise};
use crate::value::{Extreme, Index, Integer, Number, Ordered, Pair, Real, select};

type Key<T> = <<T as Number>::Wide as Ordered>::Key;

/// Puts the lowest index at the winning end, or takes it back from there.
#[inline(always)]
fn oriented<I: Integer>(index: I, extreme: Extreme) -> I {
    if extreme.largest {
        index ^ I::ALL_ONES
    } else {
        index
    }
}

macro_rules! arg_extrema {
    ($($name:ident by $order:ident, $expected:literal;)*) => {$(
        #[doc = concat!("The `(value, index)` pair whose value is the [`", stringify!($order), "`].")]
        ///
        /// A tie goes to the lowest index, among NaNs too. The identity's index is its type's `MAX`.
        ///
        /// ```
        #[doc = concat!("# use cuda_reduce::{", stringify!($name), ", block_reduce, sim::run_block};")]
        /// let values = [1.0, 3.0, f32::NAN, 3.0];
        #[doc = concat!("let results = run_block(4, |t| block_reduce((values[t as usize], t), ", stringify!($name), "));")]
        /// let (_value, index) = results.unwrap()[0];
        #[doc = concat!("assert_eq!(index, ", $expected, ");")]
        /// ```
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name;

        impl<T: Real, I: Index> Operator<(T, I)> for $name {
            /// One integer, with the value's key above the index.
            type State = Pair<I::Wide, Key<T>>;
            type Output = (T, I);
            const COMMUTATIVE: bool = true;
            const HAS_IDENTITY: bool = true;
            const INTEGER_OP: Option<IntegerOp> = Some($order::EXTREME.integer_op(<Key<T>>::SIGNED));

            #[inline(always)]
            fn lift(&self, (value, index): (T, I)) -> Self::State {
                index.refuse_negative();
                Pair(oriented(index.to_wide(), $order::EXTREME), value.to_wide().tying_key($order::EXTREME))
            }

            /// Finding the value and then its first place takes fewer instructions than comparing pairs.
            #[inline(always)]
            fn lift_all<const N: usize>(&self, pairs: [(T, I); N]) -> Self::State {
                I::from_wide(pairwise!(N, |item| pairs[item].1.to_wide(), inlined!(|a, b, _, _| a | b))).refuse_negative();
                let pick = inlined!(|left: T::Wide, right, _, _| left.pick(right, $order::EXTREME));
                let best = pairwise!(N, |item| pairs[item].0.to_wide(), pick);
                let candidate = inlined!(|(value, index): (T, I)| {
                    select(value.to_wide().ties(best, $order::EXTREME), index.to_wide(), I::GREATEST.to_wide())
                });
                let first = pairwise!(N, |item| candidate(pairs[item]), inlined!(|a: I::Wide, b, _, _| a.min(b)));
                Pair(oriented(first, $order::EXTREME), best.tying_key($order::EXTREME))
            }

            #[inline(always)]
            fn combine(&self, left: Self::State, right: Self::State) -> Self::State {
                let (low, high) = if $order::EXTREME.largest { (left, right) } else { (right, left) };
                select((high.1 > low.1) | ((high.1 == low.1) & (high.0 > low.0)), right, left)
            }

            #[inline(always)]
            fn finish(&self, Pair(index, key): Self::State) -> (T, I) {
                (T::from_wide(T::Wide::from_key(key, $order::EXTREME)), I::from_wide(oriented(index, $order::EXTREME)))
            }

            #[inline(always)]
            fn identity(&self) -> Self::State {
                Pair(oriented(I::GREATEST.to_wide(), $order::EXTREME), weakest::<T>($order::EXTREME).tying_key($order::EXTREME))
            }
        }
    )*};
}

arg_extrema! {
    ArgMax by Max, "1";
    ArgMin by Min, "0";
    ArgMaximum by Maximum, "2";
    ArgMinimum by Minimum, "2";
}
