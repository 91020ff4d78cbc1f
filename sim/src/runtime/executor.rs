//! The loop that resumes threads until a launch ends.

use std::panic::{AssertUnwindSafe, catch_unwind};

use corosensei::{Coroutine, CoroutineResult};

use super::stacks::Lease;
use super::{current, panics};
use crate::model::fault::{Checked, Fault};
use crate::model::machine::Machine;
use crate::model::run_queue::ThreadId;
use crate::{ErrorKind, Launch};

/// Runs `kernel(rank in the grid)` in every thread of a valid launch.
pub fn execute(launch: &Launch, kernel: &dyn Fn(u32)) -> Checked {
    let block_threads = launch.block.volume() as usize;
    let resident_threads = launch.slots() * block_threads;
    let stacks = Lease::new(resident_threads).map_err(|error| {
        let summary = format_args!("cannot map stacks for {resident_threads} threads: {error}");
        Fault::new(ErrorKind::InvalidLaunch, summary)
    })?;
    panics::watch();
    // Declared first so that it is dropped last: unwinding threads still use the machine.
    let _machine = current::Installed::new(Machine::new(*launch));
    let coroutines = (0..resident_threads).map(|_| None).collect();
    let mut executor = Executor {
        kernel,
        block_threads,
        cluster_size: launch.cluster_size(),
        coroutines,
        stacks,
    };

    (0..launch.slots() / launch.cluster_size()).for_each(|place| executor.start_cluster(place));
    if let Err(payload) = catch_unwind(AssertUnwindSafe(|| executor.run())) {
        current::with(|machine| {
            let fault = panics::to_fault(machine, &*payload);
            machine.report(fault);
        });
    }
    current::with(Machine::outcome)
}

struct Executor<'k> {
    kernel: &'k dyn Fn(u32),
    block_threads: usize,
    cluster_size: usize,
    /// By slot, then thread rank.
    coroutines: Vec<Option<Coroutine<u32, (), ()>>>,
    stacks: Lease,
}

impl Executor<'_> {
    fn run(&mut self) {
        while let Some((thread, reply)) = current::with(Machine::next_step) {
            let entry = &mut self.coroutines[thread.slot * self.block_threads + thread.rank];
            let coroutine = entry.as_mut().expect("a ready thread has not returned");
            if coroutine.resume(reply) == CoroutineResult::Return(()) {
                self.stacks
                    .idle
                    .extend(entry.take().map(Coroutine::into_stack));
                if current::with(Machine::retire) {
                    self.start_cluster(thread.slot / self.cluster_size);
                }
            }
        }
    }

    fn start_cluster(&mut self, place: usize) {
        if current::with(|machine| machine.start_cluster(place)) {
            let size = self.cluster_size;
            (place * size..(place + 1) * size).for_each(|slot| self.start_block(slot));
        }
    }

    fn start_block(&mut self, slot: usize) {
        let block = current::with(|machine| machine.start_block(slot));
        let (kernel, threads) = (self.kernel, self.block_threads);
        let first_rank = block * threads as u32;
        for (rank, entry) in (first_rank..).zip(&mut self.coroutines[slot * threads..][..threads]) {
            let stack = self
                .stacks
                .idle
                .pop()
                .expect("the lease covers every resident thread");
            let body = move |yielder: &_, _| current::as_thread(yielder, || kernel(rank));
            // SAFETY: `body` borrows only the kernel, which outlives `self`, and `self` drops
            // every coroutine.
            *entry = Some(unsafe { Coroutine::with_stack_unchecked(stack, body) });
        }
    }
}

impl Drop for Executor<'_> {
    fn drop(&mut self) {
        for (index, entry) in self.coroutines.iter_mut().enumerate() {
            let Some(mut coroutine) = entry.take() else {
                continue;
            };
            let (slot, rank) = (index / self.block_threads, index % self.block_threads);
            // Destructors may ask which thread they are in.
            current::with(|machine| machine.running = ThreadId { slot, rank });
            coroutine.force_unwind();
            self.stacks.idle.push(coroutine.into_stack());
        }
    }
}
