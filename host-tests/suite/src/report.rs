//! Collects outcomes and prints them.

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

const FAILURES_REPEATED_IN_FULL: usize = 10;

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

impl Report {
    /// Prints an outcome and keeps it. Skips wait for the summary, which groups them by reason.
    pub fn record(&self, name: &str, outcome: Outcome) {
        match &outcome {
            Outcome::Passed => println!("ok      {name}"),
            Outcome::Failed(message) => print_failure(name, message),
            Outcome::Skipped(_) => {}
        }
        self.count(name, outcome);
    }

    /// Keeps an outcome that another program has printed.
    pub fn count(&self, name: &str, outcome: Outcome) {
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
                Outcome::Failed(message) => {
                    failed += 1;
                    let in_full = failed <= FAILURES_REPEATED_IN_FULL;
                    print_failure(name, if in_full { message } else { "" });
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
            report.count("case", outcome.clone());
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
