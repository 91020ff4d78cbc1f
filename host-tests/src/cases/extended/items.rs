//! Scans of three values a thread, checked as if each value had a thread.

use cuda_reduce_kernels::extended::items as k;
use fastrand::Rng;

use super::add_blocks;
use crate::case::Table;
use crate::cases::scans::{check_exact, check_order};
use crate::expect::expect_eq;
use crate::samples::{intervals, noise, weights};
use crate::sweep::{Scope, column};

pub fn add(table: &mut Table) {
    let check_integers = |input: &[[u32; 3]], got: &[_]| {
        check_exact(input.as_flattened(), &by_value(got), 0, u32::wrapping_add)
    };
    add_blocks(table, k::block_item_sums_u32, noise, check_integers);
    table.add_sweep(
        k::warp_item_sums_u32,
        Scope::Lanes(32),
        noise,
        check_integers,
    );

    let sample = |rng: &mut Rng, len| in_threes(weights(rng, 3 * len));
    let check_floats =
        |input: &[[f32; 3]], got: &[_]| check_order(input.as_flattened(), &by_value(got));
    add_blocks(table, k::block_item_sums_f32, sample, check_floats);
    table.add_sweep(
        k::warp_item_sums_f32,
        Scope::Lanes(32),
        sample,
        check_floats,
    );
    table.add_sweep(
        k::warp_item_sums_in_masks,
        Scope::Lanes(16),
        sample,
        check_floats,
    );

    let sample = |rng: &mut Rng, len| in_threes(intervals(rng, 3 * len));
    let check_ranges = |input: &[[[u32; 2]; 3]], got: &[_]| {
        let (start, last) = (input[0][0][0], input[input.len() - 1][2]);
        expect_eq(
            got,
            &column(input, |[a, b, c]| {
                [a, b, c, last].map(|[_, end]| [start, end])
            }),
        );
    };
    add_blocks(table, k::block_item_ranges, sample, check_ranges);
    table.add_sweep(k::warp_item_ranges, Scope::Lanes(32), sample, check_ranges);
}

fn in_threes<T: Copy>(values: Vec<T>) -> Vec<[T; 3]> {
    values.as_chunks().0.to_vec()
}

/// Each value's inclusive and exclusive `[prefix, total]`.
fn by_value<T: Copy>(got: &[[[T; 4]; 2]]) -> Vec<[[T; 2]; 2]> {
    let of_thread =
        |scans: &[[T; 4]; 2]| [0, 1, 2].map(|item| scans.map(|scan| [scan[item], scan[3]]));
    got.iter().flat_map(of_thread).collect()
}
