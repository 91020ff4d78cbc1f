//! Sums and products.

use super::{Operator, state_of, wide_state};
use crate::hw::IntegerOp;
use crate::value::{Arithmetic, Number, Total};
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
    const INTEGER_OP: Option<IntegerOp> = addition::<T::Wide>();

    #[inline(always)]
    fn combine(&self, left: T::Wide, right: T::Wide) -> T::Wide {
        left.plus(right)
    }

    #[inline(always)]
    fn identity(&self) -> T::Wide {
        T::Wide::ZERO
    }

    #[inline(always)]
    fn accumulator(self) -> impl Operator<T::Wide, Output = T::Wide> {
        LongSum
    }
}

const fn addition<A: Arithmetic>() -> Option<IntegerOp> {
    if A::IS_INTEGER {
        Some(IntegerOp::Add)
    } else {
        None
    }
}

/// The sum, by way of the terms' [`Total`].
#[derive(Clone, Copy)]
pub(super) struct LongSum;

impl<A: Arithmetic> Operator<A> for LongSum {
    type State = A::Total;
    type Output = A;
    const COMMUTATIVE: bool = true;
    const HAS_IDENTITY: bool = true;
    const SYMMETRIC: bool = true;
    const INTEGER_OP: Option<IntegerOp> = addition::<A>();

    #[inline(always)]
    fn lift(&self, term: A) -> A::Total {
        Total::of(term)
    }

    #[inline(always)]
    fn combine(&self, left: A::Total, right: A::Total) -> A::Total {
        left.and(right)
    }

    #[inline(always)]
    fn finish(&self, total: A::Total) -> A {
        total.rounded()
    }

    #[inline(always)]
    fn identity(&self) -> A::Total {
        Total::of(A::ZERO)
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
