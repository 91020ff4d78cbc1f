//! Installs rust-src, ptxas and the libcuda stub under target/tools, where they are missing.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Cmd, Shell, cmd};

use crate::{shell, workspace_root};

const TOOLKIT_VARIABLE: &str = "CUDA_12_PATH";
// Cargo's only way to take rust-src from outside the toolchain's folder.
const RUST_LIBRARY_VARIABLE: &str = "__CARGO_TESTS_ONLY_SRC_ROOT";
// The same in NVIDIA's toolkit and in conda-forge's packages.
const PTXAS: &str = "bin/ptxas";
const LIBCUDA_STUB: &str = "targets/x86_64-linux/lib/stubs/libcuda.so";
const RUST_LIBRARY: &str = "lib/rustlib/src/rust/library";
// CUDA 13 dropped sm_70.
const CUDA_PACKAGES: [&str; 2] = ["cuda-nvcc-tools=12.9", "cuda-driver-dev_linux-64=12.9"];

const HOW_TO_INSTALL: &str = "could not install rust-src, ptxas and the libcuda stub under target/. \
    Either put micromamba on PATH, or run `rustup component add rust-src` and set CUDA_12_PATH to \
    a CUDA 12 toolkit";

pub struct Tools {
    pub ptxas: PathBuf,
    pub is_users_toolkit: bool,
    rust_library: PathBuf,
    /// Holds the stub in `lib64`, where `cust`'s build script looks for it.
    stub_root: PathBuf,
}

impl Tools {
    pub fn install() -> Result<Self> {
        let shell = shell()?;
        let folder = workspace_root().join("target/tools");
        let rust_library = rust_library(&shell, &folder.join("rust-src"))?;
        let toolkit = cuda_toolkit(&shell, &folder.join("cuda"))?;

        let stub_root = folder.join("stub");
        for name in ["libcuda.so", "libcuda.so.1"] {
            let copy = shell.create_dir(stub_root.join("lib64"))?.join(name);
            if !copy.exists() {
                shell.copy_file(toolkit.join(LIBCUDA_STUB), copy)?;
            }
        }
        Ok(Self {
            ptxas: toolkit.join(PTXAS),
            is_users_toolkit: env::var_os(TOOLKIT_VARIABLE).is_some(),
            rust_library,
            stub_root,
        })
    }

    /// Cargo, able to link `cust` with no CUDA installed.
    pub fn host_cargo<'a>(&self, shell: &'a Shell) -> Cmd<'a> {
        cmd!(shell, "cargo").env("CUDA_LIBRARY_PATH", &self.stub_root)
    }

    /// The same, for what runs kernels on the simulator.
    pub fn test_cargo<'a>(&self, shell: &'a Shell) -> Cmd<'a> {
        let wrapper = workspace_root().join("xtask/rustc-without-inlining");
        self.host_cargo(shell)
            .env("RUSTC_WORKSPACE_WRAPPER", wrapper)
    }

    /// Cargo for a host program whose build script compiles kernels with rustc.
    pub fn example_cargo<'a>(&self, shell: &'a Shell) -> Cmd<'a> {
        self.host_cargo(shell)
            .env(RUST_LIBRARY_VARIABLE, &self.rust_library)
    }

    /// A cargo subcommand on the kernels, for rustc's own GPU target.
    pub fn device_cargo<'a>(&self, shell: &'a Shell, subcommand: &str, arch: u32) -> Cmd<'a> {
        cmd!(
            shell,
            "cargo {subcommand} --package cuda_reduce_kernels --profile ptx"
        )
        .args(["--target=nvptx64-nvidia-cuda", "-Zbuild-std=core"])
        .env("RUSTC_BOOTSTRAP", "1")
        .env(RUST_LIBRARY_VARIABLE, &self.rust_library)
        .env("CARGO_ENCODED_RUSTFLAGS", format!("-Ctarget-cpu=sm_{arch}"))
    }

    /// The `LD_LIBRARY_PATH` under which a program linked to libcuda starts, driver or no driver.
    pub fn library_path(&self) -> Result<OsString> {
        let inherited = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        // SAFETY: loading the driver runs only its own initialisers, as linking to it does.
        if unsafe { libloading::Library::new("libcuda.so.1") }.is_ok() {
            return Ok(inherited);
        }
        let folders = env::split_paths(&inherited).filter(|folder| folder != Path::new(""));
        Ok(env::join_paths(
            folders.chain([self.stub_root.join("lib64")]),
        )?)
    }
}

fn rust_library(shell: &Shell, prefix: &Path) -> Result<PathBuf> {
    let sysroot = cmd!(shell, "rustc --print sysroot").read()?;
    let in_toolchain = Path::new(&sysroot).join(RUST_LIBRARY);
    if in_toolchain.exists() {
        return Ok(in_toolchain);
    }
    let version = cmd!(shell, "rustc --version").read()?;
    let version = version.split(' ').nth(1).context("rustc gave no version")?;
    let prefix = prefix.join(version);
    let package = format!("rust-src={version}");
    install_if_missing(shell, &prefix, &[RUST_LIBRARY], &[&package]).context(HOW_TO_INSTALL)?;
    Ok(prefix.join(RUST_LIBRARY))
}

fn cuda_toolkit(shell: &Shell, prefix: &Path) -> Result<PathBuf> {
    let files = [PTXAS, LIBCUDA_STUB];
    let Some(toolkit) = env::var_os(TOOLKIT_VARIABLE) else {
        install_if_missing(shell, prefix, &files, &CUDA_PACKAGES).context(HOW_TO_INSTALL)?;
        return Ok(prefix.into());
    };
    let toolkit = std::path::absolute(toolkit)?;
    for file in files {
        ensure!(
            toolkit.join(file).exists(),
            "{TOOLKIT_VARIABLE} has no {file}"
        );
    }
    Ok(toolkit)
}

pub fn install_if_missing(
    shell: &Shell,
    prefix: &Path,
    files: &[&str],
    packages: &[&str],
) -> Result<()> {
    if files.iter().all(|file| prefix.join(file).exists()) {
        return Ok(());
    }
    cmd!(shell, "micromamba create --yes --quiet --prefix {prefix}")
        .args(["--override-channels", "--channel", "conda-forge"])
        .args(packages)
        .run()?;
    Ok(())
}
