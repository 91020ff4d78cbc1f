//! The table of cases: a module for each PTX module.

mod accuracy;
mod arrays;
mod clusters;
mod collectives;
mod composites;
mod conversions;
pub mod examples;
mod extended;
mod floats;
mod fused;
mod grid;
mod groups;
mod harness;
mod hazards;
mod known_traps;
mod operators;
mod paths;
mod places;
mod plan;
mod programs;
mod rows;
mod scans;
mod sequences;
mod snippets;
mod staging;
mod stress;

use crate::case::{Case, Table};

pub fn all() -> Vec<Case> {
    let mut table = Table::default();
    harness::add(&mut table);
    collectives::add(&mut table);
    floats::add(&mut table);
    conversions::add(&mut table);
    operators::add(&mut table);
    paths::add(&mut table);
    composites::add(&mut table);
    scans::add(&mut table);
    extended::add(&mut table);
    arrays::add(&mut table);
    groups::add(&mut table);
    clusters::add(&mut table);
    places::add(&mut table);
    accuracy::add(&mut table);
    stress::add(&mut table);
    hazards::add(&mut table);
    known_traps::add(&mut table);
    rows::add(&mut table);
    programs::add(&mut table);
    grid::add(&mut table);
    fused::add(&mut table);
    examples::add(&mut table);
    snippets::add(&mut table);
    table.0
}
