//! The whole simulated GPU during one launch.

use std::ops::Range;

use fastrand::Rng;

use super::WARP_SIZE;
use super::block::Block;
use super::caller::{Caller, SourceLocation};
use super::cluster::Cluster;
use super::fault::{Checked, Fault};
use super::grid::GridCalls;
use super::run_queue::{RunQueue, ThreadId};
use crate::thread::Arrival;
use crate::{ErrorKind, Launch};

/// An unwritten read may be half of a race whose write has yet to run. Its thread stops, and the
/// others get this many steps to show the race, so that the schedule doesn't pick the report.
const STEPS_TO_FIND_RACING_WRITE: u32 = 1 << 18;

/// The race detector keeps an access until the next barrier, so these count for more.
const STEPS_PER_LOGGED_ACCESS: u64 = 16;

pub struct Machine {
    pub launch: Launch,
    grid_calls: GridCalls,
    pub queue: RunQueue,
    pub running: ThreadId,
    /// Calls to `read` and `write` since the running thread was resumed.
    pub accesses_this_step: u32,
    /// The resident blocks, by slot.
    blocks: Vec<Block>,
    /// The resident clusters, by place. Each has neighbouring slots, and by default one.
    clusters: Vec<Cluster>,
    unstarted_clusters: Vec<u32>,
    rng: Rng,
    fault: Option<Box<Fault>>,
    steps_left_after_fault: u32,
    steps_since_return: u64,
}

impl Machine {
    pub fn new(launch: Launch) -> Self {
        let mut rng = Rng::with_seed(launch.seed);
        let mut unstarted_clusters = Vec::from_iter(0..launch.clusters().volume());
        rng.shuffle(&mut unstarted_clusters);
        Self {
            launch,
            grid_calls: GridCalls::default(),
            queue: RunQueue::new(launch.slots(), rng.fork()),
            running: ThreadId::default(),
            accesses_this_step: 0,
            blocks: Vec::new(),
            clusters: Vec::new(),
            unstarted_clusters,
            rng,
            fault: None,
            steps_left_after_fault: 0,
            steps_since_return: 0,
        }
    }

    /// The running thread's block.
    pub fn block(&mut self) -> &mut Block {
        &mut self.blocks[self.running.slot]
    }

    /// The running thread's cluster.
    pub fn cluster(&mut self) -> &mut Cluster {
        &mut self.clusters[self.running.slot / self.launch.cluster_size()]
    }

    /// The slots of the cluster that has `slot`.
    fn peers(&self, slot: usize) -> Range<usize> {
        let size = self.launch.cluster_size();
        let first = slot - slot % size;
        first..first + size
    }

    pub fn arrive_in_cluster(&mut self, caller: &Caller, arrival: Arrival) -> Checked {
        let own = self.block().shared.shadow.progress(caller.thread);
        let everyone = self.cluster().finished;
        if let Some(waiters) = self.cluster().arrive(caller, own, arrival)? {
            for slot in self.peers(self.running.slot) {
                self.blocks[slot].shared.forget(everyone);
            }
            waiters
                .into_iter()
                .for_each(|(thread, _)| self.wake_one(thread));
            self.queue.end_burst();
        }
        self.block()
            .shared
            .shadow
            .progress_mut(caller.thread)
            .arrived += 1;
        Ok(())
    }

    /// Checks and records a write to the place that `address` has in another block of the cluster, and
    /// returns that place.
    pub fn write_to_peer(
        &mut self,
        caller: &Caller,
        member: u32,
        address: usize,
        len: usize,
    ) -> Checked<*mut u8> {
        let fail = |summary: &str| {
            let action = format_args!("writes to block {member} of its cluster");
            Err(Fault::new(ErrorKind::InvalidSharedAccess, summary).by(caller, action))
        };
        let own = self.running.slot;
        let Some(peer) = self.peers(own).nth(member as usize) else {
            return fail("the cluster has no block of that rank");
        };
        if self.block().shared.shadow.progress(caller.thread).waited == 0 {
            return fail(
                "a write to a block that may not have started: the cluster's barrier must come first",
            );
        }
        let [writer, target] = self
            .blocks
            .get_disjoint_mut([own, peer])
            .expect("a peer is another block");
        let place = target
            .shared
            .write_from(&writer.shared, caller, address, len)?;
        target.check_exit().map(|()| place)
    }

    /// Counts a call of a primitive, and ends a launch that has run out of patience.
    pub fn count_step(&mut self, caller: &Caller) -> Checked {
        self.steps_since_return += 1;
        let backlog = self.block().shared.shadow.backlog() as u64 * STEPS_PER_LOGGED_ACCESS;
        if self.steps_since_return.max(backlog) <= self.launch.patience {
            return Ok(());
        }
        let summary = format_args!(
            "no thread has returned for {} steps. If the kernel is only slow, raise `Launch::patience`",
            self.steps_since_return
        );
        Err(Fault::new(ErrorKind::NoProgress, summary).by(caller, "is still running"))
    }

    /// Records that the collective that `caller` is in is one for the whole grid.
    pub fn join_grid_call(&mut self, caller: &Caller) -> Checked {
        let calls = &mut self.block().grid_calls[caller.thread as usize];
        let earlier = std::mem::replace(calls, *calls + 1);
        self.grid_calls.join(caller, earlier)
    }

