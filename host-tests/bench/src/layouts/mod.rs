//! Rows in any layout: some chosen cases of the suite `rows`, and the random ones of `cliffs`.

mod case;
mod check;
pub mod cliffs;
mod launch;
mod layout;
mod ragged;
pub mod rows;
mod runner;
