//! Options, names and reports that xtask and the harness share.

mod options;
mod ptx_build;
mod report;

pub use options::TestOptions;
pub use ptx_build::{Backend, PtxBuild};
pub use report::{Outcome, Report};

/// The tools of compute-sanitizer. Each is also the first part of its tests' names.
pub const SANITIZER_TOOLS: [&str; 4] = ["memcheck", "racecheck", "synccheck", "initcheck"];
