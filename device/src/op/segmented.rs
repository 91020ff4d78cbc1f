//! An operator that starts again at each head.

use super::Operator;
use crate::value::{Flag, Pair, zeroed};

/// Of values with their head flags, reduces those from the last head on.
#[derive(Clone, Copy)]
pub struct Segmented<O>(pub O);

impl<T, O: Operator<T>> Operator<(T, bool)> for Segmented<O> {
    /// The flag says whether there was a head.
    type State = Pair<O::State, Flag>;
    type Output = O::Output;
    const HAS_IDENTITY: bool = O::HAS_IDENTITY;

    #[inline(always)]
    fn lift(&self, (value, is_head): (T, bool)) -> Self::State {
        Pair(self.0.lift(value), Flag(is_head.into()))
    }

    /// The operator never sees values of two segments.
    #[inline(always)]
    fn combine(&self, left: Self::State, right: Self::State) -> Self::State {
        let (Flag(left_head), Flag(right_head)) = (left.1, right.1);
        let state = if right_head != 0 {
            right.0
        } else {
            self.0.combine(left.0, right.0)
        };
        Pair(state, Flag(left_head | right_head))
    }

    #[inline(always)]
    fn finish(&self, state: Self::State) -> O::Output {
        self.0.finish(state.0)
    }

    /// An exclusive scan starts with it even if there is none. It then passes for a head, which keeps it
    /// from the operator.
    #[inline(always)]
    fn identity(&self) -> Self::State {
        if O::HAS_IDENTITY {
            Pair(self.0.identity(), Flag(0))
        } else {
            Pair(zeroed(), Flag(1))
        }
    }
}
