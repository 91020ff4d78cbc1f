//! The calls that every thread of the grid must make, though its blocks never wait for each other.

use super::caller::Caller;
use super::fault::{Checked, Fault};

const ACTION: &str = "a call of the whole grid";

#[derive(Default)]
pub struct GridCalls {
    /// The first thread to make each.
    callers: Vec<Caller>,
    /// The block and rank of the first thread to return.
    first_returned: Option<(u32, u32)>,
}

impl GridCalls {
    /// `caller` has made `earlier` such calls before.
    pub fn join(&mut self, caller: &Caller, earlier: usize) -> Checked {
        match (self.callers.get(earlier), self.first_returned) {
            (Some(first), _) if first.collective == caller.collective => Ok(()),
            (Some(first), _) => Err(Fault::mismatch((first, ACTION), (caller, ACTION))),
            (None, Some(returned)) => Err(Fault::returned_early(caller, ACTION, returned)),
            (None, None) => {
                self.callers.push(*caller);
                Ok(())
            }
        }
    }

    /// Records that a thread has returned, having made so many `calls`.
    pub fn retire(&mut self, thread: (u32, u32), calls: usize) -> Checked {
        self.first_returned.get_or_insert(thread);
        match self.callers.get(calls) {
            Some(missed) => Err(Fault::returned_early(missed, ACTION, thread)),
            None => Ok(()),
        }
    }
}
