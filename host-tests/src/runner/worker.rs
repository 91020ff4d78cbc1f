//! GPU cases run in a child process, because a trap or a fault kills the context of its process.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result};
use clap::Args;
use cuda_reduce_suite::{Outcome, PtxBuild, TestOptions};

use super::SLOWDOWN;
use crate::case::Case;
use crate::cases;
use crate::device::{Gpu, PtxDir};
use crate::run::Run;
use cuda_reduce_suite::watchdog::{HUNG, Watchdog};

/// Starts each line on which the child gives the outcome of a case.
const MARKER: &str = "outcome: ";
/// More would only queue in the driver.
const MOST_THREADS: usize = 8;

#[derive(Args)]
pub struct Job {
    #[arg(long)]
    build: PtxBuild,
    #[arg(long)]
    threads: usize,
    #[arg(long = "case")]
    cases: Vec<String>,
    #[command(flatten)]
    options: TestOptions,
}

pub fn program() -> PathBuf {
    std::env::current_exe().expect("the harness knows its own path")
}

/// The child's side: runs the cases, for as long as the context lives. Launches are in turn, but
/// threads overlap the making of inputs and the checking of results, which take longer.
pub fn serve(ptx: &PtxDir, job: &Job) -> Result<()> {
    let gpu = Gpu::open(ptx, job.build)?;
    let table = cases::all();
    let find = |name| {
        table
            .iter()
            .find(|case| case.name == name)
            .context("no such case")
    };
    let cases: Vec<_> = job
        .cases
        .iter()
        .map(String::as_str)
        .map(find)
        .collect::<Result<_>>()?;
    let queue = Mutex::new(cases.into_iter());
    let next = || queue.lock().unwrap().next().filter(|_| gpu.is_usable());
    // Two huge cases at once may not fit in memory.
    let huge_turn = Mutex::new(());
    let work = || {
        // It fails only if the context is dead, and then there is nothing to do.
        if gpu.bind_to_thread().is_ok() {
            while let Some(case) = next() {
                let _turn = case.is_huge.then(|| huge_turn.lock());
                run_case(&gpu, case, &job.options);
            }
        }
    };
    thread::scope(|scope| (0..job.threads).for_each(|_| _ = scope.spawn(work)));
    Ok(())
}

/// Says nothing of a case that another's kernel cut short, so that the next worker runs it again.
fn run_case(gpu: &Gpu, case: &Case, options: &TestOptions) {
    let slowdown = if options.sanitize { SLOWDOWN } else { 1 };
    let (name, limit) = (case.name.clone(), u64::from(options.timeout) * slowdown);
    let watchdog = Watchdog::start(limit, move |problem| {
        reply(&name, &Outcome::Failed(problem))
    });
    let outcome = Run::execute(&case.name, gpu, options, watchdog, &case.body);
    if outcome == Outcome::Passed || !gpu.was_killed_by_another() {
        reply(&case.name, &outcome);
    }
}

fn reply(name: &str, outcome: &Outcome) {
    let json = serde_json::to_string(&(name, outcome)).expect("an outcome is plain text");
    println!("{MARKER}{json}");
}

/// The parent's side. `command` ends in [`program`]. Takes at least one case out of `cases`, and
/// records the outcome of each that it takes.
pub fn run(
    mut command: Command,
    ptx: &PtxDir,
    build: PtxBuild,
    options: &TestOptions,
    cases: &mut Vec<&Case>,
    mut record: impl FnMut(&Case, Outcome),
) -> Result<ExitStatus> {
    let alone = options.sanitize || cases.iter().any(|case| case.traps());
    let threads = if alone {
        1
    } else {
        rayon::current_num_threads().min(MOST_THREADS)
    };
    command.arg("--ptx").arg(&ptx.0).arg("worker");
    command.args([format!("--build={build}"), format!("--threads={threads}")]);
    command.args(cases.iter().map(|case| format!("--case={}", case.name)));
    command.args(options.to_args()).stdout(Stdio::piped());
    let mut child = command
        .spawn()
        .with_context(|| format!("starting {:?}", command.get_program()))?;

    let given = cases.len();
    for line in BufReader::new(child.stdout.take().context("no pipe")?).lines() {
        let line = line?;
        let Some(json) = line.strip_prefix(MARKER) else {
            println!("{line}");
            continue;
        };
        let (name, outcome): (String, _) = serde_json::from_str(json)?;
        let index = cases.iter().position(|case| case.name == name);
        record(
            cases.remove(index.context("an outcome of no case")?),
            outcome,
        );
    }
    let status = child.wait()?;
    let crashed = !status.success() && status.code() != Some(HUNG);
    if (crashed || cases.len() == given) && !cases.is_empty() {
        let problem =
            format!("its process, running {threads} at a time, ended with {status}: see above");
        record(cases.remove(0), Outcome::Failed(problem));
    }
    Ok(status)
}
