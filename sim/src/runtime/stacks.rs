//! The pool of coroutine stacks.
//!
//! Mapping a stack costs far more than running a short thread, so stacks are kept. One pool
//! serves the process: a test harness starts an OS thread for every test, and the kernel limits
//! mappings by process.

use std::io;
use std::sync::{Condvar, Mutex, PoisonError};

use corosensei::stack::DefaultStack;

/// A stack and its guard page are two mappings, so this is half of Linux's default limit.
pub const MAX_STACKS: usize = 16_384;
/// Room for unoptimised frames. Pages are committed only when touched.
const STACK_BYTES: usize = 1 << 20;

struct Pool {
    idle: Vec<DefaultStack>,
    leased: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool {
    idle: Vec::new(),
    leased: 0,
});
static LEASE_ENDED: Condvar = Condvar::new();

/// The stacks of one launch, which go back to the pool on drop.
pub struct Lease {
    pub idle: Vec<DefaultStack>,
    count: usize,
}

impl Lease {
    /// Waits until other launches leave room for `count` stacks.
    pub fn new(count: usize) -> io::Result<Self> {
        let pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
        let mut pool = LEASE_ENDED
            .wait_while(pool, |pool| pool.leased + count > MAX_STACKS)
            .unwrap_or_else(PoisonError::into_inner);
        pool.leased += count;
        let kept = pool.idle.len().saturating_sub(count);
        let mut lease = Self {
            idle: pool.idle.split_off(kept),
            count,
        };
        drop(pool);
        while lease.idle.len() < count {
            lease.idle.push(DefaultStack::new(STACK_BYTES)?);
        }
        Ok(lease)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
        pool.idle.append(&mut self.idle);
        pool.leased -= self.count;
        LEASE_ENDED.notify_all();
    }
}
