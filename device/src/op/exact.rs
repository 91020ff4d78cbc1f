//! A sum that is rounded only once.

use super::Operator;
use crate::unroll::inlined;
use crate::value::{Bins, Number, PackedBins};

/// The correctly rounded sum of `f32`, `f16` or `bf16` values: their exact sum, rounded once to their own
/// type. So its bits are the same for any order, launch, chip or compiler.
///
/// It takes up to 2^52 values, and overflows only if the result does. NaN, or infinities of both signs,
/// give NaN. A sum of nothing but -0 is -0, and any other zero is +0. It adds in `f64`, and so is much
/// slower than [`Sum`](crate::Sum) on cards where that is slow.
///
/// Pass it to any reduction or scan, which says who calls and who gets the result.
///
/// ```
/// # use cuda_reduce::{ExactSum, block_reduce, sim::run_block};
/// let values = [f32::MAX, f32::MAX, 1e-40, -f32::MAX, -f32::MAX];
/// assert_eq!(run_block(5, |t| block_reduce(values[t as usize], ExactSum)).unwrap(), [1e-40; 5]);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct ExactSum;

impl<T: Number<Wide = f32>> Operator<T> for ExactSum {
    type State = PackedBins;
    type Output = T;
    const COMMUTATIVE: bool = true;
    const HAS_IDENTITY: bool = true;

    #[inline(always)]
    fn lift(&self, value: T) -> PackedBins {
        self.lift_all([value])
    }

    #[inline(always)]
    fn lift_all<const N: usize>(&self, values: [T; N]) -> PackedBins {
        Bins::of::<N>(inlined!(|index: usize| values[index].to_wide())).pack()
    }

    #[inline(always)]
    fn combine(&self, left: PackedBins, right: PackedBins) -> PackedBins {
        Bins::unpack(left).and(Bins::unpack(right)).pack()
    }

    #[inline(always)]
    fn finish(&self, state: PackedBins) -> T {
        Bins::unpack(state).rounded()
    }

    #[inline(always)]
    fn identity(&self) -> PackedBins {
        Bins::EMPTY.pack()
    }
}
