//! `cargo xtask test`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use cuda_reduce_suite::{Backend, NEEDS_ALL, Outcome, Report, SANITIZER_TOOLS, TestOptions};

use crate::harness::Harness;
use crate::ptx::{self, Backends, Compilers, Unit, chips, footprints};
use crate::tools::Tools;
use crate::{cargo_tests, run_silently, shell};

pub fn run(tools: &Tools, options: &TestOptions, backends: &Backends) -> Result<ExitCode> {
    let compilers = Compilers::new(tools, backends)?;
    let harness = Harness::build(tools)?;
    let scratch = tempfile::tempdir()?;
    let shell = shell()?;
    let ptx_dir = shell.create_dir(scratch.path().join("ptx"))?;
    let find_gpu = harness.command(&shell, &ptx_dir).arg("gpu");
    let has_gpu = match run_silently(find_gpu) {
        Err(error) if options.gpu || options.sanitize => return Err(error),
        found => found.is_ok(),
    };
    let (report, is_quick) = (Report::default(), options.is_quick(has_gpu));
    cargo_tests::run(tools, options, is_quick, &report)?;

    let cases = harness.command(&shell, &ptx_dir).arg("list").read()?;
    let mut units = ptx::units(&backends.selected, None)?;
    units.retain(|unit| is_needed(unit, &cases, options));
    let mut program = ["cargo", "xtask", "test"].map(String::from).to_vec();
    for backend in &backends.selected {
        program.extend(["--backend".into(), backend.to_string()]);
    }
    let record = |name: &str, result: Option<Result<()>>| {
        let outcome = match result {
            None => Outcome::Skipped(NEEDS_ALL.into()),
            Some(Ok(())) => Outcome::Passed,
            Some(Err(error)) => {
                let repeat = options.repeat_command(&program, name);
                Outcome::Failed(format!("{error:#}\nrepeat: {repeat}"))
            }
        };
        report.record(name, outcome);
    };
    let check = |unit: &Unit| {
        let ptxas = backends.ptxas(tools, unit.build.backend);
        ptx::check(ptxas, unit, &compilers.compile(unit, &ptx_dir)?)
    };
    Report::phase("PTX", units.len(), || {
        ptx::for_each(&units, |unit| {
            // The row programs take as long to compile as the other two that have footprints.
            let is_due = !is_quick || footprints::covers(unit) && unit.module != "fused";
            if unit.repeats_others()
                && !(has_gpu || options.exhaustive || !options.filters.is_empty())
            {
                let reason = "much the same code as other builds: add `--all --exhaustive`";
                report.record(&format!("ptx/{unit}"), Outcome::Skipped(reason.into()));
                return Ok(());
            }
            record(&format!("ptx/{unit}"), is_due.then(|| check(unit)));
            let name = format!("ptx/{unit}/footprints");
            if footprints::covers(unit) && options.selects(&name) {
                match tools.is_users_toolkit {
                    true => report.record(
                        &name,
                        Outcome::Skipped("they were recorded with another ptxas".into()),
                    ),
                    false => record(&name, is_due.then(|| footprints::check(unit))),
                }
            }
            Ok(())
        })
    })?;
    Report::phase("chips", chips::ALL.len(), || {
        for chip in chips::ALL {
            let name = format!("chips/{}", chip.unwrap_or("none"));
            if options.selects(&name) {
                record(&name, (!is_quick).then(|| chips::check(tools, chip)));
            }
        }
    });
    if !backends.selected.contains(&Backend::Nvvm) && options.selects("ptx/nvvm") {
        let reason = "needs Rust-CUDA's toolchain and `--backend nvvm`";
        report.record("ptx/nvvm", Outcome::Skipped(reason.into()));
    }

    let report_file = scratch.path().join("report.json");
    let finished = harness
        .command(&shell, &ptx_dir)
        .args([Path::new("test"), Path::new("--report"), &report_file])
        .args(program.iter().map(|word| format!("--repeat-with={word}")))
        .args(options.to_args())
        .run();
    match finished {
        Ok(()) => report.merge(serde_json::from_str(&shell.read_file(report_file)?)?),
        Err(_) => report.record(
            "harness",
            Outcome::Failed("it ended early: see above".into()),
        ),
    }
    Ok(report.finish())
}

/// Whether the filters select the unit's PTX check, or a test that runs its PTX.
fn is_needed(unit: &Unit, cases: &str, options: &TestOptions) -> bool {
    let names = cases
        .lines()
        .filter_map(|case| case.strip_prefix(&unit.module));
    let mut own_cases = names.filter(|rest| rest.starts_with('/'));
    let tools: &[&str] = if options.sanitize {
        &SANITIZER_TOOLS
    } else {
        &[]
    };
    let selects = |kind: &str, rest| options.selects(&format!("{kind}/{unit}{rest}"));
    let mut kinds = tools.iter().chain(&["ptx"]);
    kinds.any(|kind| selects(kind, ""))
        || footprints::covers(unit) && selects("ptx", "/footprints")
        || own_cases.any(|case| tools.iter().chain(&["gpu"]).any(|kind| selects(kind, case)))
}
