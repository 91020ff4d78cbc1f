//! Runs the workspace's unit, integration and doc tests, and counts them.

use anyhow::Result;
use cuda_reduce_suite::{NEEDS_ALL, Outcome, Report, TestOptions};

use crate::tools::Tools;
use crate::{FEATURES, shell};

/// Each of its calls is built twice.
const SLOW_TEST: &str = "misuse_does_not_compile";

pub fn run(tools: &Tools, options: &TestOptions, is_quick: bool, report: &Report) -> Result<()> {
    // Several filters, or one with a slash, are aimed at the harness's tests.
    if options.filters.len() > 1 || options.filters.iter().any(|filter| filter.contains('/')) {
        return Ok(());
    }
    let shell = shell()?;
    let command = tools
        .test_cargo(&shell)
        .args(["test", "--workspace", "--no-fail-fast", FEATURES])
        .args([
            "--exclude=cuda_reduce_harness",
            "--exclude=cuda_reduce_kernels",
        ])
        .args(["--", "--color=never"])
        .args(is_quick.then(|| format!("--skip={SLOW_TEST}")))
        .args(options.exact.then_some("--exact"))
        .arg("--")
        .args(&options.filters);
    let output = Report::phase("cargo test", 0, || command.quiet().ignore_status().output())?;

    let (stdout, mut rest) = (String::from_utf8_lossy(&output.stdout), Vec::new());
    for line in stdout.lines() {
        match parse_result(line) {
            Some((name, outcome)) => report.record(name, outcome),
            None if line.is_empty()
                || line.starts_with("running ")
                || line.starts_with("test result: ok") => {}
            None => rest.push(line),
        }
    }
    if is_quick {
        report.record(SLOW_TEST, Outcome::Skipped(NEEDS_ALL.into()));
    }
    if !output.status.success() {
        let errors = String::from_utf8_lossy(&output.stderr);
        rest.extend(errors.lines().skip_while(|line| !line.starts_with("error")));
        report.record("cargo test", Outcome::Failed(rest.join("\n")));
    }
    Ok(())
}

fn parse_result(line: &str) -> Option<(&str, Outcome)> {
    let (name, result) = line.strip_prefix("test ")?.split_once(" ... ")?;
    let outcome = match result {
        "ok" => Outcome::Passed,
        "FAILED" => Outcome::Failed("see `cargo test` below".into()),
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
