//! The project's commands. docs/harness.md describes them.

mod bench;
mod bundle;
mod cargo_tests;
mod chart;
mod harness;
mod lint;
mod package;
mod peers;
mod ptx;
mod test;
mod tools;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use cuda_reduce_suite::{Backend, BenchOptions, TestOptions};
use xshell::{Cmd, Shell};

use crate::harness::Harness;
use crate::ptx::{Backends, Compilers};
use crate::tools::Tools;

/// The features of the crate, all of which are tested and linted.
const FEATURES: &str =
    "--features=cuda_reduce/sim,cuda_reduce/float8,cuda_reduce/half,cuda_reduce/num-complex";

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "The commands of cuda_reduce")]
enum Command {
    /// Run a real kernel, on the GPU if there is one and else on the simulator.
    Demo,
    /// Run the cargo tests, the PTX checks, and the cases on the simulator and the GPU.
    Test {
        #[command(flatten)]
        options: TestOptions,
        #[command(flatten)]
        backends: Backends,
    },
    /// Time the crate beside its peers on the GPU, and write a CSV.
    Bench {
        #[command(flatten)]
        options: BenchOptions,
        #[command(flatten)]
        backends: Backends,
    },
    /// Record the registers, shared memory and instructions that `test` expects of some kernels.
    Footprints,
    /// Draw the README's chart from a benchmark's CSV.
    Chart {
        #[arg(default_value = "docs/bench.csv")]
        csv: PathBuf,
        #[arg(default_value = "docs/speedup.svg")]
        svg: PathBuf,
    },
    /// Pack target/bundle, which runs on a GPU machine with no Rust.
    Bundle {
        #[command(flatten)]
        backends: Backends,
        /// A compute capability to build for. Repeat it for several.
        #[arg(long = "arch", value_name = "ARCH", default_values_t = [75, 90])]
        archs: Vec<u32>,
    },
    /// Pack the crates, and build the example projects against them outside the checkout.
    Package {
        #[command(flatten)]
        backends: Backends,
    },
    /// Run rustfmt and clippy on all code, for the host and for the GPU.
    Lint,
}

fn main() -> Result<ExitCode> {
    match Command::parse() {
        Command::Test { options, backends } => {
            return test::run(&Tools::install()?, &options, &backends);
        }
        Command::Demo => demo(&Tools::install()?)?,
        Command::Footprints => ptx::footprints::refresh(&Tools::install()?)?,
        Command::Chart { csv, svg } => chart::run(&csv, &svg)?,
        Command::Bench { options, backends } => {
            bench::run(&Tools::install()?, &backends, &options)?
        }
        Command::Bundle { backends, archs } => bundle::run(&Tools::install()?, &backends, &archs)?,
        Command::Package { backends } => package::run(&Tools::install()?, &backends)?,
        Command::Lint => lint::run(&Tools::install()?)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn demo(tools: &Tools) -> Result<()> {
    let harness = Harness::build(tools)?;
    // One build for every card, and one with the faster instructions.
    let mut units = ptx::units(&[Backend::Rustc], Some(&[70, 80]))?;
    units.retain(|unit| ["examples", "fused"].contains(&unit.module.as_str()));
    let ptx_dir = tempfile::tempdir()?;
    Compilers::rustc_only(tools).compile_all(&units, ptx_dir.path())?;
    let shell = shell()?;
    Ok(harness.command(&shell, ptx_dir.path()).arg("demo").run()?)
}

fn workspace_root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().expect("xtask is inside the workspace")
}

/// Runs commands in the workspace's root.
fn shell() -> Result<Shell> {
    let shell = Shell::new()?;
    shell.change_dir(workspace_root());
    Ok(shell)
}

/// Builds run side by side, so their output shows only when they fail.
fn run_silently(command: Cmd) -> Result<()> {
    let output = command.quiet().ignore_status().output()?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(())
}
