//! Runs the workspace's unit, integration and doc tests, and counts them.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use cuda_reduce_suite::{Outcome, Report, TestOptions};
use xshell::cmd;

use crate::{FEATURES, shell};

pub fn run(options: &TestOptions, report: &Report) -> Result<()> {
    // Several filters, or one with a slash, are aimed at the harness's tests.
    if options.filters.len() > 1 || options.filters.iter().any(|filter| filter.contains('/')) {
        return Ok(());
    }
    let shell = shell()?;
    let command = cmd!(shell, "cargo test --workspace --no-fail-fast {FEATURES}")
        .args([
            "--exclude=cuda_reduce_harness",
            "--exclude=cuda_reduce_kernels",
        ])
        .args(["--", "--color=never"])
        .args(options.exact.then_some("--exact"))
        .arg("--")
        .args(&options.filters);
    let mut child = Command::from(command).stdout(Stdio::piped()).spawn()?;

    let mut any_failed = false;
    for line in BufReader::new(child.stdout.take().context("no pipe")?).lines() {
        let line = line?;
        println!("{line}");
        if let Some((name, outcome)) = parse_result(&line) {
            any_failed |= matches!(outcome, Outcome::Failed(_));
            report.count(name, outcome);
        }
    }
    if !child.wait()?.success() && !any_failed {
        let message = "it did not build, or a test crashed: see cargo's output above";
        report.record("cargo test", Outcome::Failed(message.into()));
    }
    Ok(())
}

fn parse_result(line: &str) -> Option<(&str, Outcome)> {
    let (name, result) = line.strip_prefix("test ")?.split_once(" ... ")?;
    let outcome = match result {
        "ok" => Outcome::Passed,
        "FAILED" => Outcome::Failed("see cargo's output above".into()),
        "ignored" => Outcome::Skipped("marked `ignore` in its source".into()),
        other => Outcome::Skipped(other.strip_prefix("ignored, ")?.into()),
    };
    Some((name, outcome))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_lines_of_libtest() {
        let doc_test = parse_result("test src/lib.rs - sum (line 3) ... ok");
        assert_eq!(
            doc_test,
            Some(("src/lib.rs - sum (line 3)", Outcome::Passed))
        );
        let slow = parse_result("test a ... ignored, too slow");
        assert_eq!(slow, Some(("a", Outcome::Skipped("too slow".into()))));
        let failed = parse_result("test a ... FAILED");
        assert!(matches!(failed, Some(("a", Outcome::Failed(_)))));
        assert_eq!(parse_result("test result: ok. 1 passed; 0 failed"), None);
    }
}
