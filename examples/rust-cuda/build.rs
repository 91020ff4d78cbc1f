//! Compiles the kernel crate to PTX with rustc_codegen_nvvm.

use std::env;
use std::path::Path;

use cuda_builder::CudaBuilder;

fn main() {
    println!("cargo::rerun-if-changed=kernels");
    println!("cargo::rerun-if-changed=Cargo.lock");
    let out_dir = env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    CudaBuilder::new("kernels")
        .copy_to(Path::new(&out_dir).join("kernels.ptx"))
        .build()
        .expect("the kernels did not compile");
}
