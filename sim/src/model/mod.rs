//! The state of the simulated GPU and its rules. Nothing here knows of coroutines.

pub mod barrier;
pub mod block;
pub mod caller;
pub mod cluster;
pub mod fault;
pub mod grid;
pub mod machine;
pub mod probe;
pub mod remote;
pub mod run_queue;
pub mod shadow;
pub mod shared;
pub mod warp;

pub const WARP_SIZE: usize = 32;

/// The lanes that `mask` names, lowest first.
pub fn lanes(mut mask: u32) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = mask.trailing_zeros() as usize;
        mask &= mask.checked_sub(1)?;
        Some(lane)
    })
}

/// The lanes of `warp` that exist in a block of `threads` threads.
pub fn existing_lanes(threads: usize, warp: usize) -> u32 {
    u32::MAX >> ((warp + 1) * WARP_SIZE).saturating_sub(threads)
}
