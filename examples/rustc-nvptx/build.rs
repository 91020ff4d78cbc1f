//! Compiles the kernel crate to PTX with rustc's own GPU target.

use std::env;
use std::error::Error;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=kernels");
    println!("cargo::rerun-if-changed=Cargo.lock");
    let out_dir = env::var("OUT_DIR")?;
    let status = Command::new(env::var("CARGO")?)
        .current_dir("kernels")
        // A static library under fat LTO is one LLVM module, so its assembly needs no linker.
        .args(["rustc", "--crate-type=staticlib", "--profile=ptx"])
        .args(["--target=nvptx64-nvidia-cuda", "-Zbuild-std=core"])
        // The outer cargo holds the lock on the usual folder.
        .arg(format!("--target-dir={out_dir}/target"))
        .args(["--", &format!("--emit=asm={out_dir}/kernels.ptx")])
        // Kernels need unstable features, which this allows on a stable compiler.
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-cpu=sm_75")
        .status()?;
    assert!(status.success(), "the kernels did not compile");
    Ok(())
}
