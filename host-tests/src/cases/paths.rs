//! Operators that care how values reach them, by each form of call.

use std::fmt::Debug;

use bytemuck::Pod;
use cuda_reduce_kernels::paths::{self as k, PathInputs, PathResults};
use cuda_reduce_kernels::{join_adjacent, multiply};
use fastrand::Rng;

use crate::case::Table;
use crate::expect::{about, expect_all, expect_eq};
use crate::reference::{
    Exact, MAXIMUM, TREE_DEPTH, expect_extreme, expect_moments, expect_softmax, fold,
};
use crate::samples::{
    contenders, flags, intervals, logits, magnitudes, matrices, measurements, paired,
};
use crate::sweep::{Sample, Scope, agreed, column};

pub fn add(table: &mut Table) {
    macro_rules! add_paths {
        ($($name:ident: $sample:expr => $check:expr;)*) => {$(
            add_scoped!(
                table, k::$name, Block,
                |rng, len| inputs(rng, len, $sample),
                |input, got| check_paths(input, got, $check)
            );
        )*};
    }
    add_paths! {
        wide_moments_f32: measurements => |values, got| expect_moments(values, TREE_DEPTH, got);
        wide_softmax_f32: logits => |values, got| expect_softmax(values, TREE_DEPTH, got);
        wide_norm_f32: magnitudes => |values, got| Exact::of(values).expect_length(got);
        wide_maximum_f32: contenders => |values, got| expect_extreme(MAXIMUM, values, got);
        matrix_product: matrices => |values, got| expect_all(&[got], fold(values, multiply));
        adjacent_ranges: intervals => |values, got| expect_all(&[got], fold(values, join_adjacent));
    }
    for (name, kernel, scope) in [
        ("block", k::block_wide_moments_f32, Scope::Block),
        ("warp", k::warp_wide_moments_f32, Scope::Lanes(32)),
    ] {
        table.add_named(
            &format!("{name}_moments_of_any_magnitude"),
            kernel,
            move |run, kernel| {
                run.sweep(
                    kernel,
                    scope,
                    |rng, len| inputs(rng, len, magnitudes),
                    |input, got| {
                        check_paths(input, got, |values, got| {
                            Exact::of(values).expect_moments(got)
                        })
                    },
                )
            },
        );
    }
}

/// Deals out a sample of its own for each call.
fn inputs<T: Pod>(rng: &mut Rng, len: usize, sample: Sample<T>) -> Vec<PathInputs<T>> {
    let fours = sample(rng, 4 * len).as_chunks().0.to_vec();
    let threes = sample(rng, 3 * len).as_chunks().0.to_vec();
    let mut spare = sample(rng, len).into_iter();
    let deal = |present| if present == 1 { spare.next() } else { None }.into();
    let optional = flags(rng, len).into_iter().map(deal).collect();
    paired(paired(sample(rng, len), fours), paired(threes, optional))
}

fn check_paths<T: Pod, R: Pod + Debug>(
    input: &[PathInputs<T>],
    got: &[PathResults<R>],
    check: fn(&[T], R),
) {
    let [of_ones, of_fours, of_threes, or_zero, or_first] = agreed(got);
    about("one value each", || {
        check(&column(input, |x| x.0.0), of_ones)
    });
    about("four items each", || {
        check(column(input, |x| x.0.1).as_flattened(), of_fours)
    });
    about("three items each", || {
        check(column(input, |x| x.1.0).as_flattened(), of_threes)
    });
    about("optional values", || {
        let present = Vec::from_iter(input.iter().filter_map(|x| x.1.1.get()));
        if present.is_empty() {
            expect_eq(&[or_zero, or_first], &[R::zeroed(), of_ones]);
        } else {
            check(&present, agreed(&[or_zero, or_first]));
        }
    });
}
