//! `cargo xtask lint`: rustfmt and clippy, with warnings as errors.

use anyhow::Result;
use xshell::cmd;

use crate::package::RUSTC_EXAMPLE;
use crate::ptx::Modules;
use crate::tools::Tools;
use crate::{FEATURES, shell};

const DENY_WARNINGS: [&str; 2] = ["--", "-Dwarnings"];
const OUTSIDE_THE_WORKSPACE: &[&str] = &[
    "examples/rust-cuda/build.rs",
    "examples/rust-cuda/kernels/src/lib.rs",
    "examples/rust-cuda/src/main.rs",
    "examples/rustc-nvptx/build.rs",
    "examples/rustc-nvptx/kernels/src/lib.rs",
    "examples/rustc-nvptx/kernels/tests/simulator.rs",
    "examples/rustc-nvptx/src/main.rs",
    "host-tests/nvvm/src/main.rs",
    "host-tests/nvvm/module/src/lib.rs",
];

pub fn run(tools: &Tools) -> Result<()> {
    let shell = shell()?;
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(
        shell,
        "rustfmt --check --edition 2024 {OUTSIDE_THE_WORKSPACE...}"
    )
    .run()?;

    // The host build of a user's kernel crate has no simulator.
    cmd!(
        shell,
        "cargo clippy --package cuda_reduce {DENY_WARNINGS...}"
    )
    .run()?;
    tools
        .host_cargo(&shell)
        .args(["clippy", "--workspace", "--all-targets", FEATURES])
        .arg("--features=cuda_reduce_harness/cuda,cuda_reduce_bench/cuda")
        .args(DENY_WARNINGS)
        .run()?;

    // The cargo in its build script inherits clippy, which so sees the GPU's code too.
    tools
        .example_cargo(&shell)
        .args(["clippy", "--workspace", "--all-targets"])
        .args(RUSTC_EXAMPLE)
        .args(DENY_WARNINGS)
        .arg("-Dclippy::undocumented_unsafe_blocks")
        .run()?;

    let modules = Modules::read()?.names.join(",");
    // With and without the instructions of sm_80.
    for arch in [70, 90] {
        tools
            .device_cargo(&shell, "clippy", arch)
            .args(["--features", &modules])
            .arg(format!("--target-dir=target/ptx/lint-sm_{arch}"))
            .args(DENY_WARNINGS)
            .run()?;
    }
    Ok(())
}
