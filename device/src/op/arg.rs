//! The extreme value together with its index.

use super::extrema::weakest;
use super::{Atomic, Max, Maximum, Min, Minimum, Operator, Tuning};
use crate::number::{Extreme, Index, Integer, Number, Ordered, Real};
use crate::unroll::{inlined, pairwise, unroll};
use crate::value::{Pair, Value, from_words, select};

type Key<T> = <<T as Number>::Wide as Ordered>::Key;

/// `best`, and the lowest index that has that key among the lanes in `mask`.
#[inline(always)]
fn first_with<K: Integer, I: Index>(
    best: K,
    mask: u32,
    Pair(key, index): Pair<K, I::Wide>,
) -> Pair<K, I::Wide> {
    let candidate = if key == best {
        index
    } else {
        I::GREATEST.widen()
    };
    Pair(best, candidate.redux_extreme(mask, Extreme::SMALLEST))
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
            type State = Pair<Key<T>, I::Wide>;
            type Output = (T, I);
            const COMMUTATIVE: bool = true;
            const HAS_IDENTITY: bool = true;
            // Comparing pairs is slow enough that `redux` in every warp wins at any block size.
            const TUNING: Tuning = Tuning {
                redux: true,
                partials_up_to: 1024,
                atomic: match <Key<T>>::WORDS {
                    1 => Some(Atomic { op: $order::EXTREME.redux(<Key<T>>::SIGNED), words: 1 }),
                    _ => None,
                },
                tally_up_to: 256,
                ..Tuning::SYMMETRIC
            };

            #[inline(always)]
            fn lift(&self, (value, index): (T, I)) -> Self::State {
                Pair(value.widen().tying_key($order::EXTREME), index.widen())
            }

            /// Finding the value and then its first place takes half the instructions of comparing pairs.
            #[inline(always)]
            fn lift_indexed<const N: usize>(&self, pairs: [(T, I); N]) -> Self::State {
                let pick = inlined!(|left: T::Wide, right, _, _| left.pick(right, $order::EXTREME));
                let best = pairwise!(N, |item| pairs[item].0.widen(), pick);
                let mut first = pairs[N - 1].1.widen();
                unroll!(N - 1, |back| {
                    let (value, index) = pairs[N - 1 - (back + 1)];
                    first = select(value.widen().ties(best, $order::EXTREME), index.widen(), first);
                });
                Pair(best.tying_key($order::EXTREME), first)
            }

            #[inline(always)]
            fn combine(&self, left: Self::State, right: Self::State) -> Self::State {
                let beats = if $order::EXTREME.largest { right.0 > left.0 } else { right.0 < left.0 };
                select(beats | ((right.0 == left.0) & (right.1 < left.1)), right, left)
            }

            #[inline(always)]
            fn finish(&self, Pair(key, index): Self::State) -> (T, I) {
                (T::narrow(T::Wide::from_key(key, $order::EXTREME)), I::narrow(index))
            }

            #[inline(always)]
            fn identity(&self) -> Self::State {
                Pair(weakest::<T>($order::EXTREME).tying_key($order::EXTREME), I::GREATEST.widen())
            }

            #[inline(always)]
            fn redux(&self, mask: u32, state: Self::State) -> Self::State {
                first_with::<_, I>(state.0.redux_extreme(mask, $order::EXTREME), mask, state)
            }

            #[inline(always)]
            fn redux_given(&self, mask: u32, state: Self::State, best: u32) -> Self::State {
                first_with::<_, I>(from_words(inlined!(|_| best)), mask, state)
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
