//! A block's named barriers.

use std::fmt;
use std::ops::Range;

use super::caller::Caller;
use super::fault::{Checked, Fault};

pub const BARRIERS: usize = 16;

/// One of the block's barriers, and the threads that are to meet at it.
#[derive(Clone, PartialEq)]
pub struct Barrier {
    pub id: u32,
    pub threads: Range<u32>,
}

impl fmt::Display for Barrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.id {
            0 => write!(f, "barrier"),
            id => write!(f, "barrier {id} of threads {:?}", self.threads),
        }
    }
}

/// A barrier that some of its threads have reached.
pub struct Phase {
    pub first_waiter: Caller,
    pub barrier: Barrier,
    arrived: usize,
}

/// Returns whether `caller` is the last to arrive.
pub fn arrive(phase: &mut Option<Phase>, caller: &Caller, barrier: &Barrier) -> Checked<bool> {
    let open = phase.get_or_insert_with(|| Phase {
        first_waiter: *caller,
        barrier: barrier.clone(),
        arrived: 0,
    });
    if open.barrier != *barrier || open.first_waiter.collective != caller.collective {
        let first = (&open.first_waiter, &open.barrier);
        return Err(Fault::mismatch(first, (caller, barrier)));
    }
    open.arrived += 1;
    let is_last = open.arrived == barrier.threads.len();
    if is_last {
        *phase = None;
    }
    Ok(is_last)
}
