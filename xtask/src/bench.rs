//! `cargo xtask bench`: builds our kernels and the peers for this machine's GPU, and times them.

use std::path::PathBuf;

use anyhow::{Context, Result};
use cuda_reduce_suite::{BenchOptions, is_benchmark};
use xshell::cmd;

use crate::ptx::{self, Backends, Compilers};
use crate::tools::Tools;
use crate::{peers, shell, workspace_root};

pub fn run(tools: &Tools, backends: &Backends, options: &BenchOptions) -> Result<()> {
    let compilers = Compilers::new(tools, backends)?;
    let arch = installed_arch().context("the benchmarks need an NVIDIA GPU, and nvidia-smi")?;
    let folder = tempfile::tempdir()?;
    // Newer cards have nothing more that the crate uses.
    let mut units = ptx::units(&backends.selected, Some(&[arch.min(90)]))?;
    units.retain(|unit| {
        is_benchmark(&unit.module) || ["examples", "fused"].contains(&&*unit.module)
    });
    compilers.compile_all(&units, &folder.path().join("ptx"))?;
    peers::build(arch, &folder.path().join("peers"))?;

    let BenchOptions {
        filters,
        csv,
        python,
    } = options;
    let (binary, folder) = (build_binary(tools)?, folder.path());
    let shell = xshell::Shell::new()?;
    let command = cmd!(
        shell,
        "{binary} --kernels {folder} --csv {csv} --python {python} -- {filters...}"
    );
    Ok(command.quiet().run()?)
}

pub fn build_binary(tools: &Tools) -> Result<PathBuf> {
    tools
        .host_cargo(&shell()?)
        .args([
            "build",
            "--quiet",
            "--release",
            "--package=cuda_reduce_bench",
        ])
        .args(["--features=cuda", "--target-dir=target"])
        .run()?;
    Ok(workspace_root().join("target/release/bench"))
}

/// The first GPU's compute capability: 90 for 9.0.
fn installed_arch() -> Result<u32> {
    let shell = shell()?;
    let query = "--query-gpu=compute_cap";
    let capability = cmd!(shell, "nvidia-smi --id=0 {query} --format=csv,noheader").read()?;
    Ok(capability.trim().replace('.', "").parse()?)
}
