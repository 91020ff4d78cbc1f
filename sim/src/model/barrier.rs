//! The block barrier.

use super::caller::Caller;
use super::fault::{Checked, Fault};

/// What reports call it.
pub const BARRIER: &str = "barrier";

/// One phase of the barrier.
#[derive(Default)]
pub struct Barrier {
    pub first_waiter: Option<Caller>,
    arrived: usize,
}

impl Barrier {
    /// Returns whether `caller` is the last of `threads` to arrive.
    pub fn arrive(&mut self, caller: &Caller, threads: usize) -> Checked<bool> {
        let first = self.first_waiter.get_or_insert(*caller);
        if !first.in_same_collective(caller) {
            return Err(Fault::mismatch((first, BARRIER), (caller, BARRIER)));
        }
        self.arrived += 1;
        let is_last = self.arrived == threads;
        if is_last {
            *self = Self::default();
        }
        Ok(is_last)
    }
}
