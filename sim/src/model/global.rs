//! Race detection for global memory, after the PTX memory model.

use std::collections::HashMap;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

use super::caller::Caller;
use super::causality::{AccessSet, ThreadView};
use super::fault::{Checked, Fault};
use crate::ErrorKind;

#[derive(Clone, Copy, PartialEq)]
pub enum GlobalAccess {
    Read,
    Write,
    Increment(Ordering),
    RelaxedLoad,
    /// With the value that it replaces.
    RelaxedSwap(u64),
}

impl GlobalAccess {
    fn verb(self) -> &'static str {
        match self {
            Self::Read => "reads",
            Self::Write => "writes",
            Self::Increment(_) => "increments atomically",
            Self::RelaxedLoad => "loads atomically",
            Self::RelaxedSwap(_) => "swaps atomically",
        }
    }
}

/// A byte's last plain write, and its accesses since.
#[derive(Default)]
struct ByteHistory {
    write: Option<usize>,
    reads: Vec<usize>,
    atomic_reads: Vec<usize>,
    atomic_writes: Vec<usize>,
}

/// An unbroken run of atomic updates to one word.
#[derive(Default)]
struct ReleaseSequence {
    updates: AccessSet,
    released: AccessSet,
    /// The last swap and the value before it, until the next load.
    in_flight: Option<(usize, u64)>,
}

#[derive(Default)]
pub struct GlobalMemory {
    /// Indexed by the ids that the sets and histories hold.
    log: Vec<(Caller, GlobalAccess)>,
    bytes: HashMap<usize, ByteHistory>,
    sequences: HashMap<usize, ReleaseSequence>,
}

impl GlobalMemory {
    /// Gives the older value that a relaxed load reads instead of the one in memory, if it does.
    pub fn access(
        &mut self,
        caller: &Caller,
        view: &mut ThreadView,
        access: GlobalAccess,
        address: usize,
        len: usize,
    ) -> Checked<Option<u64>> {
        let id = self.log.len();
        self.log.push((*caller, access));
        view.seen.insert(id);
        let stale = self.synchronise(id, view, access, address);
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
        Ok(stale)
    }

    fn synchronise(
        &mut self,
        id: usize,
        view: &mut ThreadView,
        access: GlobalAccess,
        address: usize,
    ) -> Option<u64> {
        match access {
            GlobalAccess::Read | GlobalAccess::Write => {}
            GlobalAccess::Increment(order) => {
                let sequence = self.sequences.entry(address).or_default();
                sequence.update(id, view, order);
            }
            GlobalAccess::RelaxedLoad => {
                let sequence = self.sequences.get_mut(&address)?;
                match sequence.in_flight.take() {
                    Some((swap, older)) if !view.seen.contains(swap) => return Some(older),
                    _ => sequence.observe(view, Relaxed),
                }
            }
            GlobalAccess::RelaxedSwap(older) => {
                let sequence = self.sequences.entry(address).or_default();
                sequence.update(id, view, Relaxed);
                sequence.in_flight = Some((id, older));
            }
        }
        None
    }
}

impl ByteHistory {
    /// Returns an earlier access that races with this one, if there is any.
    fn record(&mut self, id: usize, access: GlobalAccess, view: &ThreadView) -> Option<usize> {
        let (reads, atomic_reads, atomic_writes): (&[usize], &[usize], &[usize]) = match access {
            GlobalAccess::Read => (&[], &[], &self.atomic_writes),
            GlobalAccess::Write => (&self.reads, &self.atomic_reads, &self.atomic_writes),
            GlobalAccess::RelaxedLoad => Default::default(),
            GlobalAccess::Increment(_) | GlobalAccess::RelaxedSwap(_) => (&self.reads, &[], &[]),
        };
        let race = [self.write.as_slice(), reads, atomic_reads, atomic_writes]
            .into_iter()
            .flatten()
            .copied()
            .find(|&earlier| !view.seen.contains(earlier));
        match access {
            GlobalAccess::Read => self.reads.push(id),
            GlobalAccess::Write => {
                *self = Self {
                    write: Some(id),
                    ..Self::default()
                }
            }
            GlobalAccess::RelaxedLoad => self.atomic_reads.push(id),
            GlobalAccess::Increment(_) | GlobalAccess::RelaxedSwap(_) => {
                self.atomic_writes.push(id)
            }
        }
        race
    }
}

impl ReleaseSequence {
    fn observe(&self, view: &mut ThreadView, order: Ordering) {
        // Observing an update orders that update itself, even with no acquire.
        view.seen.absorb(&self.updates);
        match order {
            Acquire | AcqRel | SeqCst => view.seen.absorb(&self.released),
            _ => view.unacquired.absorb(&self.released),
        }
    }

    fn update(&mut self, id: usize, view: &mut ThreadView, order: Ordering) {
        self.observe(view, order);
        self.updates.insert(id);
        match order {
            Release | AcqRel | SeqCst => self.released.absorb(&view.seen),
            _ => self.released.absorb(&view.fenced),
        }
    }
}
