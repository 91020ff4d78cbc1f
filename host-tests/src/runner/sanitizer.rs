//! Runs the light sweep under each tool of compute-sanitizer.

use std::process::Command;

use anyhow::Result;
use cuda_reduce_suite::{Outcome, SANITIZER_TOOLS, TestOptions};
use rayon::prelude::*;

use super::gpu::{AFTER_A_HANG, GpuModule};
use super::{Runner, worker};
use crate::case::Case;

const LOG_LINES_SHOWN: usize = 30;
/// The log decides, because a warning of racecheck's leaves the exit status at 0.
const CLEAN_SUMMARIES: [&str; 2] = ["ERROR SUMMARY: 0 errors", "RACECHECK SUMMARY: 0 hazards"];

impl Runner {
    /// One test for each tool and PTX file. Much of their work is on the CPU, so they overlap.
    pub(super) fn run_sanitizers(&self, modules: &[GpuModule], hung: bool) -> Result<()> {
        let jobs = modules
            .iter()
            .flat_map(|module| SANITIZER_TOOLS.map(|tool| (tool, module)));
        jobs.par_bridge().try_for_each(|(tool, module)| {
            let mut cases = module.selected(tool, &self.options);
            cases.retain(|case| {
                if case.is_huge {
                    let name = format!("{tool}/{}/{}", module.build, case.name);
                    self.record(
                        &name,
                        Outcome::Skipped("too large for the sanitizers".into()),
                    );
                }
                !case.is_huge
            });
            if !cases.is_empty() {
                let outcome = match hung {
                    true => Outcome::Skipped(AFTER_A_HANG.into()),
                    false => self.sanitize(tool, module, cases)?,
                };
                self.record(&format!("{tool}/{}/{}", module.build, module.name), outcome);
            }
            Ok(())
        })
    }

    fn sanitize(&self, tool: &str, module: &GpuModule, mut cases: Vec<&Case>) -> Result<Outcome> {
        let folder = tempfile::tempdir()?;
        let log_file = folder.path().join("log");
        let mut command = Command::new("compute-sanitizer");
        command
            .args(["--tool", tool, "--log-file"])
            .arg(&log_file)
            .arg(worker::program());

        let options = TestOptions {
            light: true,
            exhaustive: false,
            ..self.options.clone()
        };
        let mut problems = Vec::new();
        let mut any_passed = false;
        let record = |case: &Case, outcome| match outcome {
            Outcome::Passed => any_passed = true,
            Outcome::Failed(message) => problems.push(format!("{}: {message}", case.name)),
            skipped => self.record(&format!("{tool}/{}/{}", module.build, case.name), skipped),
        };
        let status = worker::run(
            command,
            &self.ptx,
            module.build,
            &options,
            &mut cases,
            record,
        )?;

        let log =
            std::fs::read_to_string(log_file).unwrap_or_else(|error| format!("no log: {error}"));
        let is_clean = CLEAN_SUMMARIES.iter().any(|summary| log.contains(summary));
        if !any_passed && problems.is_empty() {
            return Ok(Outcome::Skipped("all of its cases were skipped".into()));
        }
        if is_clean && status.success() && problems.is_empty() && cases.is_empty() {
            return Ok(Outcome::Passed);
        }
        problems.push(format!("{status}, with {} cases not run", cases.len()));
        problems.extend(log.lines().take(LOG_LINES_SHOWN).map(String::from));
        Ok(Outcome::Failed(problems.join("\n")))
    }
}
