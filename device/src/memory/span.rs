//! A row within an input.

use super::{Cursor, Position, Raw, Source};
use crate::hw;

/// Where a row, or a whole array, lies in an input.
#[derive(Clone, Copy)]
pub struct Span {
    pub row: u64,
    pub start: u64,
    pub length: u64,
    /// The distance between neighbouring values.
    pub step: u64,
}

impl Span {
    #[inline(always)]
    pub fn whole(source: impl Source) -> Self {
        Self {
            row: 0,
            start: 0,
            length: source.length(),
            step: 1,
        }
    }

    /// Of the value that is `offset` after `column`.
    #[inline(always)]
    pub fn position(self, column: u64, offset: usize) -> Position {
        let column = column + offset as u64;
        Position {
            index: self.start.wrapping_add(column.wrapping_mul(self.step)),
            row: self.row,
            column,
        }
    }
}

/// One span of a source, as a source of its own.
#[derive(Clone, Copy)]
pub struct Within<S> {
    source: S,
    span: Span,
}

impl<S> Within<S> {
    /// # Safety
    /// The span must lie within the source.
    #[inline(always)]
    pub unsafe fn new(source: S, span: Span) -> Self {
        Self { source, span }
    }

    /// Otherwise no values.
    #[inline(always)]
    pub fn only_if(mut self, condition: bool) -> Self {
        self.span.length = if condition { self.span.length } else { 0 };
        self
    }
}

impl<S: Source> Source for Within<S> {
    type Item = S::Item;
    type Cursor = S::Cursor;
    const LONGEST_ROW: u64 = S::LONGEST_ROW;

    #[inline(always)]
    fn length(&self) -> u64 {
        self.span.length
    }

    #[inline(always)]
    fn start(&self) -> S::Cursor {
        // An address for each array would otherwise wait in registers from one pass to the next.
        self.source
            .start()
            .strided(hw::unhoisted_index(self.span.start), self.span.step)
    }

    #[inline(always)]
    fn items<const N: usize>(&self, raw: [Raw<S>; N], _: Span, column: u64) -> [S::Item; N] {
        self.source.items(raw, self.span, column)
    }
}
