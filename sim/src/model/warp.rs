//! Lanes meeting at warp instructions.

use std::fmt;

use super::caller::Caller;
use super::fault::{Checked, Fault};
use super::{WARP_SIZE, lanes};
use crate::ErrorKind;
use crate::thread::Redux;

#[derive(Clone, Copy, PartialEq)]
pub enum Opcode {
    Sync,
    Shuffle,
    Ballot,
    Redux(Redux),
}

/// What lanes must agree on to meet.
#[derive(Clone, Copy)]
pub struct Instruction {
    pub opcode: Opcode,
    pub mask: u32,
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.opcode {
            Opcode::Sync => write!(f, "sync_warp"),
            Opcode::Shuffle => write!(f, "shuffle"),
            Opcode::Ballot => write!(f, "ballot"),
            Opcode::Redux(op) => write!(f, "redux {op:?}"),
        }?;
        write!(f, " with mask {:#010x}", self.mask)
    }
}

/// One lane's inputs to an instruction.
#[derive(Clone, Copy, Default)]
pub struct Operands {
    pub value: u32,
    pub source_lane: u32,
}

/// An instruction that some of its lanes have reached.
pub struct Meeting {
    pub first_waiter: Caller,
    pub instruction: Instruction,
    arrived: u32,
}

pub struct Warp {
    pub existing: u32,
    returned: u32,
    /// At most one for each mask.
    pub meetings: Vec<Meeting>,
    operands: [Operands; WARP_SIZE],
    /// What each lane's last warp instruction gave it.
    pub replies: [u32; WARP_SIZE],
}

impl Warp {
    pub fn new(existing: u32) -> Self {
        Self {
            existing,
            returned: 0,
            meetings: Vec::new(),
            operands: Default::default(),
            replies: Default::default(),
        }
    }

    /// Executes the instruction and returns its lanes if `caller` is the last to arrive.
    pub fn arrive(
        &mut self,
        caller: &Caller,
        instruction: Instruction,
        operands: Operands,
    ) -> Checked<Option<u32>> {
        self.check_lanes(caller, instruction, operands)?;
        let members = instruction.mask & self.existing;
        let same_lanes = |meeting: &Meeting| meeting.instruction.mask & self.existing == members;
        let index = self
            .meetings
            .iter()
            .position(same_lanes)
            .unwrap_or_else(|| {
                self.meetings.push(Meeting {
                    first_waiter: *caller,
                    instruction,
                    arrived: 0,
                });
                self.meetings.len() - 1
            });
        let meeting = &mut self.meetings[index];
        if meeting.instruction.opcode != instruction.opcode
            || meeting.first_waiter.collective != caller.collective
        {
            let first = (&meeting.first_waiter, meeting.instruction);
            return Err(Fault::mismatch(first, (caller, instruction)));
        }
        self.operands[caller.lane()] = operands;
        meeting.arrived |= 1 << caller.lane();
        if meeting.arrived != members {
            return Ok(None);
        }
        self.meetings.swap_remove(index);
        self.execute(instruction.opcode, members);
        Ok(Some(members))
    }

    /// Records that the thread of this rank in the block has returned.
    pub fn retire(&mut self, thread: usize) -> Checked {
        let lane_bit = 1 << (thread % WARP_SIZE);
        self.returned |= lane_bit;
        match self
            .meetings
            .iter()
            .find(|meeting| meeting.instruction.mask & lane_bit != 0)
        {
            Some(Meeting {
                first_waiter,
                instruction,
                ..
            }) => Err(Fault::returned_early(
                first_waiter,
                instruction,
                (first_waiter.block, thread as u32),
            )),
            None => Ok(()),
        }
    }

    fn check_lanes(
        &self,
        caller: &Caller,
        instruction: Instruction,
        operands: Operands,
    ) -> Checked {
        let names = |mask: u32, lane: u32| mask.unbounded_shr(lane) & 1 == 1;
        let fail = |kind, summary: String| {
            Err(Fault::new(kind, summary).by(caller, format_args!("runs {instruction}")))
        };
        let (own, source) = (caller.lane() as u32, operands.source_lane);
        if !names(instruction.mask, own) {
            return fail(
                ErrorKind::LaneNotInMask,
                format!("the mask leaves out lane {own}"),
            );
        }
        if instruction.opcode == Opcode::Shuffle {
            if !names(self.existing, source) {
                return fail(
                    ErrorKind::AbsentLane,
                    format!("lane {source} does not exist"),
                );
            }
            if !names(instruction.mask, source) {
                return fail(
                    ErrorKind::AbsentLane,
                    format!("lane {source} is outside the mask"),
                );
            }
        }
        match instruction.mask & self.returned {
            0 => Ok(()),
            returned => {
                let thread = caller.thread - own + returned.trailing_zeros();
                Err(Fault::returned_early(
                    caller,
                    instruction,
                    (caller.block, thread),
                ))
            }
        }
    }

    fn execute(&mut self, opcode: Opcode, members: u32) {
        let value = |lane: usize| self.operands[lane].value;
        let common = match opcode {
            Opcode::Sync | Opcode::Shuffle => None,
            Opcode::Ballot => Some(lanes(members).map(|lane| value(lane) << lane).sum()),
            Opcode::Redux(op) => lanes(members).map(value).reduce(|a, b| op.combine(a, b)),
        };
        for lane in lanes(members) {
            let source = self.operands[lane].source_lane as usize;
            self.replies[lane] = common.unwrap_or(value(source));
        }
    }
}
