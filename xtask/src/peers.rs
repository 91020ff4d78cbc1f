//! Builds the benchmarks' CUDA C++ peers, with an nvcc and a CUB of their own.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;
use xshell::{Shell, cmd};

use crate::tools::install_if_missing;
use crate::{shell, workspace_root};

const SOURCES: &str = "host-tests/bench/peers";
/// The folder of the peers that need no building.
const PYTHON: &str = "python";
const NVCC: &str = "bin/nvcc";
const NVCC_PACKAGES: [&str; 3] = ["cuda-version=13.0", "cuda-nvcc-impl", "cuda-cudart-static"];
/// NVIDIA's own wheel, whose CUB is newer than any toolkit's.
const CUB_PACKAGE: &str = "cuda-cccl==1.2.1";
const CUB_HEADERS: &str = "cuda/cccl/headers/include";
/// Flushing subnormals spares the peers' divisions and exponentials a slow path.
const FLAGS: [&str; 3] = ["-std=c++17", "-O3", "-ftz=true"];
const OUTPUTS: [(&str, &[&str]); 3] = [
    ("kernels.fatbin", &["-fatbin"]),
    ("chains.fatbin", &["-fatbin"]),
    ("device_wide.so", &["-shared", "-Xcompiler=-fPIC"]),
];

/// Puts all that the benchmarks load from `peers` into that folder.
pub fn build(arch: u32, folder: &Path) -> Result<()> {
    let cache = workspace_root().join(format!("target/peers/sm_{arch}-{:x}", fingerprint()?));
    let (nvcc, headers) = install(&shell()?)?;
    OUTPUTS.par_iter().try_for_each(|&(name, kind)| {
        let (shell, output) = (shell()?, cache.join(name));
        if !output.exists() {
            println!("compiling the peers' {name}");
            let source = Path::new(SOURCES).join(name).with_extension("cu");
            let unfinished = shell.create_dir(&cache)?.join(format!("unfinished-{name}"));
            cmd!(shell, "{nvcc} {FLAGS...} {kind...} -I {headers}")
                .arg(format!("-gencode=arch=compute_{arch},code=sm_{arch}"))
                .args([&source, Path::new("-o"), &unfinished])
                .quiet()
                .run()?;
            std::fs::rename(unfinished, &output)?;
        }
        anyhow::Ok(shell.copy_file(output, shell.create_dir(folder)?)?)
    })?;
    let shell = shell()?;
    let scripts = shell.create_dir(folder.join(PYTHON))?;
    for script in files_in(&shell, &Path::new(SOURCES).join(PYTHON))? {
        shell.copy_file(script, &scripts)?;
    }
    Ok(())
}

fn files_in(shell: &Shell, folder: &Path) -> Result<Vec<PathBuf>> {
    let mut entries = shell.read_dir(folder)?;
    entries.retain(|entry| entry.is_file());
    Ok(entries)
}

/// nvcc takes minutes, so its output is kept for as long as its input is the same.
fn fingerprint() -> Result<u64> {
    let shell = shell()?;
    let files = files_in(&shell, Path::new(SOURCES))?;
    let sources: Result<Vec<_>, _> = files.iter().map(|file| shell.read_file(file)).collect();
    let input = (sources?, NVCC_PACKAGES, CUB_PACKAGE, FLAGS);
    Ok(BuildHasherDefault::<DefaultHasher>::default().hash_one(input))
}

fn install(shell: &Shell) -> Result<(PathBuf, PathBuf)> {
    let tools = workspace_root().join("target/tools");
    let (toolkit, cub) = (tools.join("nvcc"), tools.join(CUB_PACKAGE));
    install_if_missing(shell, &toolkit, &[NVCC], &NVCC_PACKAGES)
        .context("the peers need nvcc: put micromamba on PATH")?;
    if !cub.join(CUB_HEADERS).exists() {
        cmd!(shell, "python3 -m pip install --quiet --no-deps")
            .args([Path::new("--target"), &cub, Path::new(CUB_PACKAGE)])
            .run()
            .context("the peers need CUB: put a python3 with pip on PATH")?;
    }
    Ok((toolkit.join(NVCC), cub.join(CUB_HEADERS)))
}
