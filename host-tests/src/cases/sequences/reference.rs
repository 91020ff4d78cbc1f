//! Random values and a sequential reference for each reduction.

use std::cmp::Reverse;
use std::fmt::Debug;

use bytemuck::{Pod, Zeroable, bytes_of, pod_collect_to_vec};
use cuda_reduce::Position;
use cuda_reduce_kernels::reductions::*;
use fastrand::Rng;

use crate::expect::{expect_close, expect_eq};

use Expectation::{Bits, Near};

const ULP: f64 = f32::EPSILON as f64;

pub trait Reference: Reduction<Answer: Debug> {
    fn random(rng: &mut Rng) -> Self::Value;
    fn item(value: Self::Value, weight: i16, at: Position) -> Self::Item;
    fn expectation(items: &[Self::Item]) -> Expectation<Self::Answer>;
}

pub enum Expectation<A> {
    Bits(A),
    /// The value, and the bound on the error, of each `f32` of the answer.
    Near(Vec<(f64, f64)>),
}

impl<A: Pod + Debug> Expectation<A> {
    pub fn check(&self, answer: A) {
        match self {
            Bits(expected) => expect_eq(&[answer], &[*expected]),
            Near(expected) => {
                let floats: Vec<f32> = pod_collect_to_vec(bytes_of(&answer));
                assert_eq!(floats.len(), expected.len());
                for (got, &(expected, bound)) in floats.into_iter().zip(expected) {
                    expect_close(got, expected, bound);
                }
            }
        }
    }
}

macro_rules! references {
    ($($($name:ident),+ {
        random: |$rng:ident| $random:expr;
        item: |$value:pat_param, $weight:pat_param, $at:pat_param| $item:expr;
        expect: |$items:ident| $expectation:expr;
    })*) => {$($(
        impl Reference for $name {
            fn random($rng: &mut Rng) -> Self::Value {
                $random
            }

            fn item($value: Self::Value, $weight: i16, $at: Position) -> Self::Item {
                $item
            }

            fn expectation($items: &[Self::Item]) -> Expectation<Self::Answer> {
                $expectation
            }
        }
    )+)*};
}

