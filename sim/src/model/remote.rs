//! Race detection between the blocks of a cluster, for one shared array.
//!
//! A block's own barriers mean nothing to its peers, so these accesses are kept until the cluster's
//! barrier has ordered them before every thread.

use std::ops::Range;

use super::caller::Caller;
use super::cluster::Progress;
use super::shadow::{Conflict, Direction};

pub struct Touch {
    pub caller: Caller,
    pub direction: Direction,
    pub bytes: Range<usize>,
    pub progress: Progress,
}

impl Touch {
    fn is_before(&self, later: Progress) -> bool {
        self.progress.arrived
            < match self.direction {
                Direction::Read => later.waited,
                Direction::Write | Direction::Merge => later.acquired,
            }
    }

    fn conflict_with(&self, later: &Self) -> Option<Conflict> {
        let first = self.bytes.start.max(later.bytes.start);
        let is_race = first < self.bytes.end.min(later.bytes.end)
            && !self.is_before(later.progress)
            && (self.caller.block, self.caller.thread) != (later.caller.block, later.caller.thread);
        is_race.then(|| Conflict {
            caller: self.caller,
            direction: self.direction,
            byte: first - later.bytes.start,
        })
    }
}

#[derive(Default)]
pub struct Touches {
    /// By the array's own block.
    local: Vec<Touch>,
    /// By its peers, which only write.
    remote: Vec<Touch>,
}

impl Touches {
    pub fn add_local(&mut self, touch: Touch) -> Result<(), Conflict> {
        check(&self.remote, &touch)?;
        self.local.push(touch);
        Ok(())
    }

    pub fn add_remote(&mut self, touch: Touch) -> Result<(), Conflict> {
        check(&self.local, &touch)?;
        check(&self.remote, &touch)?;
        self.remote.push(touch);
        Ok(())
    }

    /// Drops what is ordered before all threads, which have come at least so far.
    pub fn forget(&mut self, everyone: Progress) {
        self.local.retain(|touch| !touch.is_before(everyone));
        self.remote.retain(|touch| !touch.is_before(everyone));
    }

    /// A peer whose write may be under way still, for a thread that has come so far.
    pub fn late_writer(&self, progress: Progress) -> Option<&Caller> {
        let late = self.remote.iter().find(|touch| !touch.is_before(progress));
        late.map(|touch| &touch.caller)
    }
}

fn check(earlier: &[Touch], touch: &Touch) -> Result<(), Conflict> {
    let conflict = earlier.iter().find_map(|other| other.conflict_with(touch));
    conflict.map_or(Ok(()), Err)
}
