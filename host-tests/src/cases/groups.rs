//! One medley of calls, back to back, made by every kind of group.

use bytemuck::Zeroable;
use cuda_reduce_kernels::groups as k;
use cuda_reduce_kernels::medley::{Operands, Results, Totals};
use cuda_reduce_kernels::{Both, UNIT_MATRIX, multiply};
use fastrand::Rng;

use super::collectives::tally;
use crate::case::Table;
use crate::expect::{about, expect_all, expect_eq};
use crate::reference::{
    Kind, MAX, TREE_DEPTH, expect_arg, expect_extreme, expect_moments, expect_sum, fold, scan,
};
use crate::samples::{contenders, flags, matrices, measurements, noise, terms};
use crate::sweep::{Scope, agreed, column};

pub fn add(table: &mut Table) {
    add_scoped!(table, k::medley, Block, operands, check_medley);
    add_handles(table);
    add_warps(table);
    for (kernel, width) in [
        (k::warp_lanes_of_1, 1),
        (k::warp_lanes_of_2, 2),
        (k::warp_lanes_of_4, 4),
        (k::warp_lanes_of_8, 8),
        (k::warp_lanes_of_16, 16),
        (k::warp_lanes_of_32, 32),
    ] {
        table.add_sweep(kernel, Scope::Lanes(width), operands, check_medley);
    }
    table.add(k::warp_lanes_of_handle_of_44, |run, kernel| {
        let input = operands(&mut run.rng(), 44);
        for (input, got) in input.chunks(8).zip(run.map(kernel, 44, &input).chunks(8)) {
            check_medley(input, got);
        }
    });
    table.add_sweep(k::warp_teams, Scope::Lanes(32), operands, check_teams);
    table.add_named(
        "lane_outside_its_mask_traps",
        k::warp_count_under_mask,
        |run, kernel| {
            expect_eq(&run.map(kernel, 3, &[0b101, 0b010, 0b101]), &[2, 1, 2]);
            run.expect_trap(kernel, 2, (&run.upload(&[0b01, 0b01]), &run.poisoned(2)));
        },
    );
}

fn add_handles(table: &mut Table) {
    for (kernel, size) in [
        (k::handle_of_1, 1),
        (k::handle_of_20, 20),
        (k::handle_of_33, 33),
        (k::handle_of_100, 100),
        (k::handle_of_256, 256),
        (k::handle_of_1024, 1024),
        (k::scratch_handle_of_64, 64),
        (k::scratch_handle_of_1000, 1000),
        (k::scratch_and_plain_in_200, 200),
    ] {
        table.add_sweep(kernel, Scope::Fixed(size), operands, check_medley);
    }
    for (name, size) in [
        ("too_small_a_block_traps", 99),
        ("too_large_a_block_traps", 101),
    ] {
        table.add_named(name, k::handle_of_100, move |run, kernel| {
            run.expect_trap(kernel, size, (&run.zeroed(101), &run.poisoned(101)))
        });
    }
    table.add_sweep(
        k::renewed_scratch_in_256_u32,
        Scope::Fixed(256),
        contenders,
        |input, got| {
            expect_all(
                got,
                [u32::wrapping_add, u32::max, u32::min].map(|op| fold(input, op)),
            )
        },
    );
}

fn add_warps(table: &mut Table) {
    for (kernel, group, block) in [
        (k::warps_of_32_in_96, 32, 96),
        (k::warps_of_64_in_192, 64, 192),
        (k::warps_of_64_in_960, 64, 960),
        (k::warps_of_320_in_640, 320, 640),
    ] {
        table.add_sweep(
            kernel,
            Scope::Warps { group, block },
            operands,
            check_medley,
        );
    }
    table.add(k::warps_from_32_in_194, |run, kernel| {
        let input = operands(&mut run.rng(), 194);
        let got = run.map(kernel, 194, &input);
        check_medley(&input[32..192], &got[32..192]);
        expect_all(&[&got[..32], &got[192..]].concat(), Results::zeroed());
    });
    for (name, size) in [
        ("groups_that_leave_a_rest_traps", 96),
        ("sixteen_groups_traps", 1024),
    ] {
        table.add_named(name, k::warps_of_64_in_960, move |run, kernel| {
            run.expect_trap(kernel, size, (&run.zeroed(1024), &run.poisoned(1024)))
        });
    }
}

pub fn operands(rng: &mut Rng, len: usize) -> Vec<Operands> {
    let (long, word, term) = (noise(rng, len), contenders(rng, len), terms(rng, len));
    let (contender, measurement) = (contenders(rng, len), measurements(rng, len));
    let (matrix, vote) = (matrices(rng, len), flags(rng, len));
    let (plays, side) = (flags(rng, len), flags(rng, len));
    let of_thread = |rank: usize| Operands {
        long: long[rank],
        word: word[rank],
        term: term[rank],
        contender: contender[rank],
        measurement: measurement[rank],
        matrix: matrix[rank],
        vote: vote[rank].into(),
        team: (plays[rank] << side[rank]).into(),
    };
    (0..len).map(of_thread).collect()
}

pub fn check_medley(input: &[Operands], got: &[Results]) {
    let totals = agreed(&column(got, |results| results.totals));
    let (words, matrices) = (column(input, |x| x.word), column(input, |x| x.matrix));
    let votes = column(input, |x| x.vote);
    expect_sum(&column(input, |x| x.term), totals.term_sum);
    expect_extreme(MAX, &column(input, |x| x.contender), totals.max);
    expect_arg(
        MAX,
        &column(input, |x| Both(x.contender, x.word)),
        totals.argmax,
    );
    expect_moments(
        &column(input, |x| x.measurement),
        TREE_DEPTH,
        totals.moments,
    );

    let least_voter = input.iter().filter(|x| x.vote != 0).map(|x| x.word).min();
    let exact = Totals {
        long_sum: fold(&column(input, |x| x.long), u64::wrapping_add),
        word_sum: fold(&words, u32::wrapping_add),
        product: fold(&matrices, multiply),
        row_sums: [0, 1, 2].map(|index| {
            fold(
                &column(&matrices, |matrix| matrix[index]),
                u32::wrapping_add,
            )
        }),
        least_voter: least_voter.map_or([0; 2], |word| [word, 1]),
        tally: tally(&column(&votes, |vote| vote as u8)),
        ..totals
    };
    let products = scan(Kind::Inclusive, &matrices, UNIT_MATRIX, multiply);
    let [sums, counts] =
        [words, votes].map(|values| scan(Kind::Exclusive, &values, 0, u32::wrapping_add));
    let of_thread = |rank: usize| Results {
        totals: exact,
        inclusive_product: products[rank],
        exclusive_sum: sums[rank],
        prefix_count: counts[rank],
    };
    expect_eq(got, &Vec::from_iter((0..input.len()).map(of_thread)));
}

fn check_teams(input: &[Operands], got: &[Results]) {
    for team in 0..=2 {
        let lanes = Vec::from_iter((0..input.len()).filter(|&lane| input[lane].team == team));
        let (input, got) = (
            column(&lanes, |lane| input[lane]),
            column(&lanes, |lane| got[lane]),
        );
        about(format_args!("lanes {lanes:?}"), || match team {
            _ if lanes.is_empty() => (),
            0 => expect_all(&got, Results::zeroed()),
            _ => check_medley(&input, &got),
        });
    }
}