references! {
    ByteSum {
        random: |rng| rng.u8(1..);
        item: |x, _, _| x;
        expect: |items| Bits(items.iter().map(|&x| u64::from(x)).sum());
    }
    PeakByte {
        random: |rng| rng.u8(..);
        item: |x, _, at| (x, at.column as u32);
        expect: |items| {
            let best = items.iter().min_by_key(|&&(x, index)| (Reverse(x), index));
            Bits(best.map_or([0, u32::MAX], |&(x, index)| [x.into(), index]))
        };
    }
    LeastByte {
        random: |rng| rng.u8(..);
        item: |x, _, at| (x, at.column);
        expect: |items| Bits(items.iter().min().map_or([255, u64::MAX], |&(x, index)| [x.into(), index]));
    }
    Bitwise {
        // Odd, so that the product never gets stuck at zero.
        random: |rng| rng.u16(..) | 1;
        item: |x, _, _| (x, x, x, x);
        expect: |items| Bits(items.iter().fold([u16::MAX, 0, 0, 1], |[and, or, xor, product], &(x, ..)| {
            [and & x, or | x, xor ^ x, product.wrapping_mul(x)]
        }));
    }
    FloatSum {
        random: |rng| rng.f32() - 0.25;
        item: |x, _, _| x;
        // In any order, each value passes through fewer than n roundings of half an ulp.
        expect: |items| Near(vec![(sum(items, |x| x), count(items) * ULP * sum(items, f64::abs))]);
    }
    PreciseSum {
        random: |rng| (rng.f32() - 0.5) * 2_f32.powi(rng.i32(0..12));
        item: |x, _, _| x;
        // One rounding of the result, and a plain sum of errors that are themselves as in a plain sum.
        expect: |items| {
            let (total, magnitude) = (sum(items, |x| x), sum(items, f64::abs));
            Near(vec![(total, ULP * total.abs() + (count(items) * ULP).powi(2) * magnitude)])
        };
    }
    Statistics {
        random: |rng| rng.f32();
        item: |x, _, _| x;
        // Values are below 1. Each of fewer than n merges moves the mean by up to 3 ulp, and the
        // variance by twice that and a few roundings of its own.
        expect: |items| {
            let (n, divisor) = (count(items), count(items).max(1.0));
            let mean = sum(items, |x| x) / divisor;
            let variance = sum(items, |x| (x - mean).powi(2)) / divisor;
            Near(vec![(n, 0.0), (mean, 3.0 * n * ULP), (variance, 8.0 * n * ULP)])
        };
    }
    Normaliser {
        random: |rng| if rng.u32(..8) == 0 { f32::NEG_INFINITY } else { 100.0 + 4.0 * rng.f32() };
        item: |x, _, _| x;
        // 3 ulp for the `exp` and rounding of each merge, 8 for their arguments, which add up to 4,
        // 48 for the `ln` of a sum below e^16, and 64 for rounding a result below 128.
        expect: |items| Near(vec![(sum(items, f64::exp).ln(), (3.0 * count(items) + 120.0) * ULP)]);
    }
    Extrema {
        random: |rng| awkward_float(rng);
        item: |x, _, _| x;
        expect: |items| {
            let [a, b, c, d] = find_extrema(items.iter().copied()).map(|[bits, _]| bits);
            Bits([a, b, c, d, find_extrema(items.iter().map(|x| x.abs()))[1][0]])
        };
    }
    ArgExtrema {
        random: |rng| awkward_float(rng);
        item: |x, _, at| (x, at.column as u32);
        expect: |items| Bits(find_extrema(items.iter().map(|&(x, _)| x)));
    }
    Dot {
        random: |rng| rng.i32(..);
        item: |x, weight, _| x.wrapping_mul(weight.into());
        expect: |items| Bits(items.iter().map(|&x| i64::from(x)).sum());
    }
    Generated {
        random: |rng| rng.u32(..);
        item: |_, _, at| term(at.index) ^ at.column as u32;
        expect: |items| Bits(items.iter().copied().fold(0, u32::wrapping_add));
    }
    Places {
        random: |rng| rng.u64(..);
        item: |x, _, at| x.wrapping_mul(position_code(at));
        expect: |items| Bits(items.iter().copied().fold(0, u64::wrapping_add));
    }
    Energies {
        random: |rng| bytemuck::cast(rng.u64(..));
        item: |x, _, _| x;
        expect: |items| Bits([0, 1, 2, 3].map(|channel| {
            items.iter().map(|x| i64::from(x[channel]).pow(2)).sum::<i64>() as i32
        }));
    }
    AffineMaps {
        // Invertible, so that no map hides those before it.
        random: |rng| [rng.u16(..) | 1, rng.u16(..)];
        item: |x, _, _| x;
        expect: |items| Bits(items.iter().copied().reduce(compose).unwrap_or([0; 2]));
    }
    Loudest {
        random: |rng| Sample { id: rng.u32(..), time: rng.u32(..), level: rng.i16(-99..99), channel: 1 };
        item: |x, _, _| x;
        expect: |items| {
            let first = items.iter().min_by_key(|sample| Reverse(sample.level.unsigned_abs()));
            Bits(first.copied().unwrap_or(Sample::zeroed()))
        };
    }
    Matrices, BareMatrices {
        // The determinant is odd, so the product never gets stuck at zero.
        random: |rng| multiply([1, rng.u32(..), 0, 1], [rng.u32(..) | 1, 0, rng.u32(..), 1]);
        item: |x, _, _| x;
        expect: |items| Bits(items.iter().copied().fold(UNIT_MATRIX, multiply));
    }
}

fn count(items: &[f32]) -> f64 {
    items.len() as f64
}

fn sum(items: &[f32], term: impl Fn(f64) -> f64) -> f64 {
    items.iter().map(|&x| term(x.into())).sum()
}

/// Mostly whole numbers that tie, and now and then a special value.
fn awkward_float(rng: &mut Rng) -> f32 {
    let special = [f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -0.0];
    let ordinary = rng.i16(-300..300).into();
    special.get(rng.usize(..2000)).copied().unwrap_or(ordinary)
}

/// The bits and first index of the least and the greatest value: skipping NaN, then propagating it.
fn find_extrema(values: impl Iterator<Item = f32> + Clone) -> [[u32; 2]; 4] {
    let indexed = values.zip(0..);
    let nan = indexed.clone().find(|(x, _)| x.is_nan());
    let numbers = indexed.filter(|(x, _)| !x.is_nan());
    let least = numbers.clone().min_by(|a, b| a.0.total_cmp(&b.0));
    let greatest = numbers.min_by(|a, b| b.0.total_cmp(&a.0));
    let found = [
        (least.or(nan), f32::NAN),
        (greatest.or(nan), f32::NAN),
        (nan.or(least), f32::INFINITY),
        (nan.or(greatest), f32::NEG_INFINITY),
    ];
    found.map(|(found, identity)| {
        let (value, index) = found.unwrap_or((identity, u32::MAX));
        [comparable(value), index]
    })
}
