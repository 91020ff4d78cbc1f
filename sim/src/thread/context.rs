//! A thread's place in its launch, and ending the launch.

use std::panic::Location;

use crate::model::fault::Fault;
use crate::runtime::current;
use crate::{ErrorKind, Isa};

/// This thread's `[x, y, z]` in its block.
#[track_caller]
pub fn thread_idx() -> [u32; 3] {
    current::with(|machine| machine.launch.block.index_of(machine.running.rank as u32))
}

/// This block's `[x, y, z]` in the grid.
#[track_caller]
pub fn block_idx() -> [u32; 3] {
    current::with(|machine| machine.launch.grid.index_of(machine.block().rank))
}

/// The shape of a block, in threads.
#[track_caller]
pub fn block_dim() -> [u32; 3] {
    current::with(|machine| machine.launch.block.into())
}

/// The shape of the grid, in blocks.
#[track_caller]
pub fn grid_dim() -> [u32; 3] {
    current::with(|machine| machine.launch.grid.into())
}

/// The launch's instruction set.
#[track_caller]
pub fn isa() -> Isa {
    current::with(|machine| machine.launch.isa)
}

/// Ends the launch with [`ErrorKind::Trap`], as PTX `trap` does.
#[track_caller]
pub fn trap(reason: &'static str) -> ! {
    let location = Location::caller();
    let caller = current::with(|machine| machine.caller(location));
    current::fail(Fault::new(ErrorKind::Trap, reason).by(&caller, "traps"))
}
