//! Times the crate beside its peers in one run, and checks every result. docs/performance.md
//! describes the method.

mod chains;
mod cub;
mod format;
mod fused;
mod gpu;
mod inputs;
mod item;
mod kernels;
mod launch;
mod layouts;
mod python;
mod reference;
mod report;
mod streams;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Parser;
use cuda_reduce_suite::BenchOptions;

use crate::gpu::Gpu;
use crate::report::Report;

#[derive(Parser)]
#[command(about = "Times cuda_reduce beside CUB and other peers")]
struct Cli {
    /// The folder that holds `ptx` and `peers` [default: this program's]
    #[arg(long, value_name = "FOLDER")]
    kernels: Option<PathBuf>,
    /// Draws the cases of the suite `cliffs`
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    options: BenchOptions,
}

fn main() -> Result<()> {
    let Cli {
        kernels,
        seed,
        options,
    } = Cli::parse();
    let beside_program = std::env::current_exe()?.with_file_name("");
    let gpu = Gpu::open(kernels.unwrap_or(beside_program))?;
    println!("GPU: {}", gpu.card);

    let mut report = Report::create(&options)?;
    kernels::run(&gpu, &mut report)?;
    chains::run(&gpu, &mut report)?;
    streams::run(&gpu, &options.python, &mut report)?;
    fused::run(&gpu, &options.python, &mut report)?;
    layouts::rows::run(&gpu, &options.python, &mut report)?;
    let worst = layouts::cliffs::run(&gpu, seed, &mut report)?;
    ensure!(
        !report.is_empty(),
        "no case has all of {:?} in its name",
        options.filters
    );
    report.print();
    worst.iter().for_each(|line| println!("{line}"));
    println!("wrote {}", options.csv.display());
    ensure!(
        report.wrong == 0,
        "{} cases failed or gave wrong results",
        report.wrong
    );
    Ok(())
}
