//! Whether each chip that a user may name gets `redux.sync` and the conversions of fp8, or our own error.

use anyhow::{Result, ensure};

use crate::tools::Tools;
use crate::{run_silently, shell, workspace_root};

/// The newer ones do not imply the feature `sm_80`.
pub const ALL: [Option<&str>; 9] = [
    None,
    Some("sm_61"),
    Some("sm_88"),
    Some("sm_89"),
    Some("sm_100f"),
    Some("sm_103"),
    Some("sm_110"),
    Some("sm_120f"),
    Some("sm_121"),
];

pub fn check(tools: &Tools, chip: Option<&str>) -> Result<()> {
    let (shell, folder) = (shell()?, workspace_root().join("target/ptx/chips"));
    let output = shell
        .create_dir(&folder)?
        .join(chip.unwrap_or("none"))
        .with_extension("s");
    // Only our crates get the flag, so that all chips share one build of `core`.
    let flags = chip.into_iter().flat_map(|chip| {
        ["cuda_reduce", "cuda_reduce_kernels"].map(|package| {
            format!("--config=profile.ptx.package.{package}.rustflags=['-Ctarget-cpu={chip}']")
        })
    });
    let command = tools
        .device_cargo(&shell, "rustc", 0)
        .env("CARGO_ENCODED_RUSTFLAGS", "")
        .args([
            "--quiet",
            "--crate-type=staticlib",
            "--features=conversions,examples",
            "-Zprofile-rustflags",
        ])
        .args(flags)
        .arg("--target-dir")
        .arg(&folder)
        .args(["--", &format!("--emit=asm={}", output.display())]);
    match (chip, run_silently(command)) {
        (None | Some("sm_61"), built) => {
            let errors = built
                .err()
                .map(|errors| errors.to_string())
                .unwrap_or_default();
            let first = errors.lines().find(|line| line.starts_with("error"));
            ensure!(
                first.is_some_and(|line| line.contains("cuda_reduce needs sm_70")),
                "our error is not the first:\n{errors}"
            );
        }
        (Some(chip), built) => {
            built?;
            let ptx = shell.read_file(output)?;
            ensure!(
                ptx.contains(&format!(".target {chip}")),
                "the PTX is for another chip"
            );
            ensure!(ptx.contains("redux.sync"), "the PTX has no redux.sync");
            // sm_89 has them, but not in the version of PTX that rustc writes by default.
            let has_fp8 = !matches!(chip, "sm_88" | "sm_89");
            ensure!(
                ptx.contains("e4m3x2") == has_fp8,
                "fp8 instructions: expected {has_fp8}"
            );
        }
    }
    Ok(())
}
