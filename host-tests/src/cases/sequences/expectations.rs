//! Random values, and what to expect of them, for each reduction of the catalogue.

use std::cmp::Reverse;
use std::fmt::Debug;

use bytemuck::{Pod, Zeroable};
use cuda_reduce::Position;
use cuda_reduce_kernels::reductions::*;
use cuda_reduce_kernels::{Reading, UNIT_MATRIX, multiply};
use fastrand::Rng;

use crate::expect::expect_eq;
use crate::reference::{
    MAX, MAXIMUM, MIN, MINIMUM, Rule, expect_compensated_sum, expect_moments, expect_softmax,
    expect_sum,
};
use crate::samples::invertible;
use crate::sweep::column;

use Expectation::{Bits, Near};

pub trait Reference: Reduction<Answer: Debug> {
    fn random(rng: &mut Rng) -> Self::Value;
    fn item(value: Self::Value, weight: i16, at: Position) -> Self::Item;
    fn expectation(items: &[Self::Item]) -> Expectation<Self::Answer>;
}

pub enum Expectation<A> {
    Bits(A),
    /// A row, and the check that an answer is as near to its result as rounding allows.
    Near(Vec<f32>, fn(&[f32], A)),
}

impl<A: Pod + Debug> Expectation<A> {
    pub fn check(&self, answer: A) {
        match self {
            Bits(expected) => expect_eq(&[answer], &[*expected]),
            Near(row, check) => check(row, answer),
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
        expect: |items| Near(items.to_vec(), expect_sum);
    }
    PreciseSum {
        random: |rng| (rng.f32() - 0.5) * 2_f32.powi(rng.i32(0..12));
        item: |x, _, _| x;
        expect: |items| Near(items.to_vec(), expect_compensated_sum);
    }
    Statistics {
        random: |rng| rng.f32();
        item: |x, _, _| x;
        // One thread may merge the whole row in turn.
        expect: |items| Near(items.to_vec(), |row, got| expect_moments(row, row.len(), got));
    }
    Normaliser {
        random: |rng| if rng.u32(..8) == 0 { f32::NEG_INFINITY } else { 100.0 + 4.0 * rng.f32() };
        item: |x, _, _| x;
        expect: |items| Near(items.to_vec(), |row, got| expect_softmax(row, row.len(), got));
    }
    Extrema {
        random: |rng| awkward_float(rng);
        item: |x, _, _| x;
        expect: |items| {
            let [a, b, c, d] = RULES.map(|rule| winner(rule, items)[0]);
            Bits([a, b, c, d, winner(MAX, &column(items, f32::abs))[0]])
        };
    }
    ArgExtrema {
        random: |rng| awkward_float(rng);
        item: |x, _, at| (x, at.column as u32);
        expect: |items| Bits(RULES.map(|rule| winner(rule, &column(items, |(x, _)| x))));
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
        random: |rng| Reading { index: rng.u32(..), level: rng.i16(-99..99), tags: [rng.u16(..); 3] };
        item: |x, _, _| x;
        expect: |items| {
            let first = items.iter().min_by_key(|reading| Reverse(reading.level.unsigned_abs()));
            Bits(first.copied().unwrap_or(Reading::zeroed()))
        };
    }
    Matrices, BareMatrices {
        random: |rng| invertible(bytemuck::cast(rng.u128(..)));
        item: |x, _, _| x;
        expect: |items| Bits(items.iter().copied().fold(UNIT_MATRIX, multiply));
    }
}

/// Mostly whole numbers that tie, and now and then a special value.
fn awkward_float(rng: &mut Rng) -> f32 {
    let special = [f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -0.0];
    let ordinary = rng.i16(-300..300).into();
    special.get(rng.usize(..2000)).copied().unwrap_or(ordinary)
}

const RULES: [Rule; 4] = [MIN, MAX, MINIMUM, MAXIMUM];

/// The winner's bits and index, or the identity's.
fn winner(rule: Rule, values: &[f32]) -> [u32; 2] {
    match rule.position(values) {
        Some(index) => [comparable(values[index]), index as u32],
        None => [comparable(rule.identity()), u32::MAX],
    }
}
