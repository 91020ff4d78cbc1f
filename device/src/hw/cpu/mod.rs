//! The primitives on a CPU: calls into the simulator, or panics without the feature `sim`.

#[cfg(not(feature = "sim"))]
mod absent;
mod float;
mod memory;
mod shared;

pub use float::*;
pub use memory::{Shared, atomic_increment, atomic_load, atomic_swap, dynamic_shared};

pub use shared::*;

use crate::hw::{Redux, WARP_SIZE};
#[cfg(not(feature = "sim"))]
use absent as model;
#[cfg(feature = "sim")]
use cuda_reduce_sim::thread as model;

pub use model::{
    ballot, barrier, block_dim, block_idx, enter, grid_dim, sync_warp, thread_idx, trap,
};

pub use core::convert::{identity as afresh, identity as opaque, identity as opaque_pointer};

#[track_caller]
pub fn trap_if(condition: bool, reason: &'static str) {
    if condition {
        trap(reason)
    }
}

pub fn block_size() -> u32 {
    block_dim().iter().product()
}

fn lane() -> u32 {
    let ([x, y, z], [width, height, _]) = (thread_idx(), block_dim());
    (x + width * (y + height * z)) % WARP_SIZE
}

pub fn any(mask: u32, predicate: bool) -> bool {
    ballot(mask, predicate) != 0
}

pub fn shuffle_xor(mask: u32, value: u32, flip: u32) -> u32 {
    model::shuffle(mask, value, lane() ^ flip)
}

/// Unless the lane `exists` a GPU may give anything, so this gives what no algorithm could use.
pub fn shuffle_down(mask: u32, value: u32, distance: u32, exists: bool) -> u32 {
    if exists {
        model::shuffle(mask, value, lane() + distance)
    } else {
        model::shuffle(mask, value, lane()) ^ 0x5a5a_5a5a
    }
}

pub fn shuffle_up(mask: u32, value: u32, distance: u32, width: u32) -> u32 {
    let lane = lane();
    model::shuffle(
        mask,
        value,
        if lane % width >= distance {
            lane - distance
        } else {
            lane
        },
    )
}

pub fn shuffle_from(mask: u32, value: u32, position: u32, width: u32) -> u32 {
    model::shuffle(mask, value, lane() / width * width + position % width)
}

#[cfg(not(feature = "sim"))]
pub use absent::has_redux;
#[cfg(not(feature = "sim"))]
use core::convert::identity as modelled;

#[cfg(feature = "sim")]
pub fn has_redux() -> bool {
    model::isa() != cuda_reduce_sim::Isa::Sm70
}

pub fn redux(mask: u32, value: u32, op: Redux) -> u32 {
    model::redux(mask, value, modelled(op))
}

#[cfg(feature = "sim")]
fn modelled(op: Redux) -> model::Redux {
    match op {
        Redux::Add => model::Redux::Add,
        Redux::MinSigned => model::Redux::MinSigned,
        Redux::MaxSigned => model::Redux::MaxSigned,
        Redux::MinUnsigned => model::Redux::MinUnsigned,
        Redux::MaxUnsigned => model::Redux::MaxUnsigned,
        Redux::And => model::Redux::And,
        Redux::Or => model::Redux::Or,
        Redux::Xor => model::Redux::Xor,
    }
}
