//! Finds threads whose operators have one type but act differently, such as two function pointers.
//!
//! Each thread offers its operand. The first two threads of a meeting are neighbours, so their
//! operands are a fair input for any operator, and every thread must make the same of them.

use std::cell::OnceCell;
use std::rc::Rc;

use super::caller::Caller;
use super::fault::{Checked, Fault};
use crate::ErrorKind;

pub struct Probe {
    pub operands: [Vec<u32>; 2],
    first_answer: OnceCell<(Caller, Vec<u32>)>,
}

impl Probe {
    pub fn answer(&self, caller: &Caller, answer: Vec<u32>) -> Checked {
        let (first, expected) = self.first_answer.get_or_init(|| (*caller, answer.clone()));
        if answer == *expected {
            return Ok(());
        }
        let summary = "every thread must pass the same operator";
        Err(Fault::new(ErrorKind::MismatchedCollectives, summary)
            .by(first, "has one operator")
            .by(caller, "has another"))
    }
}

struct Offer {
    operand: Vec<u32>,
    probe: Option<Rc<Probe>>,
}

/// By thread. Empty until first used, so that other kernels pay nothing at their meetings.
#[derive(Default)]
pub struct Offers(Vec<Option<Offer>>);

impl Offers {
    /// Gives false, and does nothing, if the thread is within a call for which it has made an offer.
    pub fn add(&mut self, thread: usize, operand: Vec<u32>) -> bool {
        self.0.resize_with(self.0.len().max(thread + 1), || None);
        let is_first = self.0[thread].is_none();
        self.0[thread].get_or_insert(Offer {
            operand,
            probe: None,
        });
        is_first
    }

    pub fn take(&mut self, thread: usize) -> Option<Rc<Probe>> {
        self.0.get_mut(thread)?.take()?.probe
    }

    /// Gives all of `threads` the probe of the first.
    pub fn meet(&mut self, threads: impl Iterator<Item = usize> + Clone) -> Option<()> {
        let mut offers = threads.clone().map(|thread| self.0.get(thread)?.as_ref());
        let (first, second) = (offers.next()??, offers.next()??);
        let probe = first.probe.clone().unwrap_or_else(|| {
            Rc::new(Probe {
                operands: [first.operand.clone(), second.operand.clone()],
                first_answer: OnceCell::new(),
            })
        });
        for thread in threads {
            self.0.get_mut(thread)?.as_mut()?.probe = Some(probe.clone());
        }
        Some(())
    }
}
