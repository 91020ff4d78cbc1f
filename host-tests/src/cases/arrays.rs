//! Reductions of arrays that the threads have just written, and overwrite straight after.

use std::fmt::Debug;

use bytemuck::Pod;
use cuda_reduce_kernels::{
    Maybe, Record128, UNIT_MATRIX, arrays as k, join_adjacent, louder, multiply,
};

use super::staging::Staging;
use crate::case::Table;
use crate::expect::expect_all;
use crate::reference::{MAXIMUM, expect_extreme, expect_moments, expect_softmax, expect_sum};
use crate::samples::{
    contenders, intervals, logits, matrices, measurements, noise, readings, terms,
};
use crate::sweep::{Scope, column};

pub fn add(table: &mut Table) {
    for kernel in [k::first_tile_twin, k::second_tile_twin] {
        table.add(kernel, |run, kernel| {
            let results = run.poisoned(256);
            run.launch(kernel, 256, (&results,));
            expect_all(&results.download(), [256, 256, 256, 512]);
        });
    }
    macro_rules! add_arrays {
        ($($name:ident: $sample:expr => $check:expr;)*) => {pastey::paste! {$(
            for (kernel, scope) in [(k::[<block_ $name>], Scope::Block), (k::[<warp_ $name>], Scope::Lanes(32))] {
                table.add(kernel, move |run, kernel| Staging { run, kernel, scope }.sweep($sample, $check));
            }
        )*}};
    }
    add_arrays! {
        sum_f32: terms => expect_sum;
        tile_sum_f32: terms => expect_sum;
        sum_u64: noise => |array, got| check_fold(array, got, 0, u64::wrapping_add);
        sum_u8_as_u32: noise => |array, got| check_fold(&column(array, u32::from), got, 0, u32::wrapping_add);
        commutative_xor_u32: noise => |array, got| check_fold(array, got, 0, |a, b| a ^ b);
        matrix_product: matrices => |array, got| check_fold(array, got, UNIT_MATRIX, multiply);
        wide_min_i16: contenders => |array, got| check_optional(array, got, i16::min);
        adjacent_ranges: intervals => |array, got| check_optional(array, got, join_adjacent);
        loudest: readings => |array, got| check_optional(array, got, louder);
        merge: noise => |array, got| check_optional(array, got, Record128::merge);
        maximum_f32: contenders => |array, got| expect_extreme(MAXIMUM, &[&[f32::NEG_INFINITY], array].concat(), got);
        // One thread may merge the whole array in turn.
        wide_moments_f32: measurements => |array, got| expect_moments(array, array.len(), got);
        wide_softmax_f32: logits => |array, got| expect_softmax(array, array.len(), got);
    }

    table.add_named(
        "block_sum_u64_in_every_size",
        k::block_sum_u64,
        |run, kernel| {
            for size in run.block_sizes() {
                let array = noise(&mut run.rng(), run.rng().usize(..1200));
                check_fold(
                    &array,
                    Staging::by_block(run, kernel).reduce(size, &array),
                    0,
                    u64::wrapping_add,
                );
            }
        },
    );
    table
        .add(k::sum_bytes_in_place, |run, kernel| {
            let len = (1 << 32) + 5;
            let results = run.poisoned(1024);
            run.launch(
                kernel,
                1024,
                (&run.repeated(&[1, 2, 3], len), len, &results),
            );
            expect_all(&results.download(), 2 * len as u64);
        })
        .huge();
}

fn check_fold<T: Pod + Debug>(array: &[T], got: T, identity: T, combine: fn(T, T) -> T) {
    expect_all(&[got], array.iter().copied().fold(identity, combine));
}

fn check_optional<T: Pod + Debug>(array: &[T], got: Maybe<T>, combine: fn(T, T) -> T) {
    expect_all(&[got], array.iter().copied().reduce(combine).into());
}
