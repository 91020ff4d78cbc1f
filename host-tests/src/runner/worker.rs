//! GPU cases run in a child process, because a trap or a fault kills the context of its process.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result};
use clap::Args;
use cuda_reduce_suite::{Outcome, PtxBuild, TestOptions};

use super::SLOWDOWN;
use crate::case::Case;
use crate::cases;
use crate::device::{Gpu, PtxDir};
use crate::run::Run;
use cuda_reduce_suite::watchdog::{HUNG, Watchdog};

/// Starts each line on which the child gives the outcome of its next case.
const MARKER: &str = "outcome: ";

#[derive(Args)]
pub struct Job {
    #[arg(long)]
    build: PtxBuild,
    #[arg(long = "case")]
    cases: Vec<String>,
    #[command(flatten)]
    options: TestOptions,
}

pub fn program() -> PathBuf {
    std::env::current_exe().expect("the harness knows its own path")
}

/// The child's side: runs the cases in order, for as long as the context lives.
pub fn serve(ptx: &PtxDir, job: &Job) -> Result<()> {
    let gpu = Gpu::for_tests(ptx, job.build)?;
    let table = cases::all();
    let slowdown = if job.options.sanitize { SLOWDOWN } else { 1 };
    for name in &job.cases {
        let case = table
            .iter()
            .find(|case| case.name == *name)
            .context("no such case")?;
        let limit = u64::from(job.options.timeout) * slowdown;
        let watchdog = Watchdog::start(limit, |problem| reply(&Outcome::Failed(problem)));
        reply(&Run::execute(
            name,
            &gpu,
            &job.options,
            watchdog,
            &case.body,
        ));
        if !gpu.is_usable() {
            break;
        }
    }
    Ok(())
}

fn reply(outcome: &Outcome) {
    let json = serde_json::to_string(outcome).expect("an outcome is plain text");
    println!("{MARKER}{json}");
}

/// The parent's side. `command` ends in [`program`]. Takes at least one case off the front of
/// `cases`, and records the outcome of each that it takes.
pub fn run(
    mut command: Command,
    ptx: &PtxDir,
    build: PtxBuild,
    options: &TestOptions,
    cases: &mut &[&Case],
    mut record: impl FnMut(&Case, Outcome),
) -> Result<ExitStatus> {
    command
        .arg("--ptx")
        .arg(&ptx.0)
        .arg("worker")
        .arg(format!("--build={build}"));
    command.args(cases.iter().map(|case| format!("--case={}", case.name)));
    command.args(options.to_args()).stdout(Stdio::piped());
    let mut child = command
        .spawn()
        .with_context(|| format!("starting {:?}", command.get_program()))?;

    let given = cases.len();
    for line in BufReader::new(child.stdout.take().context("no pipe")?).lines() {
        let line = line?;
        match line.strip_prefix(MARKER) {
            Some(json) => {
                let case = cases
                    .split_off_first()
                    .context("more outcomes than cases")?;
                record(case, serde_json::from_str(json)?);
            }
            None => println!("{line}"),
        }
    }
    let status = child.wait()?;
    let crashed = !status.success() && status.code() != Some(HUNG);
    if (crashed || cases.len() == given)
        && let Some(case) = cases.split_off_first()
    {
        record(
            case,
            Outcome::Failed(format!("its process ended with {status}: see above")),
        );
    }
    Ok(status)
}
