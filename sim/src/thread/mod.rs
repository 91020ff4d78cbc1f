//! What a simulated thread can do.
//!
//! Every function acts on the thread that calls it, and panics outside a launch. A call that
//! breaks a rule does not return: the launch ends with the [`ErrorKind`](crate::ErrorKind) that
//! the function's description gives.

mod barrier;
mod cluster;
mod collective;
mod context;
mod global;
mod shared;
mod warp;

pub use barrier::{barrier, named_barrier};
pub use cluster::{
    Arrival, cluster_arrive, cluster_grid_dim, cluster_idx, cluster_rank, cluster_size,
    cluster_wait, write_to_block,
};
pub use collective::{Collective, enter, enter_with, with_common_operator};
pub use context::{block_dim, block_idx, block_serial, grid_dim, isa, report, thread_idx, trap};
pub use global::{atomic_add, atomic_swap};
pub use shared::{
    dynamic_shared, merge, read, read_uninit, shared, shared_instance, static_shared_bytes, write,
};
pub use warp::{Redux, ballot, redux, shuffle, sync_warp};
