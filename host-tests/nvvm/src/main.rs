//! Compiles one module of the harness's kernels with rustc_codegen_nvvm.

use std::path::PathBuf;

use clap::Parser;
use cuda_builder::{CudaBuilder, CudaBuilderError, NvvmArch};

#[derive(Parser)]
struct Cli {
    /// Such as compute_90.
    #[arg(long)]
    arch: NvvmArch,
    /// Turn libNVVM's optimiser off.
    #[arg(long)]
    unoptimized: bool,
    /// Where the PTX goes.
    #[arg(long)]
    output: PathBuf,
    /// Passed to `cargo build`.
    #[arg(last = true)]
    cargo_args: Vec<String>,
}

fn main() -> Result<(), CudaBuilderError> {
    let cli = Cli::parse();
    CudaBuilder::new(concat!(env!("CARGO_MANIFEST_DIR"), "/module"))
        .arch(cli.arch)
        .nvvm_opts(!cli.unoptimized)
        .build_args(&cli.cargo_args)
        .copy_to(cli.output)
        .build()
        .map(drop)
}
