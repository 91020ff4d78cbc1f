//! Runs the selected cases everywhere that they can run.

mod gpu;
mod sanitizer;
pub mod worker;

use std::time::Instant;

use anyhow::Result;
use cuda_reduce::sim::Isa;
use cuda_reduce_suite::{NEEDS_ALL, Outcome, Report, SANITIZER_TOOLS, TestOptions};
use rayon::prelude::*;

use crate::case::Case;
use crate::cases;
use crate::device::{Card, PtxDir, Simulator};
use crate::run::Run;
use cuda_reduce_suite::watchdog::Watchdog;

/// How much longer than the GPU the simulator and the sanitizers may take.
const SLOWDOWN: u64 = 10;

/// They take most of the simulator's time, and `examples`, `places`, `programs` and `stress` run much the same code.
const SLOW_MODULES: [&str; 6] = ["arrays", "clusters", "fused", "grid", "groups", "rows"];

pub struct Runner {
    ptx: PtxDir,
    options: TestOptions,
    /// The start of the command that repeats a test.
    program: Vec<String>,
    report: Report,
}

impl Runner {
    pub fn new(ptx: PtxDir, options: TestOptions, program: Vec<String>) -> Self {
        Self {
            ptx,
            options,
            program,
            report: Report::default(),
        }
    }

    pub fn run(self) -> Result<Report> {
        let cases = cases::all();
        let gpu_modules = self.runnable_modules(&cases)?;
        self.run_on_simulator(&cases);
        if !gpu_modules.is_empty() {
            let count = |kind: &str| {
                let cases = gpu_modules
                    .iter()
                    .map(|module| module.selected(kind, &self.options).len());
                cases.sum()
            };
            timed("JIT", 0, || self.compile_for_gpu(&gpu_modules));
            let hung = timed("GPU", count("gpu"), || self.run_on_gpu(&gpu_modules))?;
            if self.options.sanitize {
                let jobs = SANITIZER_TOOLS.len() * gpu_modules.len();
                timed("sanitizers", jobs, || {
                    self.run_sanitizers(&gpu_modules, hung)
                })?;
            }
        }
        Ok(self.report)
    }

    fn run_on_simulator(&self, cases: &[Case]) {
        let isas = [("sm_70", Isa::Sm70), ("sm_90", Isa::Sm90)];
        let named = |case: &Case, isa_name| format!("sim/{isa_name}/{}", case.name);
        let runs = cases
            .iter()
            .flat_map(|case| isas.map(|(name, isa)| (named(case, name), case, isa)));
        let runs = Vec::from_iter(runs.filter(|(name, ..)| self.options.selects(name)));
        let is_quick = self.options.is_quick(Card::find().is_ok());
        timed("simulator", runs.len(), || {
            runs.iter().par_bridge().for_each(|(name, case, isa)| {
                let is_slow = *isa == Isa::Sm70 || SLOW_MODULES.contains(&case.module());
                let repeats = *isa == Isa::Sm70
                    && SLOW_MODULES.contains(&case.module())
                    && !self.options.exhaustive
                    && self.options.filters.is_empty();
                let outcome = match is_quick && is_slow {
                    false if repeats => {
                        Outcome::Skipped("slow, and run for sm_90: add `--exhaustive`".into())
                    }
                    true => Outcome::Skipped(NEEDS_ALL.into()),
                    false => self.simulate(name, case, *isa),
                };
                self.record(name, outcome);
            })
        });
    }

    fn simulate(&self, name: &str, case: &Case, isa: Isa) -> Outcome {
        if let Some(reason) = case.gpu_only {
            return Outcome::Skipped(reason.into());
        }
        let options = TestOptions {
            sanitize: false,
            ..self.options.clone()
        };
        let (name, repeat) = (name.to_owned(), options.repeat_command(&self.program, name));
        let watchdog = Watchdog::start(u64::from(options.timeout) * SLOWDOWN, move |problem| {
            let failure = Outcome::Failed(format!("{problem}\nrepeat: {repeat}"));
            Report::default().record(&name, failure);
        });
        let options = TestOptions {
            light: !options.exhaustive,
            ..options
        };
        Run::execute(&case.name, &Simulator(isa), &options, watchdog, &case.body)
    }

    fn record(&self, name: &str, mut outcome: Outcome) {
        if let Outcome::Failed(message) = &mut outcome {
            *message += &format!(
                "\nrepeat: {}",
                self.options.repeat_command(&self.program, name)
            );
        }
        self.report.record(name, outcome);
    }
}

fn timed<R>(phase: &'static str, outcomes: usize, work: impl FnOnce() -> R) -> R {
    let start = Instant::now();
    let result = Report::phase(phase, outcomes, work);
    println!("{phase}: {:.1} s", start.elapsed().as_secs_f64());
    result
}
