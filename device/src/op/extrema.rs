//! Minima and maxima. For all of them -0 is below +0, and infinities are ordinary values.

use super::{Operator, Scope, state_of, wide_state};
use crate::hw::{self, IntegerOp};
use crate::value::{Arithmetic, Extreme, Integer, Magnitude, Number, Ordered, Pair, Real};

/// The value that loses to all others.
#[inline(always)]
pub(super) fn weakest<T: Real>(extreme: Extreme) -> T::Wide {
    match T::Wide::NAN {
        Some(nan) if !extreme.nan_wins => nan,
        _ if extreme.largest => T::LEAST.to_wide(),
        _ => T::GREATEST.to_wide(),
    }
}

macro_rules! extrema {
    ($($(#[$doc:meta])* $name:ident: largest $largest:literal, nan_wins $nan_wins:literal, $expected:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// ```
        #[doc = concat!("# use cuda_reduce::{", stringify!($name), ", block_reduce, sim::run_block};")]
        /// let values = [1.0, f32::NAN, 3.0];
        #[doc = concat!("let results = run_block(3, |t| block_reduce(values[t as usize], ", stringify!($name), ")).unwrap();")]
        #[doc = concat!("assert!(results[0]", $expected, ");")]
        /// ```
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name;

        impl $name {
            pub(super) const EXTREME: Extreme = Extreme { largest: $largest, nan_wins: $nan_wins };
        }

        impl<T: Real> Operator<T> for $name {
            wide_state!(T);
            const INTEGER_OP: Option<IntegerOp> = match T::Wide::NAN {
                Some(_) => None,
                None => Some(Self::EXTREME.integer_op(<T::Wide as Ordered>::Key::SIGNED)),
            };
            const USES_REDUX: bool = true;

            #[inline(always)]
            fn combine(&self, left: T::Wide, right: T::Wide) -> T::Wide {
                left.pick(right, Self::EXTREME)
            }

            #[inline(always)]
            fn identity(&self) -> T::Wide {
                weakest::<T>(Self::EXTREME)
            }

            /// `redux.sync` takes floats as integer keys.
            #[inline(always)]
            fn reduce_across<S: Scope>(&self, scope: S, state: T::Wide) -> T::Wide {
                if const { T::Wide::NAN.is_some() && matches!(hw::HAS_REDUX, None | Some(true)) } && scope.has_redux() {
                    let key = scope.reduce::<<T::Wide as Ordered>::Key, _>(self, state.key(Self::EXTREME));
                    T::Wide::from_key(key, Self::EXTREME)
                } else {
                    scope.reduce::<T, _>(self, state)
                }
            }
        }
    )*};
}

extrema! {
    /// The largest value, skipping NaN as `f32::max` does.
    ///
    /// It is NaN only if all values are. The identity is NaN, or an integer's `MIN`.
    Max: largest true, nan_wins false, " == 3.0";
    /// The smallest value, skipping NaN as `f32::min` does.
    ///
    /// It is NaN only if all values are. The identity is NaN, or an integer's `MAX`.
    Min: largest false, nan_wins false, " == 1.0";
    /// The largest value, or NaN if any is. The identity is -inf, or an integer's `MIN`.
    Maximum: largest true, nan_wins true, ".is_nan()";
    /// The smallest value, or NaN if any is. The identity is +inf, or an integer's `MAX`.
    Minimum: largest false, nan_wins true, ".is_nan()";
}

/// The pair of [`Min`] and [`Max`], for the barriers of one.
///
/// ```
/// # use cuda_reduce::{MinMax, block_reduce, sim::run_block};
/// assert_eq!(run_block(50, |t| block_reduce(t as i32 - 7, MinMax)).unwrap()[0], (-7, 42));
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct MinMax;

impl<T: Real> Operator<T> for MinMax {
    state_of!((Min, Max), (T, T), |self| (Min, Max));
    type Output = (T, T);

    #[inline(always)]
    fn lift(&self, value: T) -> Self::State {
        Pair(value.to_wide(), value.to_wide())
    }

    #[inline(always)]
    fn finish(&self, state: Self::State) -> (T, T) {
        Operator::<(T, T)>::finish(&(Min, Max), state)
    }
}

/// [`Max`] of the absolute values. For signed integers the result is unsigned, so `MIN` has one.
///
/// ```
/// # use cuda_reduce::{AbsMax, block_reduce, sim::run_block};
/// assert_eq!(run_block(129, |t| block_reduce(0_i8.wrapping_sub(t as i8), AbsMax)).unwrap()[0], 128_u8);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct AbsMax;

impl<T: Number + Magnitude> Operator<T> for AbsMax {
    state_of!(Max, T::Unsigned, |self| Max);
    type Output = T::Unsigned;

    #[inline(always)]
    fn lift(&self, value: T) -> Self::State {
        value.magnitude().to_wide()
    }

    #[inline(always)]
    fn finish(&self, state: Self::State) -> T::Unsigned {
        T::Unsigned::from_wide(state.settled())
    }
}
