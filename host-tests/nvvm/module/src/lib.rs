//! The harness's kernels as the cdylib that cuda_builder expects.

pub use cuda_reduce_kernels::*;
