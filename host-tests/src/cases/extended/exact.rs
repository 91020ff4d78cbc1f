//! `ExactSum` against big integers.

use cuda_reduce::{ExactSum, LaunchShape, Operator, RowMajor, Rows};
use cuda_reduce_kernels::extended::exact as k;
use fastrand::Rng;
use half::{bf16, f16};

use super::add_blocks;
use crate::case::Table;
use crate::cases::plan::Plan;
use crate::device::Shape;
use crate::expect::{about, expect_eq};
use crate::reference::{Floating, exact_sum};
use crate::run::Run;
use crate::samples::{contenders, noise, several, terms};
use crate::sweep::{Scope, agreed};

pub fn add(table: &mut Table) {
    add_blocks(
        table,
        k::block_exact_scan_wide_f32,
        hard_terms,
        |input, got| (0..got.len()).for_each(|rank| check(&input[..=rank], got[rank])),
    );
    table.add_sweep(
        k::warp_exact_of_5_bf16,
        Scope::Warps {
            group: 32,
            block: 32,
        },
        |rng, len| hard_terms(rng, 5 * len).as_chunks().0.to_vec(),
        |input, got| check(input.as_flattened(), agreed(got)),
    );
    table.add(k::exact_array, |run, _| {
        for len in [0, 1, 67, 3000, 9000] {
            let (input, mut rng) = (hard_terms(&mut run.rng(), len), run.rng());
            let launch = LaunchShape::for_grid(rng.u32(1..4), rng.u32(1..70));
            check(&input, sum_of_array(run, launch, &input, 1));
        }
    });
    table
        .add_named("exact_array_of_a_gib", k::exact_array, |run, _| {
            for _ in 0..16 {
                let (pattern, times) = (hard_terms(&mut run.rng(), 4095), 1 << 16);
                let got =
                    sum_of_array(run, LaunchShape::for_array::<f32>(1 << 28), &pattern, times);
                expect_same(got, exact_sum(&pattern, times as u64));
            }
        })
        .huge();
    table.add(k::exact_rows, |run, kernel| {
        check_rows(run, |input, rows, columns| {
            let plan = Plan::suggested::<f32, ExactSum>(
                RowMajor::new(rows, columns).launch_to_reduce::<f32>(),
            );
            let output = run.poisoned(rows as usize);
            plan.with_workspace(run, |workspace, bytes| {
                run.launch(
                    kernel,
                    plan.shape,
                    (&run.upload(input), rows, columns, &output, workspace, bytes),
                )
            });
            output.download()
        })
    });
    table.add(k::exact_program, |run, kernel| {
        check_rows(run, |input, rows, columns| {
            let (plan, output) = (
                RowMajor::new(rows, columns).plan::<f32>(),
                run.poisoned(rows as usize),
            );
            let args = (&run.upload(input), plan, rows, input.len(), &output);
            run.launch(kernel, Shape::new(plan.blocks, plan.threads), args);
            output.download()
        })
    });
    table.add_named("exact_in_any_order_f32", k::exact_array, |run, _| {
        check_orders::<f32>(run)
    });
    table.add_named("exact_in_any_order_f16", k::exact_array, |run, _| {
        check_orders::<f16>(run)
    });
    table.add_named("exact_in_any_order_bf16", k::exact_array, |run, _| {
        check_orders::<bf16>(run)
    });
}

