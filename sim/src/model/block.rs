//! One resident block: its threads' progress, and what their meetings order.

use fastrand::Rng;

use super::barrier::{BARRIER, Barrier};
use super::caller::{Caller, SourceLocation};
use super::causality::BlockViews;
use super::fault::{Checked, Fault};
use super::shared::SharedMemory;
use super::warp::{Instruction, Opcode, Operands, Warp};
use super::{WARP_SIZE, existing_lanes, lanes};

/// The most waiting groups of one block that a deadlock report lists.
const MAX_REPORTED_MEETINGS: usize = 8;

pub struct Block {
    pub rank: u32,
    /// For each thread, the collective that it is in and where that was called.
    pub collectives: Vec<Option<(&'static str, SourceLocation)>>,
    pub warps: Vec<Warp>,
    pub shared: SharedMemory,
    pub views: BlockViews,
    barrier: Barrier,
    threads: usize,
    returned: usize,
    first_returned: Option<u32>,
}

impl Block {
    pub fn new(rank: u32, threads: usize, rng: Rng) -> Self {
        let warps = 0..threads.div_ceil(WARP_SIZE);
        Self {
            rank,
            collectives: vec![None; threads],
            warps: warps
                .map(|warp| Warp::new(existing_lanes(threads, warp)))
                .collect(),
            shared: SharedMemory::new(threads, rng),
            views: BlockViews::new(threads),
            barrier: Barrier::default(),
            threads,
            returned: 0,
            first_returned: None,
        }
    }

    /// Returns whether the barrier has opened.
    pub fn arrive_at_barrier(&mut self, caller: &Caller) -> Checked<bool> {
        if let Some(returned) = self.first_returned {
            return Err(Fault::returned_early(caller, BARRIER, returned));
        }
        if !self.barrier.arrive(caller, self.threads)? {
            return Ok(false);
        }
        self.shared.shadow.barrier();
        self.views.synchronise(0..self.threads);
        Ok(true)
    }

    /// Returns the lanes that may go on, if `caller` was the last of them.
    pub fn arrive_in_warp(
        &mut self,
        caller: &Caller,
        instruction: Instruction,
        operands: Operands,
    ) -> Checked<Option<u32>> {
        let warp = caller.warp();
        let released = self.warps[warp].arrive(caller, instruction, operands)?;
        if let (Some(members), Opcode::Sync) = (released, instruction.opcode) {
            self.shared.shadow.sync_warp(warp, members);
            self.views
                .synchronise(lanes(members).map(|lane| warp * WARP_SIZE + lane));
        }
        Ok(released)
    }

    /// Records that a thread has returned.
    pub fn retire(&mut self, thread: usize) -> Checked {
        if let Some(waiter) = &self.barrier.first_waiter {
            return Err(Fault::returned_early(waiter, BARRIER, thread as u32));
        }
        self.returned += 1;
        self.first_returned.get_or_insert(thread as u32);
        self.warps[thread / WARP_SIZE].retire(thread)
    }

    pub fn is_finished(&self) -> bool {
        self.returned == self.threads
    }

    /// Adds one thread from each waiting group to a deadlock report.
    pub fn describe_waiters(&self, mut fault: Box<Fault>) -> Box<Fault> {
        if let Some(waiter) = &self.barrier.first_waiter {
            fault = fault.by(waiter, format_args!("waits at {BARRIER}"));
        }
        let meetings = self.warps.iter().flat_map(|warp| &warp.meetings);
        meetings
            .take(MAX_REPORTED_MEETINGS)
            .fold(fault, |fault, meeting| {
                fault.by(
                    &meeting.first_waiter,
                    format_args!("waits at {}", meeting.instruction),
                )
            })
    }
}
