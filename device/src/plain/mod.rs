//! The plain functions, which need no handle.

mod block;
mod warp;

pub use block::*;
pub use warp::*;
