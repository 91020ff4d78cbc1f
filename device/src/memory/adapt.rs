//! Inputs made from other inputs.

use super::{Position, Raw, Source};
use crate::value::Index;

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

/// The input that [`Input::map`](super::Input::map) makes.
#[derive(Clone, Copy, Debug)]
pub struct Mapped<S, F>(pub(super) S, pub(super) F);

impl<S: Source, U: Copy, F: Fn(S::Item) -> U + Copy> Source for Mapped<S, F> {
    loads_like!(S);
    type Item = U;
    const LONGEST_ROW: u64 = S::LONGEST_ROW;

    #[inline(always)]
    fn item(&self, raw: Raw<S>, at: Position) -> U {
        self.1(self.0.item(raw, at))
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
    fn item(&self, raw: Raw<S>, at: Position) -> (S::Item, I) {
        (self.0.item(raw, at), I::truncated(at.column))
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
    fn item(&self, raw: Raw<S>, at: Position) -> (S::Item, Position) {
        (self.0.item(raw, at), at)
    }
}

/// The input that [`Input::zip`](super::Input::zip) makes.
#[derive(Clone, Copy, Debug)]
pub struct Zipped<A, B>(pub(super) A, pub(super) B);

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
    fn item(&self, (a, b): Raw<Self>, at: Position) -> Self::Item {
        (self.0.item(a, at), self.1.item(b, at))
    }
}
