//! Reductions, counts and scans to call from inside your own GPU kernels.
//!
//! ```
//! use cuda_reduce::{block_count, block_reduce_max, block_reduce_sum, sim::run_block};
//!
//! let results = run_block(100, |t| {
//!     let x = t as f32 - 49.0;
//!     let peak = block_reduce_max(x); // no set-up, no scratch, no barrier
//!     let total = block_reduce_sum(x); // straight after, and every thread has it
//!     (total / peak, block_count(x > 0.0))
//! });
//! assert_eq!(results.unwrap(), [(1.0, 50); 100]);
//! ```
//!
//! The crate builds with Rust-CUDA and with rustc's own `nvptx64-nvidia-cuda` target, for sm_70 and
//! newer. With the feature `sim` the same code runs on a CPU, as every example here does.
//!
//! # Two rules
//!
//! A GPU cannot catch a breach of either, and may hang or give wrong values. The simulator reports
//! both.
//!
//! 1. **Every thread of the group makes the call.** Don't return early: a thread with nothing to add
//!    passes `None` to [`block_reduce_some`].
//! 2. **An operator or a closure must not call a collective.**
//!
//! # What you can rely on
//!
//! - Any block of 1 to 1024 threads, in any shape. A partly filled last warp is ordinary.
//! - Every thread gets the same bits, and the same launch gives the same bits every run.
//! - Any sequence of calls is free of races, with no barrier from you.
//! - A kernel's scratch is at most 4.5 KiB of shared memory for 32-bit states, 4 more if it also
//!   has [`block_reduce_to_first`], and 9 KiB whatever it mixes. Warp functions use none, and a
//!   [`Cluster`] adds its slots.
//!
//! # Where to look
//!
//! | To reduce | Call |
//! |---|---|
//! | a value from each thread | [`block_reduce`], [`warp_reduce`], or a [`Group`] |
//! | an array in shared memory | [`block_reduce_slice`] |
//! | each row of a matrix | [`reduce_rows`], or [`for_each_row`] for a fused kernel |
//! | a whole grid or array | [`grid_reduce`], [`grid_reduce_array`] |
//!
//! Each takes any [`Operator`].

// cuda_builder adds `no_std` itself, and a second one is a warning.
#![cfg_attr(not(target_feature = "compute_50"), no_std)]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(asm_experimental_arch, cfg_version, link_llvm_intrinsics, rustc_attrs),
    cfg_attr(not(target_feature = "compute_50"), feature(allow_internal_unstable)),
    cfg_attr(not(version("1.100")), feature(abi_unadjusted)),
    allow(internal_features)
)]

// Each layer uses only those before it.
mod hw;

mod unroll;

pub mod thread;

mod value;

mod op;

mod memory;

mod group;

mod warp;

mod block;

mod cluster;

mod plain;

mod grid;

mod rows;

pub use block::*;
pub use cluster::Cluster;
pub use grid::{Workspace, grid_reduce, grid_reduce_array};
pub use group::{Group, ItemScan};
pub use hw::IntegerOp;
pub use memory::{
    FromFn, Indexed, Input, Mapped, Position, Positioned, RawSlice, SharedArray, Zipped, from_fn,
};
pub use op::*;
pub use plain::*;
pub use rows::{
    AcrossAxis, AlongAxis, BatchInvariant, ColumnMajor, ColumnSum, ColumnSums, LaunchShape, Matrix,
    MatrixMut, Operand, Ragged, Resources, Row, RowMajor, RowPlan, Rows, Summing, Values,
    VectorMut, for_each_row, map_rows, reduce_rows, sum_columns,
};
pub use value::{Convert, Float, Index, MAX_VALUE_BYTES, Number, Pair, Real, Value};
pub use warp::*;

#[cfg(all(feature = "sim", not(target_arch = "nvptx64")))]
pub use cuda_reduce_sim as sim;

/// What the exported macros expand to.
#[doc(hidden)]
pub mod __private {
    #[cfg(target_feature = "compute_50")]
    pub use crate::hw::Aligned;
    pub use crate::hw::Shared;
}
