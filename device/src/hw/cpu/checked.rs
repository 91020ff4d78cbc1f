//! The checks that only the simulator makes.

use cuda_reduce_sim::{ErrorKind, thread};

pub use thread::{enter_with as enter, with_common_operator};

pub const IS_SIMULATED: bool = true;

pub fn report_global_race(reason: &'static str) {
    thread::report(ErrorKind::GlobalRace, reason)
}

/// The block that a shared array belongs to, and with which its memory is freed.
#[derive(Clone, Copy)]
pub struct Owner(u64);

impl Owner {
    #[track_caller]
    pub fn current() -> Self {
        Self(thread::block_serial())
    }

    #[track_caller]
    pub fn check(self) {
        if self.0 != thread::block_serial() {
            thread::report(
                ErrorKind::InvalidSharedAccess,
                "the shared array belongs to another block, or to an earlier launch",
            )
        }
    }
}
