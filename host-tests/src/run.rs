//! One run of one case on one device: all that a case's body is given.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::panic::{self, AssertUnwindSafe};

use cuda_reduce_suite::{Outcome, TestOptions};
use fastrand::Rng;

use crate::device::Device;
use cuda_reduce_suite::watchdog::Watchdog;

/// Block sizes on both sides of each boundary that an algorithm may have.
pub const AWKWARD_SIZES: [u32; 20] = [
    1, 2, 3, 7, 17, 31, 32, 33, 45, 48, 64, 65, 96, 128, 255, 256, 513, 1000, 1023, 1024,
];

/// A failed check unwinds out of the case, so a body needs no `?`.
pub struct Run<'a> {
    pub device: &'a dyn Device,
    pub options: &'a TestOptions,
    pub watchdog: Watchdog,
    /// The kernel and shape of the last launch.
    pub last_launch: RefCell<String>,
    pub has_trapped: Cell<bool>,
    rng: RefCell<Rng>,
}

impl<'a> Run<'a> {
    /// Runs `body`. The inputs depend on the seed and `name`, and not on the device.
    pub fn execute(
        name: &str,
        device: &'a dyn Device,
        options: &'a TestOptions,
        watchdog: Watchdog,
        body: &dyn Fn(&Run),
    ) -> Outcome {
        let seed = BuildHasherDefault::<DefaultHasher>::default().hash_one((options.seed, name));
        let run = Self {
            device,
            options,
            watchdog,
            last_launch: RefCell::new("no launch yet".into()),
            has_trapped: Cell::new(false),
            rng: RefCell::new(Rng::with_seed(seed)),
        };
        match run.attempt(|| body(&run)) {
            Outcome::Failed(problem) => {
                let launch = run.last_launch.borrow();
                Outcome::Failed(format!("{launch}, seed {}\n{problem}", options.seed))
            }
            outcome => outcome,
        }
    }

    /// Runs `checks`, and returns their failure instead of ending the case.
    pub fn attempt(&self, checks: impl FnOnce()) -> Outcome {
        let Err(payload) = panic::catch_unwind(AssertUnwindSafe(checks)) else {
            return Outcome::Passed;
        };
        if let Some(outcome) = payload.downcast_ref::<Outcome>() {
            return outcome.clone();
        }
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or(payload.downcast_ref::<&str>().copied());
        Outcome::Failed(message.unwrap_or("a panic").into())
    }

    /// Every block size, or the awkward ones in a light sweep.
    pub fn block_sizes(&self) -> Vec<u32> {
        match self.options.light {
            true => AWKWARD_SIZES.to_vec(),
            false => (1..=1024).collect(),
        }
    }

    /// All of `items`, or a seeded quarter of them in a light sweep.
    pub fn thinned<T>(&self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut items = Vec::from_iter(items);
        if self.options.light {
            self.rng().shuffle(&mut items);
            items.truncate(items.len().div_ceil(4));
        }
        items
    }

    /// A seeded generator, different at each call.
    pub fn rng(&self) -> Rng {
        self.rng.borrow_mut().fork()
    }

    /// `len` seeded values: `run.random(size, |rng| rng.u32(..))`.
    pub fn random<T>(&self, len: u32, mut value: impl FnMut(&mut Rng) -> T) -> Vec<T> {
        let mut rng = self.rng();
        (0..len).map(|_| value(&mut rng)).collect()
    }
}

/// Ends the case as failed.
pub fn fail(problem: impl Display) -> ! {
    panic::resume_unwind(Box::new(Outcome::Failed(format!("{problem:#}"))))
}

/// Ends the case as skipped.
pub fn skip(reason: &str) -> ! {
    panic::resume_unwind(Box::new(Outcome::Skipped(reason.into())))
}

pub fn or_fail<T>(result: Result<T, impl Display>) -> T {
    result.unwrap_or_else(|error| fail(error))
}
