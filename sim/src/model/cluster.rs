//! One resident cluster, and its barrier, at which a thread arrives and only later waits.

use super::caller::Caller;
use super::fault::{Checked, Fault};
use super::run_queue::ThreadId;
use crate::ErrorKind;
use crate::thread::Arrival;

const BARRIER: &str = "the cluster's barrier";

/// How far a thread has come, counted in rounds of the barrier.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    /// An access is ordered by the round of this number, or by a later one.
    pub arrived: u32,
    pub waited: u32,
    /// What `waited` became after the last round that released writes.
    pub acquired: u32,
}

/// A round that some threads have arrived at.
struct Round {
    first: Caller,
    arrived: usize,
    releases: bool,
}

pub struct Cluster {
    pub rank: u32,
    pub running_blocks: usize,
    threads: usize,
    open: Option<Round>,
    /// That of a thread which has waited for every finished round.
    pub finished: Progress,
    waiters: Vec<(ThreadId, Caller)>,
    /// The fewest arrivals of a thread that has returned, with its block and rank.
    first_to_leave: Option<(u32, (u32, u32))>,
}

impl Cluster {
    pub fn new(rank: u32, blocks: usize, block_threads: usize) -> Self {
        Self {
            rank,
            running_blocks: blocks,
            threads: blocks * block_threads,
            open: None,
            finished: Progress::default(),
            waiters: Vec::new(),
            first_to_leave: None,
        }
    }

    /// Returns the threads that wait for the round, if `caller` is the last to arrive.
    pub fn arrive(
        &mut self,
        caller: &Caller,
        own: Progress,
        arrival: Arrival,
    ) -> Checked<Option<Vec<(ThreadId, Caller)>>> {
        if own.arrived != own.waited {
            return Err(out_of_turn(caller, "arrives again"));
        }
        if let Some((arrivals, returned)) = self.first_to_leave
            && arrivals <= own.arrived
        {
            return Err(Fault::returned_early(caller, BARRIER, returned));
        }
        let round = self.open.get_or_insert(Round {
            first: *caller,
            arrived: 0,
            releases: true,
        });
        if round.first.collective != caller.collective {
            return Err(Fault::mismatch((&round.first, BARRIER), (caller, BARRIER)));
        }
        round.arrived += 1;
        round.releases &= arrival == Arrival::Release;
        let Some(round) = self.open.take_if(|round| round.arrived == self.threads) else {
            return Ok(None);
        };
        let rounds = own.arrived + 1;
        (self.finished.arrived, self.finished.waited) = (rounds, rounds);
        if round.releases {
            self.finished.acquired = rounds;
        }
        Ok(Some(std::mem::take(&mut self.waiters)))
    }

    /// Returns whether the round has already finished.
    pub fn wait(&mut self, thread: ThreadId, caller: &Caller, own: Progress) -> Checked<bool> {
        if own.arrived == own.waited {
            return Err(out_of_turn(caller, "waits without arriving"));
        }
        let is_finished = self.finished.arrived == own.arrived;
        if !is_finished {
            self.waiters.push((thread, *caller));
        }
        Ok(is_finished)
    }

    /// Records that a thread has returned.
    pub fn retire(&mut self, thread: (u32, u32), own: Progress) -> Checked {
        if self
            .first_to_leave
            .is_none_or(|(fewest, _)| own.arrived < fewest)
        {
            self.first_to_leave = Some((own.arrived, thread));
        }
        match &self.open {
            Some(round) if own.arrived == self.finished.arrived => {
                Err(Fault::returned_early(&round.first, BARRIER, thread))
            }
            _ => Ok(()),
        }
    }

    /// Adds a waiting thread to a deadlock report.
    pub fn describe_waiters(&self, fault: Box<Fault>) -> Box<Fault> {
        match self.waiters.first() {
            Some((_, waiter)) => fault.by(waiter, format_args!("waits at {BARRIER}")),
            None => fault,
        }
    }
}

fn out_of_turn(caller: &Caller, action: &str) -> Box<Fault> {
    let summary = format_args!("a thread arrives at {BARRIER} and waits there in turn");
    Fault::new(ErrorKind::MismatchedCollectives, summary).by(caller, action)
}
