//! A row's worth of values, as a lazy expression.

use crate::memory::{Function, Indexed, Input, Loaded, Mapped, Zipped};
use crate::unroll::inlined;
use crate::value::{Convert, Index};
use core::marker::PhantomData;

/// Ties values to the one row that they were loaded for.
pub(super) type Brand<'r> = PhantomData<fn(&'r ()) -> &'r ()>;

/// A value for each column of a row, from [`Row::load`](crate::Row::load).
///
/// Like an iterator's adapters, its methods and its operators `+`, `-`, `*` and `/` compute nothing. Each
/// reduction or store works out the whole expression again, so a closure may run several times for a
/// column, and must not call a collective. The other operand is another `Values`, or one number.
///
/// ```
/// # use cuda_reduce::{Matrix, RowMajor, Rows, for_each_row, sim::run_block};
/// let (values, plan) = ([1.0_f32, 2.0, 3.0], RowMajor::new(1, 3).plan::<f32>());
/// run_block(32, |_| for_each_row(plan, |row| {
///     let x = row.load(Matrix::new(&values[..], plan.rows()));
///     assert_eq!(row.sum(x * x / 2.0 - (1.0 - x)), 10.0);
///     let earlier = x.indexed::<u32>().map(|(x, column)| if column < 2 { x } else { 0.0 });
///     assert_eq!(row.sum(earlier.zip(-x).map(|(a, b)| a * b)), -5.0);
/// }))
/// .unwrap();
/// ```
#[derive(Clone, Copy)]
#[must_use = "only a reduction or a store computes anything"]
pub struct Values<'r, S: Input> {
    pub(super) source: S,
    pub(super) held: Loaded<S>,
    pub(super) brand: Brand<'r>,
}

impl<'r, S: Input> Values<'r, S> {
    #[inline(always)]
    fn adapt<A: Input<Cursor = S::Cursor>>(self, adapt: impl FnOnce(S) -> A) -> Values<'r, A> {
        Values {
            source: adapt(self.source),
            held: self.held,
            brand: self.brand,
        }
    }

    #[inline(always)]
    pub(super) fn apply<F: Function<S::Item>>(self, function: F) -> Values<'r, Mapped<S, F>> {
        self.adapt(inlined!(|source| Mapped(source, function)))
    }

    /// Applies a function to each value.
    #[inline(always)]
    pub fn map<U: Copy, F: Fn(S::Item) -> U + Copy>(self, function: F) -> Values<'r, Mapped<S, F>> {
        self.apply(function)
    }

    /// Pairs the values of each column.
    #[inline(always)]
    pub fn zip<B: Input>(self, other: Values<'r, B>) -> Values<'r, Zipped<S, B>> {
        Values {
            source: Zipped(self.source, other.source),
            held: (self.held, other.held),
            brand: self.brand,
        }
    }

    /// Pairs each value with its column, for masks, one-hot terms and the arg-reductions. A reduction or
    /// a store traps if the row is too long for `I`.
    #[inline(always)]
    pub fn indexed<I: Index>(self) -> Values<'r, Indexed<S, I>> {
        self.adapt(Input::indexed)
    }

    /// Converts each value to `f32`, exactly.
    ///
    /// ```
    /// # use cuda_reduce::{RowMajor, Rows, for_each_row, sim::run_block};
    /// run_block(32, |_| for_each_row(RowMajor::new(1, 2).plan::<i8>(), |row| {
    ///     let scaled = row.load(&[100_i8, 1][..]).widen() * 2.5;
    ///     assert_eq!((row.sum(scaled), row.sum(scaled.narrow::<i8>().widen())), (252.5, 129.0));
    /// }))
    /// .unwrap();
    /// ```
    #[inline(always)]
    pub fn widen(self) -> Values<'r, Mapped<S, Widen>>
    where
        S::Item: Convert,
    {
        self.apply(Widen)
    }
}

impl<'r, S: Input<Item = f32>> Values<'r, S> {
    /// Rounds each value to `T`, as [`Convert::narrow`] does. [`Values::widen`] has an example.
    #[inline(always)]
    pub fn narrow<T: Convert>(self) -> Values<'r, Mapped<S, Narrow<T>>> {
        self.apply(Narrow(PhantomData))
    }
}

/// The hardware converts two values at a time, which a closure could not.
#[derive(Clone, Copy)]
pub struct Widen;

impl<T: Convert> Function<T> for Widen {
    type Output = f32;

    #[inline(always)]
    fn apply<const N: usize>(&self, values: [T; N]) -> [f32; N] {
        T::widen_all(values)
    }
}

#[derive(Clone, Copy)]
pub struct Narrow<T>(PhantomData<T>);

impl<T: Convert> Function<f32> for Narrow<T> {
    type Output = T;

    #[inline(always)]
    fn apply<const N: usize>(&self, values: [f32; N]) -> [T; N] {
        T::narrow_all(values)
    }
}
