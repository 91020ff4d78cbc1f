//! What a simulated thread can do.
//!
//! Every function acts on the thread that calls it, and panics outside a launch. A call that
//! breaks a rule does not return: the launch ends with the [`ErrorKind`](crate::ErrorKind) that
//! the function's description gives.

mod barrier;
mod collective;
mod context;
mod global;
mod shared;
mod warp;

pub use barrier::barrier;
pub use collective::{Collective, enter};
pub use context::{block_dim, block_idx, grid_dim, isa, thread_idx, trap};
pub use global::{atomic_inc, atomic_load, atomic_swap, fence, read_global, write_global};
pub use shared::{dynamic_shared, merge, read, read_leftover, shared, static_shared_bytes, write};
pub use warp::{Redux, ballot, redux, shuffle, sync_warp};
