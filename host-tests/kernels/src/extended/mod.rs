//! What is built on the plain reductions and scans, in few kernels, since their states are wide.

pub mod exact;
pub mod items;
pub mod partials;
pub mod segments;
