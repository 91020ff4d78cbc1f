//! Inputs made from other inputs.

use super::{Position, Raw, Source, Span};
use crate::unroll::inlined;
use crate::value::{Index, array_of};
use core::marker::PhantomData;

/// Inside an `impl Source`, loads just as the input in the first field does.
macro_rules! loads_like {
    ($S:ident) => {
        type Cursor = $S::Cursor;

        #[inline(always)]
        fn length(&self) -> u64 {
            self.0.length()
        }

        #[inline(always)]
        fn start(&self) -> $S::Cursor {
            self.0.start()
        }
    };
}

/// What is done to each value of a chunk. Users cannot name this trait, and pass closures.
pub trait Function<T>: Copy {
    type Output: Copy;

    fn apply<const N: usize>(&self, values: [T; N]) -> [Self::Output; N];
}

impl<T: Copy, U: Copy, F: Fn(T) -> U + Copy> Function<T> for F {
    type Output = U;

    #[inline(always)]
    fn apply<const N: usize>(&self, values: [T; N]) -> [U; N] {
        array_of(inlined!(|offset| self(values[offset])))
    }
}

/// The input that [`Input::map`](super::Input::map) makes.
#[derive(Clone, Copy, Debug)]
pub struct Mapped<S, F>(pub(crate) S, pub(crate) F);

impl<S: Source, F: Function<S::Item>> Source for Mapped<S, F> {
    loads_like!(S);
    type Item = F::Output;
    const LONGEST_ROW: u64 = S::LONGEST_ROW;

    #[inline(always)]
    fn items<const N: usize>(&self, raw: [Raw<S>; N], span: Span, column: u64) -> [F::Output; N] {
        self.1.apply(self.0.items(raw, span, column))
    }
}

/// The input that [`Input::indexed`](super::Input::indexed) makes.
#[derive(Clone, Copy, Debug)]
pub struct Indexed<S, I>(pub(super) S, pub(super) PhantomData<I>);

impl<S: Source, I: Index> Source for Indexed<S, I> {
    loads_like!(S);
    type Item = (S::Item, I);
    const LONGEST_ROW: u64 = S::LONGEST_ROW & I::LARGEST;

    #[inline(always)]
    fn items<const N: usize>(
        &self,
        raw: [Raw<Self>; N],
        span: Span,
        column: u64,
    ) -> [Self::Item; N] {
        let items = self.0.items(raw, span, column);
        array_of(inlined!(|offset: usize| (
            items[offset],
            I::truncated(column + offset as u64)
        )))
    }
}

/// The input that [`Input::with_position`](super::Input::with_position) makes.
#[derive(Clone, Copy, Debug)]
pub struct Positioned<S>(pub(super) S);

impl<S: Source> Source for Positioned<S> {
    loads_like!(S);
    type Item = (S::Item, Position);
    const LONGEST_ROW: u64 = S::LONGEST_ROW;

    #[inline(always)]
    fn items<const N: usize>(
        &self,
        raw: [Raw<Self>; N],
        span: Span,
        column: u64,
    ) -> [Self::Item; N] {
        let items = self.0.items(raw, span, column);
        array_of(inlined!(|offset: usize| (
            items[offset],
            span.position(column, offset)
        )))
    }
}

/// The input that [`Input::zip`](super::Input::zip) makes.
#[derive(Clone, Copy, Debug)]
pub struct Zipped<A, B>(pub(crate) A, pub(crate) B);

impl<A: Source, B: Source> Source for Zipped<A, B> {
    type Item = (A::Item, B::Item);
    type Cursor = (A::Cursor, B::Cursor);
    const LONGEST_ROW: u64 = A::LONGEST_ROW & B::LONGEST_ROW;

    #[inline(always)]
    fn length(&self) -> u64 {
        self.0.length()
    }

    #[inline(always)]
    fn start(&self) -> Self::Cursor {
        (self.0.start(), self.1.start())
    }

    #[inline(always)]
    fn items<const N: usize>(
        &self,
        raw: [Raw<Self>; N],
        span: Span,
        column: u64,
    ) -> [Self::Item; N] {
        let a = array_of::<_, N>(inlined!(|offset: usize| raw[offset].0));
        let b = array_of::<_, N>(inlined!(|offset: usize| raw[offset].1));
        let (a, b) = (self.0.items(a, span, column), self.1.items(b, span, column));
        array_of(inlined!(|offset| (a[offset], b[offset])))
    }
}
