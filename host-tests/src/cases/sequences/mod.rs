//! What the row and grid cases share. A whole array is treated as a single row.

mod expectations;
pub mod huge;
pub mod known;
mod layout;
mod problem;
mod subject;
pub mod sweeps;

pub use expectations::Reference;
pub use layout::{Layout, Order};
pub use problem::{JobKernel, Problem, Reducer, bare_job};
pub use subject::{Subject, arbitrary_shapes};
