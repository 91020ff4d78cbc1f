//! Warp and block reductions of integers, and votes.

use cuda_reduce_kernels::collectives as k;

use crate::case::Table;
use crate::expect::expect_all;
use crate::reference::fold;
use crate::samples::{contenders, flags, noise, odd_numbers, side_by_side, some_of, sparse_bits};
use crate::sweep::column;

pub fn add(table: &mut Table) {
    macro_rules! sum_min_max {
        ($scope:ident: $($type:ident),+) => {
            add_scoped!(table, k::sum_min_max<T in [$($type),+]>, $scope, contenders, |input, got| {
                expect_all(got, [T::wrapping_add, T::min, T::max].map(|op| fold(input, op)))
            })
        };
    }
    sum_min_max!(EveryBlock: i32, u64);
    sum_min_max!(Block: u8, i16, u32, i64, u128, i128);

    add_scoped!(
        table, k::product_and_bitwise<T in [i8, i32, u64, i128]>, Block,
        |rng, len| side_by_side([odd_numbers(rng, len), sparse_bits(rng, len)]),
        |input, got| {
            let odd = column(input, |[odd, _]| odd);
            let union = fold(&column(input, |[_, sparse]| sparse), |a, b| a | b);
            expect_all(got, [fold(&odd, T::wrapping_mul), fold(&odd, |a, b| a ^ b), union, !union]);
        }
    );
    add_scoped!(table, k::votes_u8, EveryBlock, flags, |input, got| {
        expect_all(got, tally(input))
    });
    add_scoped!(
        table,
        k::wide_min_of_some_i32,
        Block,
        some_of,
        |input, got| { expect_all(got, input.iter().filter_map(|x| x.get()).min().into()) }
    );
    add_scoped!(table, k::sum_of_8_items_u32, Block, noise, |input, got| {
        expect_all(got, fold(input.as_flattened(), u32::wrapping_add))
    });
}

/// The count of votes, whether all are yes, and whether any is.
pub fn tally(votes: &[u8]) -> [u32; 3] {
    let count = votes.iter().filter(|&&vote| vote != 0).count();
    [
        count as u32,
        (count == votes.len()).into(),
        (count > 0).into(),
    ]
}
