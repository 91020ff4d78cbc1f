//! A strict CPU model of CUDA threads, warps, clusters, barriers and shared memory.
//!
//! A kernel is a closure that calls the functions in [`thread`]. Each simulated thread runs it as
//! a coroutine on the calling OS thread, in an order drawn from a seed. What would hang a GPU or
//! silently corrupt a result comes back as an [`Error`] that names the thread and source line;
//! [`ErrorKind`] lists what is caught.
//!
//! ```
//! use cuda_reduce_sim::{ErrorKind, run_block, thread};
//!
//! let reverse = |with_barrier: bool| {
//!     run_block(64, |rank| {
//!         let tile = thread::shared("tile", 64);
//!         let mut mirrored = [0];
//!         // SAFETY: `rank` is below 64, the length of `tile`.
//!         unsafe { thread::write(tile.add(rank as usize), &[rank as u8]) };
//!         if with_barrier {
//!             thread::barrier();
//!         }
//!         // SAFETY: as above.
//!         unsafe { thread::read(tile.add(63 - rank as usize), &mut mirrored) };
//!         mirrored[0]
//!     })
//! };
//! assert_eq!(reverse(true).unwrap()[0], 63);
//! assert_eq!(reverse(false).unwrap_err().kind(), ErrorKind::SharedRace);
//! ```
//!
//! # Limits
//!
//! - Only accesses made through [`thread`] are checked; plain pointer accesses are unseen.
//! - Threads switch only inside calls to [`thread`]. A spin loop that makes none never ends.
//! - Each thread has a 1 MiB stack. Overflowing it ends the process.
//! - A failed launch unwinds its threads, so it needs `panic = "unwind"`.
//! - The first launch wraps the process's panic hook, to learn the line of a thread's panic.

mod dim3;
mod error;
mod isa;
mod launch;
mod model;
mod runtime;
pub mod thread;

pub use dim3::Dim3;
pub use error::{Error, ErrorKind, Site};
pub use isa::Isa;
pub use launch::{Launch, run_block};
