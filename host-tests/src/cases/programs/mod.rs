//! Seeded random row programs, shapes, strides and alignments, compared bit for bit.

mod column_sums;
mod geometry;
mod invariant;
mod operand;
mod scratch;
mod steps;
mod trial;

use crate::case::Table;

pub fn add(table: &mut Table) {
    steps::add(table);
    column_sums::add(table);
    scratch::add(table);
    invariant::add(table);
}
