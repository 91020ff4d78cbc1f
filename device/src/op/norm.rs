//! The Euclidean length.

use super::Operator;
use crate::unroll::{inlined, pairwise};
use crate::value::{Extreme, Float, Number, Pair, Total};
use core::marker::PhantomData;

/// The square root of the sum of squares. It overflows or underflows only if the result does.
/// `f16` and `bf16` give results in `f32`.
///
/// ```
/// # use cuda_reduce::{Norm, block_reduce, sim::run_block};
/// let unit = 2.0_f32.powi(100);
/// assert_eq!(run_block(2, |t| block_reduce((3 + t) as f32 * unit, Norm)).unwrap()[0], 5.0 * unit);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Norm;

#[inline(always)]
fn square_in<F: Float>(unit: F, value: F) -> F {
    let scaled = value.times(unit.inverse_binade());
    scaled.times(scaled)
}

#[inline(always)]
fn add<F: Float, S: Total<F>>(left: Pair<F, S>, right: Pair<F, S>) -> Pair<F, S> {
    let unit = left.0.pick(right.0, Extreme::LARGEST);
    let rescaled =
        inlined!(|Pair(own_unit, sum): Pair<F, S>| sum.scaled(square_in(unit, own_unit)));
    Pair(unit, rescaled(left).and(rescaled(right)))
}

impl<F: Float, T: Number<Wide = F>> Operator<T> for Norm {
    /// A power of two near the largest magnitude, and the sum of squares in that unit.
    type State = Pair<F, F>;
    type Output = F;
    const COMMUTATIVE: bool = true;
    const HAS_IDENTITY: bool = true;
    const SYMMETRIC: bool = true;

    #[inline(always)]
    fn lift(&self, value: T) -> Pair<F, F> {
        self.lift_all([value])
    }

    #[inline(always)]
    fn lift_all<const N: usize>(&self, values: [T; N]) -> Pair<F, F> {
        let larger = inlined!(|a: F, b, _, _| a.pick(b, Extreme::LARGEST));
        let unit = pairwise!(N, |index| values[index].to_wide().magnitude(), larger).binade();
        let plus = inlined!(|a: F, b, _, _| a.plus(b));
        Pair(
            unit,
            pairwise!(N, |index| square_in(unit, values[index].to_wide()), plus),
        )
    }

    #[inline(always)]
    fn combine(&self, left: Pair<F, F>, right: Pair<F, F>) -> Pair<F, F> {
        add(left, right)
    }

    #[inline(always)]
    fn finish(&self, Pair(unit, sum): Pair<F, F>) -> F {
        sum.sqrt().times(unit).settled()
    }

    #[inline(always)]
    fn identity(&self) -> Pair<F, F> {
        Pair(F::ZERO.binade(), F::ZERO)
    }

    #[inline(always)]
    fn accumulator(self) -> impl Operator<Pair<F, F>, Output = Pair<F, F>> {
        Accumulator(PhantomData)
    }
}

#[derive(Clone, Copy)]
struct Accumulator<F>(PhantomData<F>);

impl<F: Float> Operator<Pair<F, F>> for Accumulator<F> {
    type State = Pair<F, F::Total>;
    type Output = Pair<F, F>;

    #[inline(always)]
    fn lift(&self, Pair(unit, sum): Pair<F, F>) -> Self::State {
        Pair(unit, Total::of(sum))
    }

    #[inline(always)]
    fn combine(&self, left: Self::State, right: Self::State) -> Self::State {
        add(left, right)
    }

    #[inline(always)]
    fn finish(&self, Pair(unit, sum): Self::State) -> Pair<F, F> {
        Pair(unit, sum.rounded())
    }
}
