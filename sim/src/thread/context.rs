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

/// A number that no other block has, in this launch or any other.
#[track_caller]
pub fn block_serial() -> u64 {
    current::with(|machine| machine.block().serial)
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
    end_launch(ErrorKind::Trap, reason, "traps")
}

/// Ends the launch for a misuse that a library has found, and that a GPU would not notice.
#[track_caller]
pub fn report(kind: ErrorKind, reason: &'static str) -> ! {
    end_launch(kind, reason, "is")
}

#[track_caller]
fn end_launch(kind: ErrorKind, reason: &str, action: &str) -> ! {
    let location = Location::caller();
    let caller = current::with(|machine| machine.caller(location));
    current::fail(Fault::new(kind, reason).by(&caller, action))
}
