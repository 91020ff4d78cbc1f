//! What the simulator and the GPU have in common.

mod gpu;
mod shape;
mod simulator;

use std::ffi::c_void;
use std::sync::MutexGuard;

use anyhow::Result;
use cuda_reduce::Resources;

pub use cuda_reduce_suite::{PtxDir, card::Card};
pub use gpu::{Gpu, parts};
pub use shape::Shape;
pub use simulator::Simulator;

/// Every byte of fresh memory. As a float of any width it is huge, where a NaN would pass
/// unnoticed through a maximum.
pub const POISON: u8 = 0x7b;

pub trait Device {
    /// Poisoned memory on a 256-byte boundary.
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>>;

    /// Does the slow work of a module's first launch, which must not look like a hang.
    fn load(&self, _call: &Call) -> Result<()> {
        Ok(())
    }

    /// What a launch of a kernel has to work with.
    fn resources(&self, _module: &str, _kernel: &str) -> Result<Resources> {
        Ok(Resources::default())
    }

    /// Whether it launches clusters, and its kernels were compiled for them.
    fn has_clusters(&self) -> bool;

    /// Whether memory can still be read after a trap.
    fn survives_a_trap(&self) -> bool {
        false
    }

    /// Keeps other cases from launching, so that a trap or a hang is blamed on the right kernel.
    fn take_turn(&self) -> Option<MutexGuard<'_, ()>> {
        None
    }

    /// Runs a kernel and waits for it.
    fn launch(&self, call: &Call) -> Result<Ending>;
}

/// One allocation. Offsets are in bytes, and a range outside it panics.
pub trait Memory {
    fn address(&self) -> *mut u8;
    fn write(&self, offset: usize, bytes: &[u8]) -> Result<()>;
    fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()>;
    /// Copies the first `bytes` to `offset`, which is past them.
    fn copy_prefix(&self, bytes: usize, offset: usize) -> Result<()>;
}

/// A launch, in the forms that both devices need.
pub struct Call<'a> {
    pub module: &'a str,
    pub name: &'a str,
    pub shape: Shape,
    /// For the GPU: the address of each parameter.
    pub params: &'a [*mut c_void],
    /// For the simulator: what each thread runs, and the seed of their order.
    pub thread: &'a dyn Fn(),
    pub seed: u64,
}

pub enum Ending {
    Returned,
    Trapped(String),
}
