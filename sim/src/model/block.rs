//! One resident block: its threads' progress, and what their meetings order.

use std::sync::atomic::{AtomicU64, Ordering};

use fastrand::Rng;

use super::barrier::{self, BARRIERS, Barrier, Phase};
use super::caller::{Call, Caller, SourceLocation};
use super::fault::{Checked, Fault};
use super::probe::Offers;
use super::shared::SharedMemory;
use super::warp::{Instruction, Opcode, Operands, Warp};
use super::{WARP_SIZE, existing_lanes, lanes};
use crate::ErrorKind;

/// The most waiting groups of one block that a deadlock report lists.
const MAX_REPORTED_MEETINGS: usize = 8;

static BLOCKS_STARTED: AtomicU64 = AtomicU64::new(0);

pub struct Block {
    pub rank: u32,
    /// Differs from that of every other block in the process.
    pub serial: u64,
    /// For each thread, the collective that it is in and where that was called.
    pub collectives: Vec<Option<(Call, SourceLocation)>>,
    /// For each thread, how many calls of the whole grid it has made.
    pub grid_calls: Vec<usize>,
    pub offers: Offers,
    pub warps: Vec<Warp>,
    pub shared: SharedMemory,
    barriers: [Option<Phase>; BARRIERS],
    threads: usize,
    returned: Vec<u32>,
}

impl Block {
    pub fn new(rank: u32, threads: usize, has_peers: bool, rng: Rng) -> Self {
        let warps = 0..threads.div_ceil(WARP_SIZE);
        Self {
            rank,
            serial: BLOCKS_STARTED.fetch_add(1, Ordering::Relaxed),
            collectives: vec![None; threads],
            grid_calls: vec![0; threads],
            offers: Offers::default(),
            warps: warps
                .map(|warp| Warp::new(existing_lanes(threads, warp)))
                .collect(),
            shared: SharedMemory::new(threads, has_peers, rng),
            barriers: Default::default(),
            threads,
            returned: Vec::new(),
        }
    }

    /// Returns whether the barrier has opened.
    pub fn arrive_at_barrier(&mut self, caller: &Caller, barrier: &Barrier) -> Checked<bool> {
        let members = barrier.threads.start as usize..barrier.threads.end as usize;
        let is_edge = |rank: usize| {
            rank == self.threads || rank < self.threads && rank.is_multiple_of(WARP_SIZE)
        };
        let is_valid = is_edge(members.start)
            && is_edge(members.end)
            && barrier.threads.contains(&caller.thread);
        let Some(phase) = self
            .barriers
            .get_mut(barrier.id as usize)
            .filter(|_| is_valid)
        else {
            let summary =
                "a barrier has an id below 16, and is for whole warps that include the caller";
            let fault = Fault::new(ErrorKind::MismatchedCollectives, summary);
            return Err(fault.by(caller, format_args!("arrives at {barrier}")));
        };
        // The first to arrive need not look again, as `retire` takes over.
        if phase.is_none()
            && let Some(&returned) = self
                .returned
                .iter()
                .find(|rank| barrier.threads.contains(rank))
        {
            return Err(Fault::returned_early(
                caller,
                barrier,
                (self.rank, returned),
            ));
        }
        if !barrier::arrive(phase, caller, barrier)? {
            return Ok(false);
        }
        self.shared.shadow.barrier(members.clone());
        self.offers.meet(members);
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
        if let Some(members) = released {
            self.offers
                .meet(lanes(members).map(|lane| warp * WARP_SIZE + lane));
            if instruction.opcode == Opcode::Sync {
                self.shared.shadow.sync_warp(warp, members);
            }
        }
        Ok(released)
    }

    /// Records that a thread has returned.
    pub fn retire(&mut self, thread: usize) -> Checked {
        let (rank, mut phases) = (thread as u32, self.barriers.iter().flatten());
        if let Some(phase) = phases.find(|phase| phase.barrier.threads.contains(&rank)) {
            return Err(Fault::returned_early(
                &phase.first_waiter,
                &phase.barrier,
                (self.rank, rank),
            ));
        }
        self.returned.push(rank);
        self.warps[thread / WARP_SIZE].retire(thread)
    }

    pub fn is_finished(&self) -> bool {
        self.returned.len() == self.threads
    }

    /// Fails if the block has finished, and nothing puts a peer's write to its memory before that.
    pub fn check_exit(&self) -> Checked {
        let Some(&last) = self.returned.last().filter(|_| self.is_finished()) else {
            return Ok(());
        };
        let progress = self
            .returned
            .iter()
            .map(|&thread| self.shared.shadow.progress(thread));
        let furthest = progress.max_by_key(|progress| progress.acquired);
        let Some(writer) = self.shared.late_writer(furthest.unwrap_or_default()) else {
            return Ok(());
        };
        let summary =
            "a write to a block that may have exited: the cluster's barrier must follow it";
        Err(Fault::new(ErrorKind::InvalidSharedAccess, summary)
            .by(writer, format_args!("writes to block {}", self.rank))
            .by_thread(self.rank, last, None, "returned"))
    }

    /// Adds one thread from each waiting group to a deadlock report.
    pub fn describe_waiters(&self, mut fault: Box<Fault>) -> Box<Fault> {
        for phase in self.barriers.iter().flatten() {
            fault = fault.by(
                &phase.first_waiter,
                format_args!("waits at {}", phase.barrier),
            );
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
