//! Reductions that between them have every kind of input, size of value and kind of operator.

use bytemuck::Zeroable;
use cuda_reduce::*;

use super::{Reduction, Sources, position_code};
use crate::{
    Matrix, Reading, Record256, UNIT_MATRIX, louder, moments_array, multiply, softmax_array,
};

macro_rules! reductions {
    ($(
        $(#[$doc:meta])*
        $name:ident {
            input: $Value:ty => $Item:ty = |$sources:ident| $input:expr;
            operator: $Output:ty = $operator:expr;
            answer: $Answer:ty = |$output:pat_param| $answer:expr;
        }
    )*) => {$(
        $(#[$doc])*
        pub struct $name;

        impl Reduction for $name {
            type Value = $Value;
            type Item = $Item;
            type Output = $Output;
            type Answer = $Answer;

            #[inline(always)]
            fn input(
                $sources: Sources<impl Input<Item = $Value>, impl Input<Item = i16>>,
            ) -> impl Input<Item = $Item> {
                $input
            }

            #[inline(always)]
            fn operator() -> impl Operator<$Item, Output = $Output> {
                $operator
            }

            #[inline(always)]
            fn answer($output: $Output) -> $Answer {
                $answer
            }
        }
    )*};
}

/// The map `a * x + b`. Unlike matrices, several fit in one load, so rows of them have tails.
pub type Affine = [u16; 2];

/// The map that applies the left one first.
#[inline(always)]
pub fn compose([a, b]: Affine, [c, d]: Affine) -> Affine {
    [c.wrapping_mul(a), c.wrapping_mul(b).wrapping_add(d)]
}

/// The bits of a float, the same for every NaN.
#[inline(always)]
pub fn comparable(value: f32) -> u32 {
    if value.is_nan() {
        u32::MAX
    } else {
        value.to_bits()
    }
}

/// A term of [`Generated`].
#[inline(always)]
pub fn term(index: u64) -> u32 {
    (index as u32 ^ 0x5555).wrapping_mul(0x9e37_79b9)
}

type Found = (f32, u32);

#[inline(always)]
fn four_times<T: Copy>(value: T) -> (T, T, T, T) {
    (value, value, value, value)
}

reductions! {
    /// Bytes, summed in a wider type.
    ByteSum {
        input: u8 => u8 = |from| from.values;
        operator: u64 = SumAs::<u64>::new();
        answer: u64 = |sum| sum;
    }
    /// The largest byte and its 32-bit index.
    PeakByte {
        input: u8 => (u8, u32) = |from| from.values.indexed::<u32>();
        operator: (u8, u32) = ArgMax;
        answer: [u32; 2] = |(peak, index)| [peak.into(), index];
    }
    /// The smallest byte and its 64-bit index.
    LeastByte {
        input: u8 => (u8, u64) = |from| from.values.indexed::<u64>();
        operator: (u8, u64) = ArgMin;
        answer: [u64; 2] = |(least, index)| [least.into(), index];
    }
    /// A tuple of the bitwise operators and the product, on a mapped input.
    Bitwise {
        input: u16 => (u16, u16, u16, u16) = |from| from.values.map(four_times);
        operator: (u16, u16, u16, u16) = (And, Or, Xor, Product);
        answer: [u16; 4] = |results| results.into();
    }
    /// A sum whose bits depend on its order.
    FloatSum {
        input: f32 => f32 = |from| from.values;
        operator: f32 = Sum;
        answer: f32 = |sum| sum;
    }
    /// The same, carrying its error.
    PreciseSum {
        input: f32 => f32 = |from| from.values;
        operator: f32 = CompensatedSum;
        answer: f32 = |sum| sum;
    }
    /// The count, mean and variance.
    Statistics {
        input: f32 => f32 = |from| from.values;
        operator: Moments<f32> = MeanVariance;
        answer: [f32; 3] = |moments| moments_array(moments);
    }
    /// The log-sum-exp, the maximum and a probability.
    Normaliser {
        input: f32 => f32 = |from| from.values;
        operator: Softmax<f32> = LogSumExp;
        answer: [f32; 3] = |softmax| softmax_array(softmax);
    }
    /// The Euclidean length.
    Length {
        input: f32 => f32 = |from| from.values;
        operator: f32 = Norm;
        answer: f32 = |length| length;
    }
    /// The sum, the count, mean and variance, the log-sum-exp, and the length.
    Survey {
        input: f32 => f32 = |from| from.values;
        operator: (f32, Moments<f32>, Softmax<f32>, f32) = Map(four_times, (Sum, MeanVariance, LogSumExp, Norm));
        answer: [f32; 6] = |(sum, moments, softmax, length)| {
            [sum, moments.count, moments.mean, moments.variance, softmax.log_sum_exp(), length]
        };
    }
    /// The mean and the sample variance.
    DoubleStatistics {
        input: f64 => f64 = |from| from.values;
        operator: Moments<f64> = MeanVariance;
        answer: [f64; 2] = |moments| [moments.mean, moments.sample_variance()];
    }
    /// `Min`, `Max`, `Minimum`, `Maximum` and `AbsMax`.
    Extrema {
        input: f32 => f32 = |from| from.values;
        operator: ((f32, f32), f32, f32, f32) = Map(four_times, (MinMax, Minimum, Maximum, AbsMax));
        answer: [u32; 5] = |((a, b), c, d, e)| [a, b, c, d, e].map(comparable);
    }
    /// The indices that `ArgMin`, `ArgMax`, `ArgMinimum` and `ArgMaximum` find, with the values.
    ArgExtrema {
        input: f32 => Found = |from| from.values.indexed::<u32>();
        operator: (Found, Found, Found, Found) = Map(four_times, (ArgMin, ArgMax, ArgMinimum, ArgMaximum));
        answer: [[u32; 2]; 4] = |(a, b, c, d)| [a, b, c, d].map(|(value, index)| [comparable(value), index]);
    }
    /// Two zipped inputs whose values differ in size.
    Dot {
        input: i32 => i32 = |from| from.values.zip(from.weights).map(|(x, w)| x.wrapping_mul(w.into()));
        operator: i64 = SumAs::<i64>::new();
        answer: i64 = |sum| sum;
    }
    /// A computed input, which fails if it is asked for a term that does not exist.
    Generated {
        input: u32 => u32 = |from| {
            let terms = from.terms;
            let checked = move |index| {
                assert!(index < terms);
                term(index)
            };
            from_fn(terms, checked).indexed::<u32>().map(|(term, column)| term ^ column)
        };
        operator: u32 = Sum;
        answer: u32 = |sum| sum;
    }
    /// The lowest and highest global ranks of the threads that read the values.
    Readers {
        input: u32 => u32 = |from| from.values.map(|_| thread::global_rank() as u32);
        operator: (u32, u32) = MinMax;
        answer: [u32; 2] = |ranks| ranks.into();
    }
    /// A sum that depends on each value's position.
    Places {
        input: u64 => u64 = |from| from.values.with_position().map(|(x, at)| x.wrapping_mul(position_code(at)));
        operator: u64 = Sum;
        answer: u64 = |sum| sum;
    }
    /// The sum of squares of each of four channels, by a closure.
    Energies {
        input: [i16; 4] => [i16; 4] = |from| from.values;
        operator: [i32; 4] = Each(Map(|x| i32::from(x).pow(2), Commutative(WithIdentity(0, i32::wrapping_add))));
        answer: [i32; 4] = |sums| sums;
    }
    /// Not commutative, and with no identity of its own. Nothing gives zeros.
    AffineMaps {
        input: Affine => Affine = |from| from.values;
        operator: Option<Affine> = OrNone(compose);
        answer: Affine = |map| map.unwrap_or([0; 2]);
    }
    /// The first reading of the greatest magnitude. Nothing gives zeros.
    Loudest {
        input: Reading => Reading = |from| from.values;
        operator: Option<Reading> = OrNone(louder);
        answer: Reading = |reading| reading.unwrap_or(Reading::zeroed());
    }
    /// Not commutative.
    Matrices {
        input: Matrix => Matrix = |from| from.values;
        operator: Matrix = WithIdentity(UNIT_MATRIX, multiply);
        answer: Matrix = |product| product;
    }
    /// The widest state that is allowed, with no identity.
    Records {
        input: Record256 => Record256 = |from| from.values;
        operator: Record256 = Record256::merge;
        answer: Record256 = |record| record;
    }
    /// Matrices with no identity, which only `grid_reduce` takes.
    BareMatrices {
        input: Matrix => Matrix = |from| from.values;
        operator: Matrix = multiply;
        answer: Matrix = |product| product;
    }
}
