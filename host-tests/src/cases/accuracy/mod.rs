//! Results that must be accurate whatever the magnitudes, the length and the launch.

mod extremes;
mod long;
mod nist;

use crate::case::Table;

pub fn add(table: &mut Table) {
    extremes::add(table);
    long::add(table);
    nist::add(table);
}
