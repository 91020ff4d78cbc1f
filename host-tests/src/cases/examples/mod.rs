//! The example kernels. Each check returns a line for `demo` to show.

mod arrays;
mod blocks;
mod matrices;

use cuda_reduce::RowMajor;
use cuda_reduce_kernels::{examples as k, fused};

use super::fused::{norms, quantize, softmax};
use crate::case::Table;
use crate::run::Run;

type Demo = fn(&Run) -> Vec<String>;

pub const DEMOS: &[(&str, Demo)] = &[
    (
        "Normalise 4 rows of 1000 scores: block_reduce_max, block_reduce_sum, block_count",
        blocks::normalize,
    ),
    ("The maximum of a shared array: block_reduce_slice", |run| {
        vec![blocks::shared_tile_max(run, 7000, 256)]
    }),
    (
        "Keep the positive values: block_exclusive_scan, warp_prefix_count",
        |run| vec![blocks::compact(run, 10_000, 256, 30)],
    ),
    ("Whole arrays in one launch: grid_reduce_array", |run| {
        vec![
            arrays::series_sum(run, 100_000),
            arrays::array_sum(run, 53_824),
        ]
    }),
    ("A result for each row: reduce_rows", |run| {
        vec![
            matrices::complex_row_mean(run, 100, 512),
            matrices::row_argmax(run, 100, 1000),
        ]
    }),
    ("Each value with its row's result: map_rows", |run| {
        vec![
            matrices::softmax(run, 100, 1000),
            matrices::layer_norm(run, 100, 512),
        ]
    }),
    ("Fused kernels in bf16: for_each_row", |run| {
        let (matrix, groups) = (RowMajor::new(8, 1000), RowMajor::new(64, 128));
        vec![
            norms::add_rms_norm(run, fused::add_rms_norm_bf16, matrix),
            softmax::cross_entropy(run, fused::cross_entropy_bf16, matrix),
            quantize::to_i8(run, fused::quantize_i8_bf16, groups),
        ]
    }),
];

const LENGTHS: [u32; 6] = [0, 1, 33, 2048, 4097, 53_824];
const MATRICES: [(u32, u32); 7] = [
    (1, 1),
    (300, 8),
    (70, 33),
    (37, 512),
    (5, 4097),
    (3, 8192),
    (2, 70_001),
];

pub fn add(table: &mut Table) {
    table.add(k::normalize_f32, |run, _| drop(blocks::normalize(run)));
    table.add(k::shared_tile_max, |run, _| {
        for (len, threads) in [(1, 256), (2048, 1), (2049, 33), (7000, 256), (4095, 1000)] {
            blocks::shared_tile_max(run, len, threads);
        }
    });
    table.add(k::compact, |run, _| {
        for (len, threads) in [
            (0, 32),
            (1, 32),
            (1000, 32),
            (4096, 256),
            (9001, 96),
            (9001, 1024),
        ] {
            for percent_kept in [0, 30, 100] {
                blocks::compact(run, len, threads, percent_kept);
            }
        }
    });
    table.add(k::series_sum, |run, _| {
        at_each_length(run, arrays::series_sum)
    });
    table.add(k::array_sum, |run, _| {
        at_each_length(run, arrays::array_sum)
    });
    table.add(k::complex_row_mean, |run, _| {
        on_each_matrix(run, matrices::complex_row_mean)
    });
    table.add(k::row_argmax, |run, _| {
        on_each_matrix(run, matrices::row_argmax)
    });
    table.add(k::softmax, |run, _| on_each_matrix(run, matrices::softmax));
    table.add(k::spilling_softmax, |run, _| {
        matrices::spilling_softmax(run, 3, 8192)
    });
    table.add(k::layer_norm, |run, _| {
        on_each_matrix(run, matrices::layer_norm)
    });
}

fn at_each_length(run: &Run, check: fn(&Run, u32) -> String) {
    for len in LENGTHS {
        check(run, len);
    }
}

fn on_each_matrix(run: &Run, check: fn(&Run, u32, u32) -> String) {
    for (rows, columns) in MATRICES {
        check(run, rows, columns);
    }
}
