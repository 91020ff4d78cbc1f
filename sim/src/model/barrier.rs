//! The block barrier.

use std::fmt;

use super::caller::Caller;
use super::fault::{Checked, Fault};

#[derive(Clone, Copy, PartialEq)]
pub enum BarrierKind {
    Plain,
    Counting,
}

impl fmt::Display for BarrierKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Plain => "barrier",
            Self::Counting => "barrier_count",
        })
    }
}

/// One phase of the barrier.
#[derive(Default)]
pub struct Barrier {
    pub first_waiter: Option<(Caller, BarrierKind)>,
    arrived: usize,
    votes: u32,
}

impl Barrier {
    /// Returns the count of true votes if `caller` is the last of `threads` to arrive.
    pub fn arrive(
        &mut self,
        caller: &Caller,
        kind: BarrierKind,
        vote: bool,
        threads: usize,
    ) -> Checked<Option<u32>> {
        let (first, first_kind) = self.first_waiter.get_or_insert((*caller, kind));
        if *first_kind != kind || !first.in_same_collective(caller) {
            return Err(Fault::mismatch((first, *first_kind), (caller, kind)));
        }
        self.arrived += 1;
        self.votes += u32::from(vote);
        Ok((self.arrived == threads).then(|| std::mem::take(self).votes))
    }
}
