//! The registers, shared memory and instructions of some kernels, against a committed table. One
//! register more can cost a kernel a third of its speed, and no other test would notice.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use cuda_reduce_suite::Backend;
use object::{Object, ObjectSection};
use serde::{Deserialize, Serialize};

use super::{Compilers, Unit, assemble, bytes_of, units};
use crate::tools::Tools;
use crate::workspace_root;

const TABLE: &str = "host-tests/footprints.csv";
const INSTRUCTION_BYTES: u64 = 16;
/// Any edit moves a few instructions.
const PERCENT_OF_SLACK: u64 = 3;

#[derive(Debug, Deserialize, Serialize)]
struct Footprint {
    module: String,
    kernel: String,
    registers: u32,
    shared_bytes: u32,
    instructions: u64,
}

pub fn covers(unit: &Unit) -> bool {
    unit.build.to_string() == "rustc-sm_90"
        && ["examples", "fused", "bench_kernels"].contains(&&*unit.module)
}

/// The unit must have been assembled.
pub fn check(unit: &Unit) -> Result<()> {
    let mut recorded = BTreeMap::new();
    for row in csv::Reader::from_path(workspace_root().join(TABLE))?.deserialize() {
        let row: Footprint = row?;
        if row.module == unit.module {
            recorded.insert(row.kernel.clone(), row);
        }
    }
    let mut changes = Vec::new();
    for now in measure(unit)? {
        match recorded.remove(&now.kernel) {
            Some(before) if now.is_like(&before) => {}
            Some(before) => changes.push(format!(
                "{}: {}, and was {}",
                now.kernel,
                now.figures(),
                before.figures()
            )),
            None => changes.push(format!("{} is new", now.kernel)),
        }
    }
    changes.extend(recorded.keys().map(|kernel| format!("{kernel} is gone")));
    ensure!(
        changes.is_empty(),
        "{}\nIf the benchmarks are no slower, run `cargo xtask footprints` to update {TABLE}",
        changes.join("\n")
    );
    Ok(())
}

pub fn refresh(tools: &Tools) -> Result<()> {
    let (ptx_dir, mut rows) = (tempfile::tempdir()?, Vec::new());
    for unit in units(&[Backend::Rustc], None)?.into_iter().filter(covers) {
        let ptx = Compilers::rustc_only(tools).compile(&unit, ptx_dir.path())?;
        assemble::log(&tools.ptxas, &unit, &ptx)?;
        rows.extend(measure(&unit)?);
    }
    let mut table = csv::Writer::from_path(workspace_root().join(TABLE))?;
    rows.iter().try_for_each(|row| table.serialize(row))?;
    Ok(table.flush()?)
}

impl Footprint {
    fn is_like(&self, before: &Self) -> bool {
        (self.registers, self.shared_bytes) == (before.registers, before.shared_bytes)
            && 100 * self.instructions.abs_diff(before.instructions)
                <= PERCENT_OF_SLACK * before.instructions
    }

    fn figures(&self) -> String {
        format!(
            "{} registers, {} shared bytes, {} instructions",
            self.registers, self.shared_bytes, self.instructions
        )
    }
}

fn measure(unit: &Unit) -> Result<Vec<Footprint>> {
    let log = std::fs::read_to_string(unit.cached_ptx().with_extension("log"))?;
    let cubin = std::fs::read(unit.cached_ptx().with_extension("cubin"))?;
    let cubin = object::File::parse(&*cubin)?;
    let mut rows = Vec::new();
    for entry in log.split("Compiling entry function '").skip(1) {
        let (kernel, rest) = entry.split_once('\'').context("the log names no kernel")?;
        // One size of handle stands for all.
        if kernel.contains("_handle") && !kernel.ends_with("256") {
            continue;
        }
        let (_, usage) = rest
            .split_once("Used ")
            .context("the log has no registers")?;
        let code = cubin
            .section_by_name(&format!(".text.{kernel}"))
            .context("the kernel has no code")?;
        rows.push(Footprint {
            module: unit.module.clone(),
            kernel: kernel.into(),
            registers: usage.split(' ').next().unwrap_or_default().parse()?,
            shared_bytes: bytes_of(usage, "smem"),
            instructions: code.size() / INSTRUCTION_BYTES,
        });
    }
    rows.sort_by(|a, b| a.kernel.cmp(&b.kernel));
    Ok(rows)
}
