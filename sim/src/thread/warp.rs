//! Warp instructions.

use crate::model::fault::Fault;
use crate::model::warp::{Instruction, Opcode, Operands};
use crate::runtime::current;
use crate::{ErrorKind, Isa};

/// The operation of a [`redux`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Redux {
    /// The wrapping sum.
    Add,
    /// The least value, read as `i32`.
    MinSigned,
    /// The greatest value, read as `i32`.
    MaxSigned,
    /// The least value, read as `u32`.
    MinUnsigned,
    /// The greatest value, read as `u32`.
    MaxUnsigned,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
}

impl Redux {
    pub(crate) fn combine(self, a: u32, b: u32) -> u32 {
        match self {
            Self::Add => a.wrapping_add(b),
            Self::MinSigned => a.cast_signed().min(b.cast_signed()).cast_unsigned(),
            Self::MaxSigned => a.cast_signed().max(b.cast_signed()).cast_unsigned(),
            Self::MinUnsigned => a.min(b),
            Self::MaxUnsigned => a.max(b),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
        }
    }
}

/// Waits for the lanes in `mask`, and orders their memory accesses (PTX `bar.warp.sync`).
///
/// These rules hold for every warp instruction:
/// - Lanes past the end of a partly filled warp are ignored. Different masks meet independently.
/// - A mask without the caller is [`ErrorKind::LaneNotInMask`].
/// - A named lane that returns instead is [`ErrorKind::ReturnedEarly`].
/// - Different instructions with one mask are [`ErrorKind::MismatchedCollectives`].
#[track_caller]
pub fn sync_warp(mask: u32) {
    arrive(Opcode::Sync, mask, 0, 0);
}

/// Returns the `value` of `source_lane` (PTX `shfl.sync`). It does not order memory.
///
/// A source that does not exist or is outside `mask` is [`ErrorKind::AbsentLane`].
/// [`sync_warp`] gives the rules for masks.
#[track_caller]
pub fn shuffle(mask: u32, value: u32, source_lane: u32) -> u32 {
    arrive(Opcode::Shuffle, mask, value, source_lane)
}

/// Returns the lanes in `mask` that passed `true` (PTX `vote.sync.ballot`). It does not order
/// memory.
///
/// [`sync_warp`] gives the rules for masks.
#[track_caller]
pub fn ballot(mask: u32, p: bool) -> u32 {
    arrive(Opcode::Ballot, mask, p.into(), 0)
}

/// Combines `value` over the lanes in `mask` (PTX `redux.sync`). It does not order memory.
///
/// On [`Isa::Sm70`] it is [`ErrorKind::MissingInstruction`]. [`sync_warp`] gives the rules for
/// masks.
#[track_caller]
pub fn redux(mask: u32, value: u32, op: Redux) -> u32 {
    arrive(Opcode::Redux(op), mask, value, 0)
}

#[track_caller]
fn arrive(opcode: Opcode, mask: u32, value: u32, source_lane: u32) -> u32 {
    let (instruction, operands) = (
        Instruction { opcode, mask },
        Operands { value, source_lane },
    );
    current::call(|machine, caller| {
        if matches!(opcode, Opcode::Redux(_)) && machine.launch.isa < Isa::Sm80 {
            let fault = Fault::new(ErrorKind::MissingInstruction, "redux needs sm_80 or newer");
            return Err(fault.by(caller, format_args!("runs {instruction}")));
        }
        if let Some(lanes) = machine
            .block()
            .arrive_in_warp(caller, instruction, operands)?
        {
            machine
                .queue
                .wake(machine.running.slot, caller.warp(), lanes);
        }
        Ok(())
    });
    current::suspend()
}
