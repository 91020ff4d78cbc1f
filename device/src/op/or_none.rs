//! An identity for any operator.

use super::{Operator, Tuning};
use crate::hw;
use crate::value::{Pair, select, zeroed};

/// Makes an operator's result `None` when it has no input.
///
/// Arrays, rows and exclusive scans need an identity, and this gives one to any operator.
///
/// ```
/// # use cuda_reduce::{Max, OrNone, block_reduce_array, sim::run_block};
/// let nothing: [i32; 0] = [];
/// // SAFETY: no element is read.
/// let peaks = run_block(8, |_| unsafe { block_reduce_array(nothing.as_ptr(), 0, OrNone(Max)) });
/// assert_eq!(peaks.unwrap()[0], None);
/// ```
///
/// Without either, the call does not compile:
///
/// ```compile_fail,E0080
/// # use cuda_reduce::{block_exclusive_scan, sim::run_block};
/// run_block(8, |t| block_exclusive_scan(t, |a: u32, b: u32| a + b));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct OrNone<O>(pub O);

impl<T, O: Operator<T>> Operator<T> for OrNone<O> {
    /// The inner state, and 1 if it stands for any values.
    type State = Pair<O::State, u32>;
    type Output = Option<O::Output>;
    const COMMUTATIVE: bool = O::COMMUTATIVE;
    const HAS_IDENTITY: bool = true;
    const TUNING: Tuning = if O::HAS_IDENTITY {
        O::TUNING.without_atomic()
    } else {
        Tuning::GENERAL
    };

    #[inline(always)]
    fn lift(&self, value: T) -> Self::State {
        Pair(self.0.lift(value), 1)
    }

    #[inline(always)]
    fn lift_all<const N: usize>(&self, values: [T; N]) -> Self::State
    where
        T: Copy,
    {
        Pair(self.0.lift_all(values), 1)
    }

    #[inline(always)]
    fn combine(&self, left: Self::State, right: Self::State) -> Self::State {
        let state = if O::HAS_IDENTITY || left.1 & right.1 != 0 {
            self.0.combine(left.0, right.0)
        } else {
            select(left.1 != 0, left.0, right.0)
        };
        Pair(state, left.1 | right.1)
    }

    #[inline(always)]
    fn finish(&self, Pair(state, present): Self::State) -> Self::Output {
        if present != 0 {
            Some(self.0.finish(state))
        } else {
            None
        }
    }

    #[inline(always)]
    fn identity(&self) -> Self::State {
        Pair(
            if O::HAS_IDENTITY {
                self.0.identity()
            } else {
                zeroed()
            },
            0,
        )
    }

    #[inline(always)]
    fn redux(&self, mask: u32, Pair(state, present): Self::State) -> Self::State {
        Pair(
            self.0.redux(mask, state),
            hw::any(mask, present != 0).into(),
        )
    }
}
