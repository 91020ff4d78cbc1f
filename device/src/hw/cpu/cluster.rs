//! Clusters, as the simulator models them.

// The stand-ins of a build without the simulator are safe functions.
#![cfg_attr(not(feature = "sim"), allow(unused_unsafe))]

use super::{Shared, model};
use crate::hw::Piece;
use bytemuck::bytes_of;

#[cfg(not(feature = "sim"))]
pub use model::has_clusters;
pub use model::{cluster_grid_dim, cluster_idx, cluster_rank, cluster_size, cluster_wait};

#[cfg(feature = "sim")]
pub fn has_clusters() -> bool {
    model::isa() >= cuda_reduce_sim::Isa::Sm90
}

pub fn cluster_arrive() {
    model::cluster_arrive(model::Arrival::Release);
}

pub fn cluster_arrive_after_reads(enabled: bool) {
    if enabled {
        model::cluster_arrive(model::Arrival::AfterReads);
    }
}

/// # Safety
/// If `enabled`, the piece must lie in shared memory.
pub unsafe fn store_to_block<const BYTES: usize>(
    block: u32,
    address: Shared,
    piece: Piece,
    enabled: bool,
) {
    if enabled {
        // SAFETY: the caller vouches for the address.
        unsafe { model::write_to_block(block, address.to_pointer(), &bytes_of(&piece)[..BYTES]) };
    }
}
