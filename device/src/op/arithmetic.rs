//! Sums and products.

use super::{Operator, Tuning, state_of, wide_state};
use crate::number::{Arithmetic, Number};
use core::marker::PhantomData;

/// The sum. Integers wrap. The identity is 0.
///
/// ```
/// # use cuda_reduce::{Sum, block_reduce, sim::run_block};
/// assert_eq!(run_block(100, |t| block_reduce(t, Sum)).unwrap()[0], 4950);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Sum;

impl<T: Number> Operator<T> for Sum {
    wide_state!(T);
    const TUNING: Tuning = T::Wide::SUM_TUNING;

    #[inline(always)]
    fn combine(&self, left: T::Wide, right: T::Wide) -> T::Wide {
        left.plus(right)
    }

    #[inline(always)]
    fn identity(&self) -> T::Wide {
        T::Wide::ZERO
    }

    #[inline(always)]
    fn redux(&self, mask: u32, state: T::Wide) -> T::Wide {
        state.redux_sum(mask)
    }

    #[inline(always)]
    fn uncombine(&self, both: T::Wide, right: T::Wide) -> Option<T::Wide> {
        both.exactly_minus(right)
    }
}

/// The product. Integers wrap. The identity is 1.
///
/// ```
/// # use cuda_reduce::{Product, sim::run_block, warp_reduce};
/// assert_eq!(run_block(5, |t| warp_reduce(t + 1, Product)).unwrap()[0], 120);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Product;

impl<T: Number> Operator<T> for Product {
    wide_state!(T);
    const TUNING: Tuning = if size_of::<T>() <= 4 {
        Tuning::CHEAP
    } else {
        Tuning::SYMMETRIC
    };

    #[inline(always)]
    fn combine(&self, left: T::Wide, right: T::Wide) -> T::Wide {
        left.times(right)
    }

    #[inline(always)]
    fn identity(&self) -> T::Wide {
        T::Wide::ONE
    }
}

/// The sum, in a wider type `A`.
///
/// ```
/// # use cuda_reduce::{SumAs, block_reduce, sim::run_block};
/// let totals = run_block(4, |_| block_reduce(1_i32 << 30, SumAs::<i64>::new()));
/// assert_eq!(totals.unwrap()[0], 1 << 32);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct SumAs<A>(PhantomData<A>);

impl<A> SumAs<A> {
    /// The operator.
    #[inline(always)]
    pub const fn new() -> Self {
        Self(PhantomData)
    }
}

impl<T: Number, A: Number + From<T>> Operator<T> for SumAs<A> {
    state_of!(Sum, A, |self| Sum);
    type Output = A;

    #[inline(always)]
    fn lift(&self, value: T) -> A::Wide {
        value.converted::<A>()
    }

    #[inline(always)]
    fn finish(&self, state: A::Wide) -> A {
        Operator::<A>::finish(&Sum, state)
    }
}
