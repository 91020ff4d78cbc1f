//! Checks that a kernel pays for the scratch of each version of the crate that it calls, and no more.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cuda_reduce_suite::Backend;
use serde_json::Value;
use xshell::{Cmd, cmd};

use super::archives::Archives;
use super::project::{KERNELS_MANIFEST, Project};
use crate::ptx::{Backends, bytes_of};
use crate::shell;
use crate::tools::Tools;

const OTHER_VERSION: &str = "999.0.0";
/// Each kernel's name, and what it makes of `x`. They share one PTX module.
const KERNELS: [(&str, &str); 3] = [
    ("no_call", "x + 1"),
    ("one_version", "cuda_reduce::block_reduce_sum(x)"),
    (
        "two_versions",
        "cuda_reduce::block_reduce_sum(x) + other::block_reduce_sum(!x)",
    ),
];

pub fn check(
    tools: &Tools,
    backends: &Backends,
    backend: Backend,
    archives: &Archives,
) -> Result<()> {
    let project = Project::from_archives(backend, archives)?;
    add_kernels(&project, backend, &archives.relabelled(OTHER_VERSION)?)?;
    let (shell, nvvm_cargo) = (&project.shell, &backends.nvvm_cargo);
    let ptx = compile(match backend {
        Backend::Rustc => tools.example_cargo(shell),
        Backend::Nvvm => {
            // cuda_std accepts a newer glam than it compiles with.
            cmd!(shell, "{nvvm_cargo} generate-lockfile --quiet").run()?;
            cmd!(shell, "{nvvm_cargo} update glam@0.34 --precise 0.30.10").run()?;
            cmd!(shell, "{nvvm_cargo}")
        }
    })?;

    let ptxas = backends.ptxas(tools, backend);
    let [none, one, two] = KERNELS.map(|(kernel, _)| shared_bytes(ptxas, &ptx, kernel));
    let (none, one, two) = (none?, one?, two?);
    println!("{backend}: shared bytes with no call {none}, one version {one}, two versions {two}");
    ensure!(none == 0, "a kernel that makes no call has shared memory");
    ensure!(
        one > 0 && two == 2 * one,
        "each version must have scratch of its own"
    );
    Ok(())
}

fn add_kernels(project: &Project, backend: Backend, other_version: &Path) -> Result<()> {
    let path = other_version.display();
    let dependency = format!("[dependencies.other]\npackage = 'cuda_reduce'\npath = '{path}'\n");
    project.append(KERNELS_MANIFEST, &dependency)?;

    let entry = match backend {
        Backend::Rustc => {
            r#"#[cfg(target_arch = "nvptx64")] #[unsafe(no_mangle)] pub unsafe extern "ptx-kernel" fn"#
        }
        Backend::Nvvm => "#[kernel] pub unsafe fn",
    };
    let kernels = KERNELS.map(|(name, result)| {
        format!("{entry} {name}(x: u32, out: *mut u32) {{ unsafe {{ *out = {result} }} }}\n")
    });
    project.append("kernels/src/lib.rs", &kernels.concat())
}

/// Runs the project's build script, and gives the PTX that it made with no warning from the crate.
fn compile(cargo: Cmd) -> Result<PathBuf> {
    let messages = cargo
        .args([
            "check",
            "--quiet",
            "--message-format=json-render-diagnostics",
        ])
        .read()?;
    let out_dir = serde_json::Deserializer::from_str(&messages)
        .into_iter::<Value>()
        .filter_map(|message| Some(PathBuf::from(message.ok()?["out_dir"].as_str()?)))
        .find(|out_dir| out_dir.join("kernels.ptx").exists())
        .context("no build script made kernels.ptx")?;

    let log = shell()?.read_file(out_dir.with_file_name("stderr"))?;
    ensure!(
        !log.contains("`cuda_reduce` (lib) generated"),
        "cuda_reduce gave warnings:\n{log}"
    );
    Ok(out_dir.join("kernels.ptx"))
}

fn shared_bytes(ptxas: &Path, ptx: &Path, kernel: &str) -> Result<u32> {
    let (shell, cubin) = (shell()?, ptx.with_extension("cubin"));
    let log = cmd!(
        shell,
        "{ptxas} --verbose --gpu-name sm_75 --entry {kernel} -o {cubin} {ptx}"
    )
    .read_stderr()?;
    Ok(bytes_of(&log, "smem"))
}
