//! One table of cases, run on the simulator and on the GPU. docs/harness.md describes it.

#[macro_use]
mod sweep;
mod buffer;
mod case;
mod cases;
mod demo;
mod device;
mod expect;
mod launch;
mod reference;
mod run;
mod runner;
mod samples;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use cuda_reduce_suite::{PtxBuild, TestOptions};

use crate::device::{Card, Gpu, PtxDir};
use crate::runner::{Runner, worker};

#[derive(Parser)]
#[command(about = "Runs the cases of cuda_reduce on the simulator and on the GPU")]
struct Cli {
    /// The folder of compiled kernels [default: `ptx`, beside this program]
    #[arg(long, value_name = "FOLDER")]
    ptx: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run real kernels, on the GPU if there is one and else on the simulator.
    Demo,
    /// Run the cases on the simulator and on the GPU.
    Test {
        #[command(flatten)]
        options: TestOptions,
        /// Write the outcomes here, for xtask to sum up.
        #[arg(long, hide = true)]
        report: Option<PathBuf>,
        /// A word of the command that repeats a test.
        #[arg(long, hide = true)]
        repeat_with: Vec<String>,
    },
    /// List the cases.
    List,
    /// Name the GPU, or fail if there is none.
    Gpu,
    /// Compile one module into the driver's cache.
    #[command(hide = true)]
    Jit {
        build: PtxBuild,
        module: String,
        part: u32,
    },
    /// Run cases on the GPU for a parent process.
    #[command(hide = true)]
    Worker(worker::Job),
}

fn main() -> Result<ExitCode> {
    let cli = Cli::parse();
    let beside_program = std::env::current_exe()?.with_file_name("ptx");
    let ptx = PtxDir(cli.ptx.unwrap_or(beside_program));
    match cli.command {
        Command::Demo => demo::run(&ptx)?,
        Command::List => cases::all()
            .iter()
            .for_each(|case| println!("{}", case.name)),
        Command::Gpu => println!("GPU: {}", Card::find()?),
        Command::Jit {
            build,
            module,
            part,
        } => drop(Gpu::open(&ptx, build)?.module(&module, part)?),
        Command::Worker(job) => worker::serve(&ptx, &job)?,
        Command::Test {
            options,
            report: report_file,
            mut repeat_with,
        } => {
            if repeat_with.is_empty() {
                repeat_with.extend(std::env::args().take_while(|word| word != "test"));
                repeat_with.push("test".into());
            }
            let report = Runner::new(ptx, options, repeat_with).run()?;
            match report_file {
                Some(file) => std::fs::write(file, serde_json::to_string(&report)?)?,
                None => return Ok(report.finish()),
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}
