//! Arrays across lanes. At each level a lane keeps half of its elements and sends the other half,
//! so `N` elements cost about `N` shuffles, not `5 N`.

use super::LaneSet;
use crate::op::{Each, Operator, Scope};
use crate::unroll::{inlined, pairwise, power_of_two_for};
use crate::value::{Many, array_of, select};

/// With `P` being `N` rounded up to a power of two, gives each lane element `position % P` combined
/// over its run of `P` lanes. Those runs must be full, and the operator symmetric with an identity.
#[inline(always)]
pub fn scatter<T, O: Operator<T>, const N: usize>(
    lanes: LaneSet,
    op: &O,
    states: Many<O::State, N>,
) -> O::State {
    pairwise!(
        power_of_two_for(N),
        |index| if index < N {
            states.0[index]
        } else {
            op.identity()
        },
        inlined!(|low, high, _, flip| {
            let keeps_high = lanes.position & flip as u32 != 0;
            let received = lanes.value_across(flip as u32, select(keeps_high, low, high));
            op.combine(select(keeps_high, high, low), received)
        })
    )
}

#[inline(always)]
pub(super) fn fold<T: Copy, O: Operator<T, Output: Copy>, const N: usize>(
    lanes: LaneSet,
    op: &O,
    states: Many<O::State, N>,
) -> Many<O::State, N> {
    let spread = power_of_two_for(N) as u32;
    // Gathering the results costs as much again, which two elements do not repay.
    if N <= 2 || lanes.width < spread {
        return lanes.reduce::<[T; N], _>(&Each(*op), states);
    }
    if !lanes.full {
        return lanes.fold_compactly::<[T; N], _>(&Each(*op), states);
    }
    let own = lanes.butterfly(op, scatter(lanes, op, states), spread);
    Many(array_of(
        inlined!(|index| lanes.value_at(index as u32, own)),
    ))
}
