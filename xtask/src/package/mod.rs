//! `cargo xtask package`: packs the crates, and uses them as a user would.

mod archives;
mod project;
mod scratch;

use anyhow::Result;
use cuda_reduce_suite::Backend;
use xshell::cmd;

use crate::ptx::Backends;
use crate::shell;
use crate::tools::Tools;
use archives::Archives;
use project::Project;

/// Cargo's arguments for the example that needs no Rust-CUDA.
pub const RUSTC_EXAMPLE: [&str; 2] = [
    "--manifest-path=examples/rustc-nvptx/Cargo.toml",
    "--target-dir=target/example",
];

pub fn run(tools: &Tools, backends: &Backends) -> Result<()> {
    let shell = shell()?;
    tools
        .example_cargo(&shell)
        .args(["build", "--quiet"])
        .args(RUSTC_EXAMPLE)
        .run()?;

    let archives = Archives::pack()?;
    test_kernels(&Project::from_archives(Backend::Rustc, &archives)?)?;
    test_kernels(&Project::from_git(Backend::Rustc)?)?;

    for &backend in &backends.selected {
        scratch::check(tools, backends, backend, &archives)?;
    }
    Ok(())
}

fn test_kernels(project: &Project) -> Result<()> {
    let shell = &project.shell;
    cmd!(shell, "cargo test --quiet")
        .args(["--package=rustc_nvptx_kernels", "--test=simulator"])
        .run()?;
    Ok(())
}
