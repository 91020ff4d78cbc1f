//! `+`, `-`, `*` and `/` on a row's values.

use super::Values;
use crate::memory::{Function, Input, Mapped, Zipped};
use crate::unroll::inlined;
use crate::value::{Number, array_of};
use core::ops::{Add, Div, Mul, Neg, Sub};

/// A function of two values, with the one on the right given.
#[derive(Clone, Copy)]
pub struct WithRight<F, T>(F, T);

impl<T: Copy, F: Function<(T, T)>> Function<T> for WithRight<F, T> {
    type Output = F::Output;

    #[inline(always)]
    fn apply<const N: usize>(&self, values: [T; N]) -> [F::Output; N] {
        self.0
            .apply(array_of(inlined!(|offset| (values[offset], self.1))))
    }
}

#[derive(Clone, Copy)]
pub struct Swapped<F>(F);

impl<T: Copy, F: Function<(T, T)>> Function<(T, T)> for Swapped<F> {
    type Output = F::Output;

    #[inline(always)]
    fn apply<const N: usize>(&self, pairs: [(T, T); N]) -> [F::Output; N] {
        self.0.apply(array_of(inlined!(|offset: usize| (
            pairs[offset].1,
            pairs[offset].0
        ))))
    }
}

macro_rules! operators {
    ($($Trait:ident $method:ident $Function:ident;)*) => {$(
        #[derive(Clone, Copy)]
        pub struct $Function;

        impl<T: Copy + $Trait<Output = T>> Function<(T, T)> for $Function {
            type Output = T;

            #[inline(always)]
            fn apply<const N: usize>(&self, pairs: [(T, T); N]) -> [T; N] {
                array_of(inlined!(|offset: usize| pairs[offset].0.$method(pairs[offset].1)))
            }
        }

        impl<'r, T: Copy + $Trait<Output = T>, A: Input<Item = T>, B: Input<Item = T>> $Trait<Values<'r, B>> for Values<'r, A> {
            type Output = Values<'r, Mapped<Zipped<A, B>, $Function>>;

            #[inline(always)]
            fn $method(self, other: Values<'r, B>) -> Self::Output {
                self.zip(other).apply($Function)
            }
        }

        impl<'r, T: Number + $Trait<Output = T>, S: Input<Item = T>> $Trait<T> for Values<'r, S> {
            type Output = Values<'r, Mapped<S, WithRight<$Function, T>>>;

            #[inline(always)]
            fn $method(self, number: T) -> Self::Output {
                self.apply(WithRight($Function, number))
            }
        }

        operators!(@number_first $Trait $method $Function f32);
        operators!(@number_first $Trait $method $Function f64);
    )*};
    (@number_first $Trait:ident $method:ident $Function:ident $float:ty) => {
        impl<'r, S: Input<Item = $float>> $Trait<Values<'r, S>> for $float {
            type Output = Values<'r, Mapped<S, WithRight<Swapped<$Function>, $float>>>;

            #[inline(always)]
            fn $method(self, values: Values<'r, S>) -> Self::Output {
                values.apply(WithRight(Swapped($Function), self))
            }
        }
    };
}

operators! {
    Add add Plus;
    Sub sub Minus;
    Mul mul Times;
    Div div Over;
}

#[derive(Clone, Copy)]
pub struct Negated;

impl<T: Copy + Neg<Output = T>> Function<T> for Negated {
    type Output = T;

    #[inline(always)]
    fn apply<const N: usize>(&self, values: [T; N]) -> [T; N] {
        array_of(inlined!(|offset: usize| -values[offset]))
    }
}

impl<'r, T: Copy + Neg<Output = T>, S: Input<Item = T>> Neg for Values<'r, S> {
    type Output = Values<'r, Mapped<S, Negated>>;

    #[inline(always)]
    fn neg(self) -> Self::Output {
        self.apply(Negated)
    }
}
