//! Runs the cases on the GPU, for each build that the card can run.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::Result;
use cuda_reduce_suite::{Outcome, PtxBuild, SANITIZER_TOOLS, TestOptions};
use rayon::prelude::*;

use super::{Runner, worker};
use crate::case::Case;
use crate::device::{Card, parts};
use cuda_reduce_suite::watchdog::HUNG;

pub const AFTER_A_HANG: &str = "an earlier kernel hung";
const TRAP_QUEUES: usize = 5;

/// One PTX file and its cases.
pub struct GpuModule<'a> {
    pub build: PtxBuild,
    pub name: &'a str,
    pub cases: Vec<&'a Case>,
}

impl<'a> GpuModule<'a> {
    /// The cases that the filters select, as `KIND/BUILD/MODULE` or `KIND/BUILD/MODULE/CASE`.
    pub fn selected(&self, kind: &str, options: &TestOptions) -> Vec<&'a Case> {
        let selects = |name: &str| options.selects(&format!("{kind}/{}/{name}", self.build));
        let cases = self.cases.iter().copied();
        cases
            .filter(|case| self.build.optimized || !case.is_optimized_only)
            .filter(|case| selects(self.name) || selects(&case.name))
            .collect()
    }
}

impl Runner {
    /// The modules that are wanted and can run. Records the cases of those that cannot as skipped.
    pub(super) fn runnable_modules<'a>(&self, cases: &'a [Case]) -> Result<Vec<GpuModule<'a>>> {
        let card = match Card::find() {
            Err(error) if self.options.gpu || self.options.sanitize => return Err(error),
            card => card.inspect(|card| println!("GPU: {card}")),
        };
        let mut by_module = BTreeMap::<_, Vec<_>>::new();
        for case in cases {
            by_module.entry(case.module()).or_default().push(case);
        }
        let tools: &[&str] = if self.options.sanitize {
            &SANITIZER_TOOLS
        } else {
            &[]
        };

        let mut modules = Vec::new();
        for build in self.ptx.builds()? {
            for (&name, cases) in &by_module {
                let module = GpuModule {
                    build,
                    name,
                    cases: cases.clone(),
                };
                let mut kinds = tools.iter().chain(&["gpu"]);
                let is_wanted = kinds.any(|kind| !module.selected(kind, &self.options).is_empty());
                let has_ptx = self.ptx.file(build, name).exists();
                // Only some modules have a debug build.
                if !is_wanted || !has_ptx && !build.optimized {
                    continue;
                }
                match &card {
                    Err(error) => self.skip(&module, &error.to_string()),
                    Ok(card) if !card.runs(build) => {
                        self.skip(&module, &format!("too new for {card}"))
                    }
                    Ok(_) if !has_ptx => self.skip(&module, "its module did not compile"),
                    Ok(_) => modules.push(module),
                }
            }
        }
        Ok(modules)
    }

    fn skip(&self, module: &GpuModule, reason: &str) {
        for case in module.selected("gpu", &self.options) {
            let name = format!("gpu/{}/{}", module.build, case.name);
            self.record(&name, Outcome::Skipped(reason.into()));
        }
    }

    /// Fills the driver's cache from several processes, so that the workers need not compile in
    /// turn. A module that fails here fails again in its cases, which report it.
    pub(super) fn compile_for_gpu(&self, modules: &[GpuModule]) {
        let jobs = modules
            .iter()
            .flat_map(|module| (0..parts(module.build)).map(move |part| (module, part)));
        jobs.par_bridge().for_each(|(module, part)| {
            let mut command = Command::new(worker::program());
            command.arg("--ptx").arg(&self.ptx.0);
            command
                .args([
                    "jit",
                    &module.build.to_string(),
                    module.name,
                    &part.to_string(),
                ])
                .output()
                .ok();
        });
    }

    /// Returns whether a kernel hung.
    pub(super) fn run_on_gpu(&self, modules: &[GpuModule]) -> Result<bool> {
        let hung = AtomicBool::new(false);
        for same_build in modules.chunk_by(|a, b| a.build == b.build) {
            let cases = same_build
                .iter()
                .flat_map(|module| module.selected("gpu", &self.options));
            let (traps, others): (Vec<_>, Vec<_>) = cases.partition(|case| case.traps());
            // Each trap costs a new context, which is slow to make, so they run beside the rest.
            let traps = traps.chunks(traps.len().div_ceil(TRAP_QUEUES).max(1));
            let queues = Vec::from_iter([&others[..]].into_iter().chain(traps));
            queues
                .par_iter()
                .try_for_each(|queue| self.run_queue(same_build[0].build, queue, &hung))?;
        }
        Ok(hung.into_inner())
    }

    fn run_queue(&self, build: PtxBuild, cases: &[&Case], hung: &AtomicBool) -> Result<()> {
        let options = TestOptions {
            sanitize: false,
            ..self.options.clone()
        };
        let record =
            |case: &Case, outcome| self.record(&format!("gpu/{build}/{}", case.name), outcome);
        let mut rest = cases.to_vec();
        // A trap or a fault ends a worker, and the next one takes over.
        while !rest.is_empty() && !hung.load(Relaxed) {
            let command = Command::new(worker::program());
            let status = worker::run(command, &self.ptx, build, &options, &mut rest, record)?;
            hung.fetch_or(status.code() == Some(HUNG), Relaxed);
        }
        for case in rest {
            record(case, Outcome::Skipped(AFTER_A_HANG.into()));
        }
        Ok(())
    }
}
