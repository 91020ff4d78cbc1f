//! Runs a kernel's threads as coroutines against the [model](crate::model).

pub mod current;
pub mod executor;
mod panics;
pub mod stacks;
