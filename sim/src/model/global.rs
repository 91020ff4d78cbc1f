//! Race detection for global memory, after the PTX memory model.

use std::collections::HashMap;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Release, SeqCst};

use super::caller::Caller;
use super::causality::{AccessSet, ThreadView};
use super::fault::{Checked, Fault};
use crate::ErrorKind;

#[derive(Clone, Copy, PartialEq)]
pub enum GlobalAccess {
    Read,
    Write,
    Atomic(Ordering),
}

impl GlobalAccess {
    fn verb(self) -> &'static str {
        match self {
            Self::Read => "reads",
            Self::Write => "writes",
            Self::Atomic(_) => "increments atomically",
        }
    }
}

/// A byte's last plain write, and its accesses since.
#[derive(Default)]
struct ByteHistory {
    write: Option<usize>,
    reads: Vec<usize>,
    atomics: Vec<usize>,
}

/// An unbroken run of atomic updates to one word.
#[derive(Default)]
struct ReleaseSequence {
    updates: AccessSet,
    released: AccessSet,
}

#[derive(Default)]
pub struct GlobalMemory {
    /// Indexed by the ids that the sets and histories hold.
    log: Vec<(Caller, GlobalAccess)>,
    bytes: HashMap<usize, ByteHistory>,
    sequences: HashMap<usize, ReleaseSequence>,
}

impl GlobalMemory {
    pub fn access(
        &mut self,
        caller: &Caller,
        view: &mut ThreadView,
        access: GlobalAccess,
        address: usize,
        len: usize,
    ) -> Checked {
        let id = self.log.len();
        self.log.push((*caller, access));
        view.seen.insert(id);
        if let GlobalAccess::Atomic(order) = access {
            self.sequences
                .entry(address)
                .or_default()
                .extend(id, view, order);
        }
        for byte in address..address + len {
            if let Some(earlier) = self.bytes.entry(byte).or_default().record(id, access, view) {
                let (earlier, earlier_access) = &self.log[earlier];
                // The host address is left out: it would differ between runs of one seed.
                let summary =
                    "no barrier or release and acquire orders two accesses to one address";
                let fault = Fault::new(ErrorKind::GlobalRace, summary);
                return Err(fault
                    .by(earlier, earlier_access.verb())
                    .by(caller, access.verb()));
            }
            if access == GlobalAccess::Write {
                self.sequences.remove(&(byte & !(size_of::<u32>() - 1)));
            }
        }
        Ok(())
    }
}

impl ByteHistory {
    /// Returns an earlier access that races with this one, if there is any.
    fn record(&mut self, id: usize, access: GlobalAccess, view: &ThreadView) -> Option<usize> {
        let (reads, atomics): (&[usize], &[usize]) = match access {
            GlobalAccess::Read => (&[], &self.atomics),
            GlobalAccess::Write => (&self.reads, &self.atomics),
            GlobalAccess::Atomic(_) => (&self.reads, &[]),
        };
        let mut conflicting = self.write.iter().chain(reads).chain(atomics).copied();
        let race = conflicting.find(|&earlier| !view.seen.contains(earlier));
        match access {
            GlobalAccess::Read => self.reads.push(id),
            GlobalAccess::Write => {
                *self = Self {
                    write: Some(id),
                    ..Self::default()
                }
            }
            GlobalAccess::Atomic(_) => self.atomics.push(id),
        }
        race
    }
}

impl ReleaseSequence {
    fn extend(&mut self, id: usize, view: &mut ThreadView, order: Ordering) {
        // Observing an update orders that update itself, even with no acquire.
        view.seen.absorb(&self.updates);
        self.updates.insert(id);
        match order {
            Acquire | AcqRel | SeqCst => view.seen.absorb(&self.released),
            _ => view.unacquired.absorb(&self.released),
        }
        match order {
            Release | AcqRel | SeqCst => self.released.absorb(&view.seen),
            _ => self.released.absorb(&view.fenced),
        }
    }
}
