//! `cargo xtask bundle`: one folder that runs on a GPU machine with no Rust.

use anyhow::{Context, Result, ensure};
use cuda_reduce_suite::is_benchmark;
use xshell::cmd;

use crate::harness::Harness;
use crate::ptx::{self, Backends, Compilers};
use crate::tools::Tools;
use crate::{bench, peers, shell, workspace_root};

const MAX_MIB: u32 = 60;

pub fn run(tools: &Tools, backends: &Backends, archs: &[u32]) -> Result<()> {
    let compilers = Compilers::new(tools, backends)?;
    let binaries = [
        ("harness", Harness::build(tools)?.binary),
        ("bench", bench::build_binary(tools)?),
    ];
    let shell = shell()?;

    // Staged, so that a build that fails leaves the last bundle whole.
    let staging = tempfile::tempdir_in(workspace_root().join("target"))?;
    let staged = shell.create_dir(staging.path().join("bundle"))?;
    for (name, binary) in binaries {
        cmd!(shell, "strip -o {staged}/{name} {binary}")
            .quiet()
            .run()?;
    }
    // The benchmarks are for the newest architecture alone, as the peers' code is large.
    let newest = *archs.iter().max().context("no architecture")?;
    let mut units = ptx::units(&backends.selected, Some(archs))?;
    units.retain(|unit| unit.build.arch == newest || !is_benchmark(&unit.module));
    compilers.compile_all(&units, &staged.join("ptx"))?;
    peers::build(newest, &staged.join("peers"))?;

    let usage = cmd!(shell, "du -sm --apparent-size {staged}").read()?;
    let mib: u32 = usage
        .split('\t')
        .next()
        .context("du gave no size")?
        .parse()?;
    ensure!(
        mib < MAX_MIB,
        "the bundle is {mib} MiB, and must be under {MAX_MIB}"
    );

    let bundle = workspace_root().join("target/bundle");
    shell.remove_path(&bundle)?;
    std::fs::rename(staged, bundle)?;
    println!(
        "target/bundle is {mib} MiB. On the GPU machine, run `harness test --gpu` or `bench` from it."
    );
    Ok(())
}
