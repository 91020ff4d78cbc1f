//! Compiles the kernel modules to PTX, and checks the result.

mod assemble;
pub mod chips;
mod compile;
pub mod footprints;
mod hazards;
mod narrow_stores;
mod units;

use std::path::Path;

use anyhow::{Result, ensure};

pub use assemble::bytes_of;
pub use compile::{Backends, Compilers};
pub use units::{Modules, Unit, for_each, units};

const PROBLEMS_SHOWN: usize = 20;

/// Looks for the hazards in a unit's PTX, assembles it, and checks what its kernels use.
pub fn check(ptxas: &Path, unit: &Unit, ptx: &str) -> Result<()> {
    let mut problems = hazards::find(ptx, unit.build.arch, unit.expects_redux);
    problems.extend(narrow_stores::find(ptx));
    let log = assemble::log(ptxas, unit, ptx)?;
    problems.extend(assemble::find_excess(&log, unit.build.optimized));

    let count = problems.len();
    problems.truncate(PROBLEMS_SHOWN);
    let (file, problems) = (unit.cached_ptx(), problems.join("\n"));
    ensure!(
        count == 0,
        "{count} problem(s) in {}\n{problems}",
        file.display()
    );
    Ok(())
}
