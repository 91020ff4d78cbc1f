//! The primitives on a CPU: calls into the simulator, or panics without the feature `sim`.

#[cfg(not(feature = "sim"))]
mod absent;
#[cfg(feature = "sim")]
mod checked;
mod cluster;
mod convert;
mod float;
mod memory;
mod shared;

#[cfg(feature = "sim")]
pub use checked::*;
pub use cluster::*;
pub use float::*;
pub(crate) use memory::scratch_symbol;
pub use memory::{Shared, atomic_add, atomic_swap, dynamic_shared};
pub use shared::*;

use crate::hw::{IntegerOp, WARP_SIZE};
#[cfg(not(feature = "sim"))]
use absent as model;
#[cfg(feature = "sim")]
use cuda_reduce_sim::thread as model;

pub use model::{ballot, barrier, block_dim, block_idx, grid_dim, sync_warp, thread_idx, trap};

pub use core::convert::{identity as unhoisted, identity as opaque, identity as opaque_pointer};

#[track_caller]
pub fn trap_if(condition: bool, reason: &'static str) {
    if condition {
        trap(reason)
    }
}

/// The simulator has one order for all of global memory.
pub fn fence() {}

pub fn prefetch(_address: usize, _enabled: bool) {}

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

pub fn named_barrier(id: u32, first_thread: u32, threads: u32, enabled: bool) {
    if enabled {
        model::named_barrier(id, first_thread..first_thread + threads);
    }
}

/// Unless the lane `exists` a GPU may give anything, so this gives what no algorithm could use.
fn shuffle_if(mask: u32, value: u32, source: u32, exists: bool) -> u32 {
    if exists {
        model::shuffle(mask, value, source)
    } else {
        model::shuffle(mask, value, lane()) ^ 0x5a5a_5a5a
    }
}

pub fn shuffle_down(mask: u32, value: u32, distance: u32, exists: bool) -> u32 {
    shuffle_if(mask, value, lane() + distance, exists)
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

pub fn shuffle_from(mask: u32, value: u32, position: u32, width: u32, exists: bool) -> u32 {
    shuffle_if(
        mask,
        value,
        lane() / width * width + position % width,
        exists,
    )
}

/// Each launch of the simulator chooses for itself.
pub const HAS_REDUX: Option<bool> = None;

#[cfg(not(feature = "sim"))]
pub use absent::has_redux;
#[cfg(not(feature = "sim"))]
use core::convert::identity as modelled;

#[cfg(feature = "sim")]
pub fn has_redux() -> bool {
    model::isa() != cuda_reduce_sim::Isa::Sm70
}

pub fn redux(mask: u32, value: u32, op: IntegerOp) -> u32 {
    model::redux(mask, value, modelled(op))
}

#[cfg(feature = "sim")]
fn modelled(op: IntegerOp) -> model::Redux {
    match op {
        IntegerOp::Add => model::Redux::Add,
        IntegerOp::MinSigned => model::Redux::MinSigned,
        IntegerOp::MaxSigned => model::Redux::MaxSigned,
        IntegerOp::MinUnsigned => model::Redux::MinUnsigned,
        IntegerOp::MaxUnsigned => model::Redux::MaxUnsigned,
        IntegerOp::And => model::Redux::And,
        IntegerOp::Or => model::Redux::Or,
        IntegerOp::Xor => model::Redux::Xor,
    }
}
