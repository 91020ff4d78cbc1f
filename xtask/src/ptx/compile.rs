//! Runs the two compilers.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use cuda_reduce_suite::{Backend, PtxDir, prune};
use xshell::{Cmd, Shell, cmd};

use super::{Unit, for_each};
use crate::tools::Tools;
use crate::{run_silently, shell, workspace_root};

const NVVM_MISSING: &str = "`--backend nvvm` needs Rust-CUDA from git: its toolchain, its \
    rustc_codegen_nvvm library on LD_LIBRARY_PATH, and a `[patch.crates-io]` for cuda_builder in \
    Cargo's configuration. Set NVVM_CARGO to a cargo that has these (see docs/harness.md)";

/// The compilers that the user chose.
#[derive(Args)]
pub struct Backends {
    /// The compiler of the kernels. Repeat it for both.
    #[arg(long = "backend", value_name = "BACKEND", default_value = "rustc")]
    pub selected: Vec<Backend>,
    /// The program that runs as `cargo` for the nvvm backend.
    #[arg(long, env = "NVVM_CARGO", default_value = "cargo")]
    pub nvvm_cargo: PathBuf,
    /// The ptxas for the nvvm backend's PTX, if its libNVVM is newer than CUDA 12.9.
    #[arg(long, env = "NVVM_PTXAS")]
    nvvm_ptxas: Option<PathBuf>,
}

impl Backends {
    pub fn ptxas<'a>(&'a self, tools: &'a Tools, backend: Backend) -> &'a Path {
        match (backend, &self.nvvm_ptxas) {
            (Backend::Nvvm, Some(ptxas)) => ptxas,
            _ => &tools.ptxas,
        }
    }
}

pub struct Compilers<'a> {
    tools: &'a Tools,
    nvvm_cargo: Option<&'a Path>,
}

impl<'a> Compilers<'a> {
    pub fn rustc_only(tools: &'a Tools) -> Self {
        Self {
            tools,
            nvvm_cargo: None,
        }
    }

    /// Fails at once if a chosen backend is not installed.
    pub fn new(tools: &'a Tools, backends: &'a Backends) -> Result<Self> {
        let uses_nvvm = backends.selected.contains(&Backend::Nvvm);
        let nvvm_cargo = uses_nvvm.then_some(backends.nvvm_cargo.as_path());
        let compilers = Self { tools, nvvm_cargo };
        if uses_nvvm {
            run_silently(compilers.nvvm_builder(&shell()?, "build")?).context(NVVM_MISSING)?;
        }
        Ok(compilers)
    }

    pub fn compile_all(&self, units: &[Unit], ptx_dir: &Path) -> Result<()> {
        for_each(units, |unit| {
            println!("compiling {unit}");
            self.compile(unit, ptx_dir).map(drop)
        })
    }

    /// Compiles a unit unless Cargo has it cached, puts its PTX where the harness looks, and
    /// returns it.
    pub fn compile(&self, unit: &Unit, ptx_dir: &Path) -> Result<String> {
        let shell = shell()?;
        shell.create_dir(unit.target_dir())?;
        let command = match unit.build.backend {
            Backend::Rustc => self.rustc(&shell, unit),
            Backend::Nvvm => self.nvvm(&shell, unit)?,
        };
        run_silently(command).with_context(|| format!("compiling {unit}"))?;
        let mut ptx = shell.read_file(compiler_output(unit))?;
        if unit.build.backend == Backend::Rustc && !unit.build.optimized {
            ptx = prune::reachable(&ptx, |_| true);
        }
        shell.write_file(unit.cached_ptx(), &ptx)?;
        PtxDir(ptx_dir.into()).write(unit.build, &unit.module, &ptx)?;
        Ok(ptx)
    }

    /// A static library under fat LTO is one LLVM module, so its assembly needs no linker.
    fn rustc<'s>(&self, shell: &'s Shell, unit: &Unit) -> Cmd<'s> {
        self.tools
            .device_cargo(shell, "rustc", unit.build.arch)
            .args(["--crate-type=staticlib", "--features", &unit.module])
            .args(cargo_args(unit, "ptx"))
            .arg("--")
            .arg(format!("--emit=asm={}", compiler_output(unit).display()))
    }

    fn nvvm<'s>(&self, shell: &'s Shell, unit: &Unit) -> Result<Cmd<'s>> {
        Ok(self
            .nvvm_builder(shell, "run")?
            .args([
                "--",
                &format!("--arch=compute_{}", unit.build.arch),
                "--output",
            ])
            .arg(compiler_output(unit))
            .args((!unit.build.optimized).then_some("--unoptimized"))
            .args([
                "--",
                &format!("--features=cuda_reduce_kernels/{}", unit.module),
            ])
            .args(cargo_args(unit, "release")))
    }

    fn nvvm_builder<'s>(&self, shell: &'s Shell, subcommand: &str) -> Result<Cmd<'s>> {
        let cargo = self.nvvm_cargo.context("the nvvm backend was not chosen")?;
        let target_dir = workspace_root().join("target/ptx/nvvm-builder");
        Ok(cmd!(
            shell,
            "{cargo} {subcommand} --quiet --target-dir {target_dir}"
        )
        .arg("--manifest-path=host-tests/nvvm/Cargo.toml")
        // Without it the modules' PTX files have one name, and each evicts the last.
        .env("__CARGO_DEFAULT_LIB_METADATA", "module"))
    }
}

fn compiler_output(unit: &Unit) -> PathBuf {
    unit.cached_ptx().with_extension("s")
}

/// A debug build leaves `core` optimised, as it is in an installed target.
fn cargo_args(unit: &Unit, profile: &str) -> Vec<String> {
    let mut args = vec![
        "--quiet".into(),
        format!("--target-dir={}", unit.target_dir().display()),
    ];
    if !unit.build.optimized {
        for package in ["cuda_reduce", "cuda_reduce_kernels"] {
            let settings = [
                "opt-level=0",
                "debug-assertions=true",
                "overflow-checks=true",
            ];
            let table = format!("profile.{profile}.package.{package}");
            args.extend(settings.map(|setting| format!("--config={table}.{setting}")));
        }
    }
    args
}