/// Terms of every exponent, that fill a bin, that all but cancel, or that leave a tie or nearly one.
pub fn hard_terms<T: Floating>(rng: &mut Rng, len: usize) -> Vec<T> {
    let finite = |value: T| {
        if value.into().is_finite() {
            value
        } else {
            T::zeroed()
        }
    };
    let any = |rng: &mut Rng, len| Vec::from_iter(noise(rng, len).into_iter().map(finite));
    let power = |rng: &mut Rng, exponent: i32| {
        finite(T::rounded(
            [1.0, -1.0][rng.usize(..2)] * 2.0_f64.powi(exponent),
        ))
    };
    let mut values = match rng.u32(..8) {
        0 => return terms(rng, len),
        1 => return contenders(rng, len),
        2 => return any(rng, len),
        3 => {
            // The largest of a bin, and a few of its least, which show any rounding.
            let least = 64 * rng.u32(..4);
            let of = |bits: u32| finite(T::rounded(f32::from_bits(bits).into()));
            let (large, small) = (
                of(((least + [21, 22, 64][rng.usize(..3)]).min(255) << 23) - 1),
                of(least << 23 | 1),
            );
            let half = several(len / 2, || if rng.u32(..20) == 0 { small } else { large });
            let opposite = |&value: &T| {
                if value.into() == small.into() {
                    small
                } else {
                    T::rounded(-large.into())
                }
            };
            let mut values = [half.clone(), half.iter().map(opposite).collect()].concat();
            values.resize(len, small);
            return values;
        }
        4 => any(rng, 3),
        _ => {
            let first = any(rng, 1)[0];
            let exponent = first.into().abs().log2().floor().max(-150.0) as i32;
            let tie = exponent - [8, 11, 24][rng.usize(..3)];
            let below = tie - [rng.i32(1..30), rng.i32(1..200)][rng.usize(..2)];
            vec![first, power(rng, tie), power(rng, below)]
        }
    };
    let pairs = any(rng, len.saturating_sub(values.len()) / 2);
    values.extend(
        pairs
            .iter()
            .flat_map(|&value| [value, T::rounded(-value.into())]),
    );
    values.resize(len, T::zeroed());
    rng.shuffle(&mut values);
    values
}

pub fn check<T: Floating>(input: &[T], got: T) {
    expect_same(got, exact_sum(input, 1));
}

fn expect_same<T: Floating>(got: T, expected: T) {
    if !(got.into().is_nan() && expected.into().is_nan()) {
        expect_eq(&[got], &[expected]);
    }
}

fn sum_of_array(run: &Run, launch: LaunchShape, pattern: &[f32], times: usize) -> f32 {
    let (plan, len) = (
        Plan::suggested::<f32, ExactSum>(launch),
        pattern.len() * times,
    );
    let input = if times > 1 {
        run.repeated(pattern, len)
    } else {
        run.upload_at(4, pattern)
    };
    let output = run.poisoned(1);
    plan.with_workspace(run, |workspace, bytes| {
        run.launch(
            k::exact_array,
            plan.shape,
            (&input, len, &output, workspace, bytes),
        )
    });
    output.download()[0]
}

fn check_rows(run: &Run, sums: impl Fn(&[f32], u64, u64) -> Vec<f32>) {
    for (rows, columns) in [(20, 5), (3, 301), (1, 9001)] {
        let input = several(rows, || hard_terms(&mut run.rng(), columns));
        let got = sums(&input.concat(), rows as u64, columns as u64);
        input.iter().zip(got).for_each(|(row, sum)| check(row, sum));
    }
}

/// The operator alone, on the host, where many more inputs are cheap. Doubling its state stands for up to
/// 2^52 values.
fn check_orders<T: Floating>(run: &Run)
where
    ExactSum: Operator<T, Output = T>,
{
    let mut rng = run.rng();
    for _ in 0..if run.options.light { 400 } else { 10_000 } {
        let len = [3, rng.usize(1..64)][rng.usize(..2)];
        let input = hard_terms::<T>(&mut rng, len);
        let mut states = Vec::from_iter(input.iter().map(|&value| ExactSum.lift(value)));
        let is_in_turn = rng.bool();
        while states.len() > 1 {
            let index = if is_in_turn {
                0
            } else {
                rng.usize(..states.len() - 1)
            };
            let right = states.remove(index + 1);
            states[index] = ExactSum.combine(states[index], right);
        }
        let doublings = [0, 0, rng.u32(..=46)][rng.usize(..3)];
        let state = (0..doublings).fold(states[0], |state, _| ExactSum.combine(state, state));
        about(format_args!("{input:?} times 2^{doublings}"), || {
            expect_same(ExactSum.finish(state), exact_sum(&input, 1 << doublings))
        });
    }
}
