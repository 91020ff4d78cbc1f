//! The table of cases: a module for each PTX module.

mod collectives;
pub mod examples;
mod harness;
mod hazards;
mod plan;

use crate::case::{Case, Table};

pub fn all() -> Vec<Case> {
    let mut table = Table::default();
    harness::add(&mut table);
    collectives::add(&mut table);
    hazards::add(&mut table);
    examples::add(&mut table);
    table.0
}
