//! The example row programs, against references in `f64`. Each check returns a line for `demo` to show.

mod backward;
mod inputs;
mod launches;
pub mod norms;
pub mod quantize;
pub mod softmax;

use cuda_reduce::RowMajor;
use cuda_reduce_kernels::{Kernel, fused as k};

use crate::case::Table;
use crate::expect::about;
use crate::run::Run;

/// Rows and columns for each way of sharing out a row. The few rows of 1000 to 3071 columns go to two
/// groups of warps in a block once the plan is for a small card.
const MATRICES: [(u64, u64); 13] = [
    (0, 64),
    (5, 1),
    (70, 8),
    (37, 33),
    (9, 128),
    (5, 512),
    (5, 1000),
    (3, 1536),
    (5, 2048),
    (3, 3071),
    (3, 4096),
    (2, 9001),
    (1, 40_000),
];

type Check<P> = fn(&Run, Kernel<P>, RowMajor) -> String;

macro_rules! for_each_type {
    ($table:ident, $($kernel:ident: $check:expr,)*) => {pastey::paste! {$(
        on_each_matrix($table, k::[<$kernel _bf16>], $check);
        on_each_matrix($table, k::[<$kernel _f32>], $check);
    )*}};
}

pub fn add(table: &mut Table) {
    for_each_type! { table,
        add_rms_norm: norms::add_rms_norm,
        layer_norm: norms::layer_norm,
        layer_norm_backward: backward::layer_norm_backward,
        softmax: softmax::softmax,
        cross_entropy: softmax::cross_entropy,
        quantize_i8: quantize::to_i8,
        quantize_e4m3: quantize::to_e4m3,
    }
    backward::add(table);
    quantize::add(table);
    softmax::add(table);
}

fn on_each_matrix<P: Copy + 'static>(table: &mut Table, kernel: Kernel<P>, check: Check<P>) {
    table.add(kernel, move |run, kernel| {
        for (rows, columns) in MATRICES {
            let matrix = RowMajor::new(rows, columns);
            about(format!("{rows} x {columns}"), || check(run, kernel, matrix));
        }
    });
}
