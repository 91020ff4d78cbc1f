//! What xtask, the harness and the benchmarks share.

#[cfg(feature = "cuda")]
pub mod card;
mod options;
mod ptx_build;
mod ptx_dir;
mod report;
pub mod watchdog;

pub use options::{BenchOptions, TestOptions};
pub use ptx_build::{Backend, PtxBuild};
pub use ptx_dir::{PtxDir, is_benchmark};
pub use report::{Outcome, Report};

/// The tools of compute-sanitizer. Each is also the first part of its tests' names.
pub const SANITIZER_TOOLS: [&str; 4] = ["memcheck", "racecheck", "synccheck", "initcheck"];
