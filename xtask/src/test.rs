//! `cargo xtask test`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use cuda_reduce_suite::{Backend, Outcome, Report, SANITIZER_TOOLS, TestOptions};

use crate::harness::Harness;
use crate::ptx::{self, Backends, Compilers, Unit};
use crate::tools::Tools;
use crate::{cargo_tests, shell};

pub fn run(tools: &Tools, options: &TestOptions, backends: &Backends) -> Result<ExitCode> {
    let compilers = Compilers::new(tools, backends)?;
    let harness = Harness::build(tools)?;
    let scratch = tempfile::tempdir()?;
    let shell = shell()?;
    let ptx_dir = shell.create_dir(scratch.path().join("ptx"))?;
    if options.gpu || options.sanitize {
        harness.command(&shell, &ptx_dir).arg("gpu").run()?;
    }

    let report = Report::default();
    cargo_tests::run(options, &report)?;

    let cases = harness.command(&shell, &ptx_dir).arg("list").read()?;
    let mut units = ptx::units(&backends.selected, None)?;
    units.retain(|unit| is_needed(unit, &cases, options));
    let mut program = ["cargo", "xtask", "test"].map(String::from).to_vec();
    for backend in &backends.selected {
        program.extend(["--backend".into(), backend.to_string()]);
    }
    ptx::for_each(&units, |unit| {
        let name = format!("ptx/{unit}");
        let ptxas = backends.ptxas(tools, unit.build.backend);
        let compiled = compilers.compile(unit, &ptx_dir);
        let outcome = match compiled.and_then(|ptx| ptx::check(ptxas, unit, &ptx)) {
            Ok(()) => Outcome::Passed,
            Err(error) => {
                let repeat = options.repeat_command(&program, &name);
                Outcome::Failed(format!("{error:#}\nrepeat: {repeat}"))
            }
        };
        report.record(&name, outcome);
        Ok(())
    })?;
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
    let selects = |kind, rest| options.selects(&format!("{kind}/{unit}{rest}"));
    let mut kinds = tools.iter().chain(&["ptx"]);
    kinds.any(|kind| selects(kind, ""))
        || own_cases.any(|case| tools.iter().chain(&["gpu"]).any(|kind| selects(kind, case)))
}
