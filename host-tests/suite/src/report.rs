//! Collects outcomes and prints them.

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde::{Deserialize, Serialize};

/// Why a quick run skips a test.
pub const NEEDS_ALL: &str = "needs `--all`";

/// How one test ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    /// It ran and was right.
    Passed,
    /// What went wrong.
    Failed(String),
    /// Why it did not run.
    Skipped(String),
}

/// The outcomes of a run, by test name. Threads may share it.
#[derive(Default, Serialize, Deserialize)]
pub struct Report(Mutex<Vec<(String, Outcome)>>);

/// It draws only on a terminal.
static BAR: LazyLock<ProgressBar> = LazyLock::new(|| {
    let style = ProgressStyle::with_template("{elapsed:>4} {bar:40} {pos}/{len} {msg}");
    ProgressBar::no_length().with_style(style.expect("the template is valid"))
});

impl Report {
    /// Shows the progress of `work`, which records about so many outcomes.
    pub fn phase<R>(name: &'static str, outcomes: usize, work: impl FnOnce() -> R) -> R {
        BAR.reset();
        BAR.set_length(outcomes as u64);
        BAR.set_message(name);
        BAR.enable_steady_tick(Duration::from_millis(200));
        let result = work();
        BAR.finish_and_clear();
        result
    }

    /// Keeps an outcome, and prints it if it is a failure.
    pub fn record(&self, name: &str, outcome: Outcome) {
        if let Outcome::Failed(message) = &outcome {
            BAR.suspend(|| print_failure(name, message));
        }
        BAR.inc(1);
        self.0.lock().unwrap().push((name.into(), outcome));
    }

    /// Adds the outcomes of another program's report.
    pub fn merge(&self, other: Self) {
        self.0.lock().unwrap().extend(other.0.into_inner().unwrap());
    }

    /// Prints the summary. A run succeeds if something passed and nothing failed.
    pub fn finish(self) -> ExitCode {
        let outcomes = self.0.into_inner().unwrap();
        let (mut passed, mut failed) = (0, 0);
        let mut skips = BTreeMap::<_, Vec<_>>::new();
        println!();
        for (name, outcome) in &outcomes {
            match outcome {
                Outcome::Passed => passed += 1,
                Outcome::Skipped(reason) => skips.entry(reason).or_default().push(name),
                Outcome::Failed(_) => {
                    failed += 1;
                    print_failure(name, "");
                }
            }
        }
        for (reason, names) in skips {
            match names.len() {
                1 => println!("skipped {}: {reason}", names[0]),
                count => println!("skipped {} and {} more: {reason}", names[0], count - 1),
            }
        }
        if passed + failed == 0 {
            println!("no test ran");
        }
        let skipped = outcomes.len() - passed - failed;
        println!("{passed} passed, {failed} failed, {skipped} skipped");
        match passed > 0 && failed == 0 {
            true => ExitCode::SUCCESS,
            false => ExitCode::FAILURE,
        }
    }
}

fn print_failure(name: &str, message: &str) {
    let lines = message.lines().flat_map(|line| ["\n        ", line]);
    println!("FAILED  {name}{}", lines.collect::<String>());
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exit_code(outcomes: &[Outcome]) -> ExitCode {
        let report = Report::default();
        for outcome in outcomes {
            report.record("case", outcome.clone());
        }
        report.finish()
    }

    #[test]
    fn success_needs_a_pass_and_no_failure() {
        let (skip, failure) = (
            Outcome::Skipped("why".into()),
            Outcome::Failed("how".into()),
        );
        assert_eq!(
            exit_code(&[Outcome::Passed, skip.clone()]),
            ExitCode::SUCCESS
        );
        assert_eq!(exit_code(&[Outcome::Passed, failure]), ExitCode::FAILURE);
        assert_eq!(exit_code(&[skip]), ExitCode::FAILURE);
    }
}
