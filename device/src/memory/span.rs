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
    /// Whether it has any follows from the layout's type, so the test folds away.
    pub runs: Option<Runs>,
}

/// After every `length` values, the next run starts `stride` after the last did.
#[derive(Clone, Copy)]
pub struct Runs {
    pub length: u32,
    pub stride: u64,
    /// One over the length, rounded down, with 32 bits after the point.
    reciprocal: u32,
}

impl Runs {
    #[inline(always)]
    pub fn new(length: u32, stride: u64) -> Self {
        Self {
            length,
            stride,
            reciprocal: u32::MAX / length.max(1),
        }
    }

    /// How far the value of this `number`, which is below 2^32 if it exists, is from the first.
    #[inline(always)]
    pub fn offset(self, number: u64, step: u64) -> u64 {
        let estimate = ((u64::from(number as u32) * u64::from(self.reciprocal)) >> 32) as u32;
        let run = estimate + u32::from(number as u32 - estimate * self.length >= self.length);
        let within = number as u32 - run * self.length;
        (u64::from(run).wrapping_mul(self.stride))
            .wrapping_add(u64::from(within).wrapping_mul(step))
    }
}

impl Span {
    #[inline(always)]
    pub fn whole(source: impl Source) -> Self {
        Self {
            row: 0,
            start: 0,
            length: source.length(),
            step: 1,
            runs: None,
        }
    }

    /// How far a column's value is from the first.
    #[inline(always)]
    pub fn offset(self, column: u64) -> u64 {
        match self.runs {
            Some(runs) => runs.offset(column, self.step),
            None => column.wrapping_mul(self.step),
        }
    }

    /// Of the value that is `offset` after `column`.
    #[inline(always)]
    pub fn position(self, column: u64, offset: usize) -> Position {
        let column = column + offset as u64;
        Position {
            index: self.start.wrapping_add(self.offset(column)),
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
    /// The span's column that is this source's first.
    skipped: u64,
}

impl<S> Within<S> {
    /// # Safety
    /// The span must lie within the source.
    #[inline(always)]
    pub unsafe fn new(source: S, span: Span) -> Self {
        Self {
            source,
            span,
            skipped: 0,
        }
    }

    /// The columns from `start` to `end`.
    ///
    /// # Safety
    /// They must exist, and the span must be contiguous.
    #[inline(always)]
    pub unsafe fn part(mut self, start: u64, end: u64) -> Self {
        (self.skipped, self.span.length) = (start, end - start);
        self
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
        let start = hw::unhoisted_index(self.span.start + self.skipped);
        self.source.start().within(Span { start, ..self.span })
    }

    #[inline(always)]
    fn items<const N: usize>(&self, raw: [Raw<S>; N], _: Span, column: u64) -> [S::Item; N] {
        self.source.items(raw, self.span, self.skipped + column)
    }
}
