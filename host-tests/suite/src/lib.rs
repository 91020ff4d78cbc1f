//! What xtask, the harness and the benchmarks share.

#[cfg(feature = "cuda")]
pub mod card;
#[cfg(feature = "cuda")]
#[path = "../../../examples/launch_in_clusters.rs"]
mod launch_in_clusters;
mod options;
pub mod prune;
mod ptx_build;
mod ptx_dir;
mod report;
pub mod watchdog;

#[cfg(feature = "cuda")]
pub use launch_in_clusters::launch_in_clusters;
pub use options::{BenchOptions, TestOptions};
pub use ptx_build::{Backend, PtxBuild};
pub use ptx_dir::{PtxDir, is_benchmark};
pub use report::{NEEDS_ALL, Outcome, Report};

/// The tools of compute-sanitizer. Each is also the first part of its tests' names.
pub const SANITIZER_TOOLS: [&str; 4] = ["memcheck", "racecheck", "synccheck", "initcheck"];

/// Runs the manual's examples. The packaged crate could not reach these files.
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/choosing.md")]
#[doc = include_str!("../../../docs/row-programs.md")]
#[doc = include_str!("../../../docs/simulator.md")]
mod manual {}
