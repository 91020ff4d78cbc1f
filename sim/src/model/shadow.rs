//! Race detection for one block's shared memory.
//!
//! A barrier orders everything before it, so only the accesses since the last one are logged.
//! Each byte points into the log at its last write and at chains of the reads and atomics since.
//! In between, vector clocks follow what orders threads: one for each lane for `sync_warp`, and one
//! for each warp for the barriers of a part of the block. The cluster's barrier orders them by its rounds.

use std::ops::Range;

use super::caller::Caller;
use super::cluster::Progress;
use super::{WARP_SIZE, lanes};

/// Counts a block's logged accesses from 1, so that 0 is "never".
type AccessId = u32;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct ByteHistory {
    last_write: AccessId,
    last_read: AccessId,
    last_merge: AccessId,
}

impl ByteHistory {
    pub fn was_written(&self) -> bool {
        self.last_write != 0
    }

    /// Records a write that is not in this block's log.
    pub fn write_remotely(&mut self) {
        *self = Self {
            last_write: AccessId::MAX,
            ..Self::default()
        };
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Read,
    Write,
    /// An atomic update, which does not race with others.
    Merge,
}

impl Direction {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Read => "reads",
            Self::Write => "writes",
            Self::Merge => "merges into",
        }
    }
}

struct Access {
    caller: Caller,
    /// The one before it in its chain.
    previous: AccessId,
    /// Its thread's arrivals at the cluster's barrier until then.
    arrivals: u32,
}

/// An earlier access that nothing orders before the present one.
pub struct Conflict {
    pub caller: Caller,
    pub direction: Direction,
    /// Counted from the start of the present access.
    pub byte: usize,
}

/// A warp has as many lanes as a block has warps at most.
type Clock = [AccessId; WARP_SIZE];

/// Lets each of the `members` know all that any of them does.
fn synchronise(clocks: &mut [Clock], members: impl Iterator<Item = usize> + Clone, now: AccessId) {
    let mut joined = [0; WARP_SIZE];
    for member in members.clone() {
        for (joined, known) in joined.iter_mut().zip(&clocks[member]) {
            *joined = (*joined).max(*known);
        }
        joined[member] = now;
    }
    members.for_each(|member| clocks[member] = joined);
}

pub struct Shadow {
    threads: usize,
    log: Vec<Access>,
    /// The id of `log[0]`.
    first_logged: AccessId,
    /// A lane's accesses with ids below `clocks[thread][lane]` are ordered before `thread`.
    /// Empty until the first `sync_warp`.
    clocks: Vec<Clock>,
    /// Likewise, by the later warp and then the earlier.
    warp_clocks: Vec<Clock>,
    /// By thread. Empty until the first arrival at the cluster's barrier.
    progress: Vec<Progress>,
}

impl Shadow {
    pub fn new(threads: usize) -> Self {
        Self {
            threads,
            log: Vec::new(),
            first_logged: 1,
            clocks: Vec::new(),
            warp_clocks: Vec::new(),
            progress: Vec::new(),
        }
    }

    pub fn progress(&self, thread: u32) -> Progress {
        self.progress
            .get(thread as usize)
            .copied()
            .unwrap_or_default()
    }

    pub fn progress_mut(&mut self, thread: u32) -> &mut Progress {
        self.progress.resize(self.threads, Progress::default());
        &mut self.progress[thread as usize]
    }

    /// The accesses since the last barrier of the whole block.
    pub fn backlog(&self) -> usize {
        self.log.len()
    }

    pub fn barrier(&mut self, threads: Range<usize>) {
        let now = self.next_id();
        if threads.len() == self.threads {
            self.first_logged = now;
            self.log.clear();
        } else {
            self.warp_clocks.resize(WARP_SIZE, [0; WARP_SIZE]);
            let warps = threads.start / WARP_SIZE..threads.end.div_ceil(WARP_SIZE);
            synchronise(&mut self.warp_clocks, warps, now);
        }
    }

    pub fn sync_warp(&mut self, warp: usize, members: u32) {
        let now = self.next_id();
        self.clocks.resize(self.threads, [0; WARP_SIZE]);
        synchronise(&mut self.clocks[warp * WARP_SIZE..], lanes(members), now);
    }

    pub fn access(
        &mut self,
        caller: &Caller,
        direction: Direction,
        bytes: &mut [ByteHistory],
    ) -> Result<(), Conflict> {
        // Neighbouring bytes mostly share a history, and then share the check and the log entry.
        let mut last_change = None;
        for (byte, history) in bytes.iter_mut().enumerate() {
            if let Some((before, after)) = last_change
                && before == *history
            {
                *history = after;
                continue;
            }
            if let Some((caller, direction)) = self.find_conflict(caller, direction, *history) {
                return Err(Conflict {
                    caller,
                    direction,
                    byte,
                });
            }
            let after = self.record(caller, direction, *history);
            last_change = Some((*history, after));
            *history = after;
        }
        Ok(())
    }

    fn find_conflict(
        &self,
        caller: &Caller,
        direction: Direction,
        history: ByteHistory,
    ) -> Option<(Caller, Direction)> {
        if let Some(write) = self.logged(history.last_write)
            && !self.is_ordered(history.last_write, write, caller)
        {
            return Some((write.caller, Direction::Write));
        }
        for (chain, mut id) in [
            (Direction::Read, history.last_read),
            (Direction::Merge, history.last_merge),
        ] {
            while chain != direction
                && let Some(access) = self.logged(id)
            {
                if !self.is_ordered(id, access, caller) {
                    return Some((access.caller, chain));
                }
                id = access.previous;
            }
        }
        None
    }

    fn record(
        &mut self,
        caller: &Caller,
        direction: Direction,
        before: ByteHistory,
    ) -> ByteHistory {
        let id = self.next_id();
        let (previous, after) = match direction {
            Direction::Read => (
                before.last_read,
                ByteHistory {
                    last_read: id,
                    ..before
                },
            ),
            Direction::Merge => (
                before.last_merge,
                ByteHistory {
                    last_merge: id,
                    ..before
                },
            ),
            Direction::Write => (
                0,
                ByteHistory {
                    last_write: id,
                    ..ByteHistory::default()
                },
            ),
        };
        self.log.push(Access {
            caller: *caller,
            previous,
            arrivals: self.progress(caller.thread).arrived,
        });
        after
    }

    fn is_ordered(&self, id: AccessId, access: &Access, later: &Caller) -> bool {
        let earlier = &access.caller;
        let synced = |clock: &Clock| id < clock[earlier.lane()];
        earlier.thread == later.thread
            || earlier.warp() == later.warp()
                && self.clocks.get(later.thread as usize).is_some_and(synced)
            || self
                .warp_clocks
                .get(later.warp())
                .is_some_and(|clock| id < clock[earlier.warp()])
            || access.arrivals < self.progress(later.thread).acquired
    }

    fn logged(&self, id: AccessId) -> Option<&Access> {
        self.log.get(id.checked_sub(self.first_logged)? as usize)
    }

    fn next_id(&self) -> AccessId {
        AccessId::try_from(self.first_logged as usize + self.log.len())
            .expect("a simulated block makes fewer than 2^32 shared accesses")
    }
}
