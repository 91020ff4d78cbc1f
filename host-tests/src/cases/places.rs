//! Ranks, sizes, broadcasts, and results for the first thread alone, in every kind of group.

use cuda_reduce_kernels::places::{self as k, Place, TERMS};
use cuda_reduce_kernels::{Matrix, multiply};

use crate::case::Table;
use crate::expect::expect_eq;
use crate::reference::fold;
use crate::samples::matrices;
use crate::sweep::{Scope, column};

pub fn add(table: &mut Table) {
    add_scoped!(table, k::place, EveryBlock, matrices, check);
    for (kernel, scope) in [
        (k::handle_of_100, Scope::Fixed(100)),
        (k::handle_of_256, Scope::Fixed(256)),
        (k::handle_of_1024, Scope::Fixed(1024)),
        (
            k::warps_of_64_in_256,
            Scope::Warps {
                group: 64,
                block: 256,
            },
        ),
        (
            k::warps_of_96_in_960,
            Scope::Warps {
                group: 96,
                block: 960,
            },
        ),
        (k::warp_lanes_of_8, Scope::Lanes(8)),
        (k::warp_masks_of_16, Scope::Lanes(16)),
    ] {
        table.add_sweep(kernel, scope, matrices, check);
    }
}

fn check(input: &[Matrix], got: &[Place]) {
    let [a, b, c] = [0, 1, 2].map(|index| column(input, |matrix| matrix[index]));
    let (size, of_last_thread) = (input.len() as u32, input[input.len() - 1]);
    let of_thread = |rank| Place {
        rank,
        size,
        of_last_thread,
        series: of_last_thread[0].wrapping_mul((0..TERMS).sum()),
        ..bytemuck::Zeroable::zeroed()
    };
    let mut expected = Vec::from_iter((0..size).map(of_thread));
    let bytes = a.iter().map(|a| a % 256).sum();
    let squares = fold(&column(&a, |a| u64::from(a).pow(2)), u64::wrapping_add);
    let peak = fold(&c, u32::max);
    expected[0].sums = [
        fold(&a, u32::wrapping_add),
        bytes,
        bytes,
        (squares >> 32) as u32,
    ];
    expected[0].peaks = [
        fold(&b, u32::max),
        peak,
        c.iter().take_while(|&&c| c != peak).count() as u32,
    ];
    expected[0].product = fold(input, multiply);
    expect_eq(got, &expected);
}