    /// The running thread, calling a primitive from `location`.
    pub fn caller(&self, location: SourceLocation) -> Caller {
        let block = &self.blocks[self.running.slot];
        let (collective, entered_at) = block.collectives[self.running.rank].unzip();
        Caller {
            block: block.rank,
            thread: self.running.rank as u32,
            location: entered_at.unwrap_or(location),
            collective,
        }
    }

    /// Puts the next cluster in a finished or the first unused place. False if there is none.
    pub fn start_cluster(&mut self, place: usize) -> bool {
        let Some(rank) = self.unstarted_clusters.pop() else {
            return false;
        };
        let (blocks, threads) = (self.launch.cluster_size(), self.launch.block.volume());
        put(
            &mut self.clusters,
            place,
            Cluster::new(rank, blocks, threads as usize),
        );
        true
    }

    /// Starts the block of a new cluster that belongs in `slot`. Returns its rank.
    pub fn start_block(&mut self, slot: usize) -> u32 {
        let (size, threads) = (self.launch.cluster_size(), self.launch.block.volume());
        let rank = self
            .launch
            .block_of(self.clusters[slot / size].rank, (slot % size) as u32);
        let block = Block::new(rank, threads as usize, size > 1, self.rng.fork());
        put(&mut self.blocks, slot, block);
        self.wake(slot, 0..threads);
        rank
    }

    /// `threads` are whole warps.
    pub fn wake(&mut self, slot: usize, threads: Range<u32>) {
        for warp in threads
            .step_by(WARP_SIZE)
            .map(|rank| rank as usize / WARP_SIZE)
        {
            self.queue
                .wake(slot, warp, self.blocks[slot].warps[warp].existing);
        }
        self.queue.end_burst();
    }

    /// Puts the running thread back in the queue.
    pub fn requeue(&mut self) {
        self.wake_one(self.running);
    }

    fn wake_one(&mut self, ThreadId { slot, rank }: ThreadId) {
        self.queue
            .wake(slot, rank / WARP_SIZE, 1 << (rank % WARP_SIZE));
    }

    /// Picks the thread to run, and returns it with the result of the call that it waits in.
    pub fn next_step(&mut self) -> Option<(ThreadId, u32)> {
        if self.fault.is_some() {
            self.steps_left_after_fault = self.steps_left_after_fault.checked_sub(1)?;
        }
        let thread = self.queue.pop()?;
        self.running = thread;
        self.accesses_this_step = 0;
        let warp = &self.blocks[thread.slot].warps[thread.rank / WARP_SIZE];
        Some((thread, warp.replies[thread.rank % WARP_SIZE]))
    }

    /// Records that the running thread has returned. True if it was its cluster's last.
    pub fn retire(&mut self) -> bool {
        self.steps_since_return = 0;
        let (thread, block) = (self.running.rank, &mut self.blocks[self.running.slot]);
        let (place, calls) = ((block.rank, thread as u32), block.grid_calls[thread]);
        let progress = block.shared.shadow.progress(place.1);
        if let Err(fault) = block
            .retire(thread)
            .and_then(|()| block.check_exit())
            .and_then(|()| self.cluster().retire(place, progress))
            .and_then(|()| self.grid_calls.retire(place, calls))
        {
            self.report(fault);
            return false;
        }
        if !self.block().is_finished() {
            return false;
        }
        self.cluster().running_blocks -= 1;
        self.cluster().running_blocks == 0
    }

    /// Fails the launch. The first fault stands, unless a race explains an unwritten read.
    pub fn report(&mut self, fault: Box<Fault>) {
        let earlier = self.fault.as_ref().map(|earlier| earlier.kind);
        match (earlier, fault.kind) {
            (None, ErrorKind::UnwrittenRead) => {
                self.fault = Some(fault);
                self.steps_left_after_fault = STEPS_TO_FIND_RACING_WRITE;
            }
            (None, _) | (Some(ErrorKind::UnwrittenRead), ErrorKind::SharedRace) => {
                self.fault = Some(fault);
                self.steps_left_after_fault = 0;
            }
            _ => {}
        }
    }

    /// How the launch ended, once [`Self::next_step`] has nothing to run.
    pub fn outcome(&mut self) -> Checked {
        if let Some(fault) = self.fault.take() {
            return Err(fault);
        }
        match self.blocks.iter().position(|block| !block.is_finished()) {
            Some(stuck) => {
                let summary = "threads wait for each other at different calls";
                let cluster = &self.clusters[stuck / self.launch.cluster_size()];
                let fault = cluster.describe_waiters(Fault::new(ErrorKind::Deadlock, summary));
                let blocks = self.blocks[self.peers(stuck)].iter();
                Err(blocks.fold(fault, |fault, block| block.describe_waiters(fault)))
            }
            None => Ok(()),
        }
    }
}

/// Replaces the item at `index`, or adds one just past the end.
fn put<T>(items: &mut Vec<T>, index: usize, item: T) {
    match items.get_mut(index) {
        Some(finished) => *finished = item,
        None => items.push(item),
    }
}
