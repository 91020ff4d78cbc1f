//! Seeded inputs for one group of threads, each made so that a lost or stray value shows.

use std::iter::repeat_with;

use bytemuck::Pod;
use cuda_reduce_kernels::{Both, Interval, Matrix, Maybe, Reading};
use fastrand::Rng;

use crate::reference::{Floating, Scalar};

pub fn several<T>(len: usize, value: impl FnMut() -> T) -> Vec<T> {
    repeat_with(value).take(len).collect()
}

/// Gives each thread one value from each of the columns.
pub fn side_by_side<T: Copy, const N: usize>(columns: [Vec<T>; N]) -> Vec<[T; N]> {
    let row = |index| std::array::from_fn(|column| columns[column][index]);
    (0..columns[0].len()).map(row).collect()
}

pub fn paired<A, B>(left: Vec<A>, right: Vec<B>) -> Vec<Both<A, B>> {
    left.into_iter()
        .zip(right)
        .map(|(a, b)| Both(a, b))
        .collect()
}

/// Random bits.
pub fn noise<T: Pod>(rng: &mut Rng, len: usize) -> Vec<T> {
    let mut values = vec![T::zeroed(); len];
    rng.fill(bytemuck::cast_slice_mut(&mut values));
    values
}

/// Replaces up to three values, often the first or the last. Half the time it replaces none.
fn with_needles<T>(rng: &mut Rng, mut values: Vec<T>, needle: impl Fn(&mut Rng) -> T) -> Vec<T> {
    if let Some(last) = values.len().checked_sub(1) {
        for _ in 0..rng.u32(..6).saturating_sub(2) {
            let index = [0, last, rng.usize(..=last), rng.usize(..=last)][rng.usize(..4)];
            values[index] = needle(rng);
        }
    }
    values
}

fn from_bits<T: Pod>(bits: u128) -> T {
    bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<T>()])
}

const fn sign_bit<T>() -> u128 {
    1 << (8 * size_of::<T>() - 1)
}

/// With either sign: zero, the least and greatest magnitudes, and for floats infinity and NaNs,
/// both quiet and signalling.
fn extreme_value<T: Scalar>(rng: &mut Rng) -> T {
    let all_ones = sign_bit::<T>() - 1;
    let magnitude = match (rng.u32(..8), T::INFINITY_BITS) {
        (0 | 1, _) => 0,
        (2, _) => 1,
        (3, Some(infinity)) => rng.u128(infinity + 1..=all_ones),
        (4 | 5, Some(infinity)) => rng.u128(infinity - 1..=infinity + 1),
        (6, Some(infinity)) => infinity,
        _ => all_ones,
    };
    from_bits(magnitude | (u128::from(rng.bool()) * sign_bit::<T>()))
}

/// Values for extrema: of one sign, so that a stray zero wins; alike in their upper bits, so that
/// the lower words decide; or a few extreme values, so that they tie.
pub fn contenders<T: Scalar>(rng: &mut Rng, len: usize) -> Vec<T> {
    let (common, sign) = (rng.u128(..), sign_bit::<T>());
    let varying = match rng.u32(..5) {
        0 => u128::MAX,
        1 => sign - 1,
        2 => (sign - 1) >> rng.u32(..sign.ilog2()),
        _ => 0,
    };
    let values = if varying == 0 {
        let few = several(rng.usize(1..=3), || extreme_value(rng));
        several(len, || few[rng.usize(..few.len())])
    } else {
        several(len, || from_bits(common ^ (rng.u128(..) & varying)))
    };
    with_needles(rng, values, extreme_value)
}

/// Contenders with indices in no order, so that a tie is not settled by rank.
pub fn candidates<T: Scalar, I: Scalar>(rng: &mut Rng, len: usize) -> Vec<Both<T, I>> {
    paired(contenders(rng, len), contenders(rng, len))
}

/// Odd numbers, whose product never wraps to zero.
pub fn odd_numbers<T: Scalar>(rng: &mut Rng, len: usize) -> Vec<T> {
    several(len, || from_bits(rng.u128(..) | 1))
}

/// Zeros and a few others, whose union is not all ones.
pub fn sparse_bits<T: Scalar>(rng: &mut Rng, len: usize) -> Vec<T> {
    with_needles(rng, vec![T::zeroed(); len], |rng| from_bits(rng.u128(..)))
}

/// All alike, all but a few alike, or mixed.
pub fn flags(rng: &mut Rng, len: usize) -> Vec<u8> {
    if rng.u32(..3) == 0 {
        return several(len, || rng.u8(..2));
    }
    let usual = rng.u8(..2);
    with_needles(rng, vec![usual; len], |_| 1 - usual)
}

/// Values of which some, all or none are present. The absent ones are not zeros.
pub fn some_of<T: Scalar>(rng: &mut Rng, len: usize) -> Vec<Maybe<T>> {
    paired(contenders(rng, len), flags(rng, len))
}

fn signed_unit(rng: &mut Rng) -> f64 {
    2.0 * rng.f64() - 1.0
}

fn not_finite<T: Floating>(rng: &mut Rng) -> T {
    let is_special = |value: &T| !(*value).into().is_finite();
    repeat_with(|| extreme_value(rng))
        .find(is_special)
        .expect("the search is endless")
}

/// Fractions whose sums round.
pub fn fractions<T: Floating>(rng: &mut Rng, len: usize) -> Vec<T> {
    several(len, || T::rounded(signed_unit(rng)))
}

/// Terms that round, that add exactly, that are subnormal, or that hide infinities and NaNs.
pub fn terms<T: Floating>(rng: &mut Rng, len: usize) -> Vec<T> {
    match rng.u32(..6) {
        0 | 1 => fractions(rng, len),
        2 | 3 => several(len, || T::rounded(rng.i32(-20..=40).into())),
        4 => several(len, || {
            from_bits(rng.u128(..4) | (rng.u128(..2) * sign_bit::<T>()))
        }),
        _ => {
            let finite = fractions(rng, len);
            with_needles(rng, finite, not_finite)
        }
    }
}

/// Factors near 1 and -1, whose product stays in range, and sometimes zeros, infinities and NaNs.
pub fn factors<T: Floating>(rng: &mut Rng, len: usize) -> Vec<T> {
    let values = several(len, || {
        T::rounded((1.0 + signed_unit(rng) / 16.0).copysign(signed_unit(rng)))
    });
    match rng.bool() {
        true => values,
        false => with_needles(rng, values, |rng| {
            if rng.bool() {
                T::zeroed()
            } else {
                not_finite(rng)
            }
        }),
    }
}

/// Values whose spread may be tiny beside their mean, and now and then one that is not finite.
pub fn measurements<T: Floating>(rng: &mut Rng, len: usize) -> Vec<T> {
    let centre = [0.0, 1000.0, -1000.0][rng.usize(..3)];
    let spread = [0.0, 1.0, 1.0, 200.0][rng.usize(..4)];
    let values = several(len, || T::rounded(centre + spread * signed_unit(rng)));
    match rng.u32(..3) {
        0 => with_needles(rng, values, not_finite),
        _ => values,
    }
}

/// Values that are not negative, of which many are 0 and many are lost in a sum's rounding.
pub fn weights<T: Floating>(rng: &mut Rng, len: usize) -> Vec<T> {
    let (scale, zeros) = (2.0_f64.powi(rng.i32(-60..60)), rng.f64());
    let depth = rng.f64() * 1.2 * T::ROUNDOFF.log2();
    several(len, || {
        T::rounded(if rng.f64() < zeros {
            0.0
        } else {
            scale * (depth * rng.f64()).exp2()
        })
    })
}

/// Values of one sign and any magnitude: equal, a rounding apart, spread, rising, or with outliers.
/// Now and then some are not finite.
pub fn magnitudes(rng: &mut Rng, len: usize) -> Vec<f32> {
    let exponent = [0, 0, rng.i32(-100..127), rng.i32(55..70), 126][rng.usize(..5)];
    let centre = (1.0 + rng.f64()) * 2.0_f64.powi(exponent) * if rng.bool() { 1.0 } else { -1.0 };
    let spread = [0.0, 2e-7, 1e-4, 1e-2, 0.99][rng.usize(..5)];
    let mut values = several(len, || (centre * (1.0 + spread * signed_unit(rng))) as f32);
    match rng.u32(..8) {
        0 => values.sort_by(f32::total_cmp),
        1 => return with_needles(rng, values, not_finite),
        2 | 3 if len > 0 => {
            values[[0, rng.usize(..len)][rng.usize(..2)]] *= [0.0, 1e-3, 1e4][rng.usize(..3)]
        }
        _ => {}
    }
    values
}

/// As [`measurements`], of which some or all may be masked with -inf.
pub fn logits<T: Floating>(rng: &mut Rng, len: usize) -> Vec<T> {
    let values = measurements(rng, len).into_iter().zip(flags(rng, len));
    let masked = |(value, keep)| {
        if keep == 1 {
            value
        } else {
            T::rounded(f64::NEG_INFINITY)
        }
    };
    values.map(masked).collect()
}

/// Makes the determinant odd, so that a product never loses a factor by wrapping.
pub fn invertible([a, b, c, d]: Matrix) -> Matrix {
    [a | 1, b & !1, c, d | 1]
}

pub fn matrices(rng: &mut Rng, len: usize) -> Vec<Matrix> {
    noise(rng, len).into_iter().map(invertible).collect()
}

/// Ranges that follow each other.
pub fn intervals(rng: &mut Rng, len: usize) -> Vec<Interval> {
    let first = rng.u32(1..1 << 20);
    (first..)
        .take(len)
        .map(|start| [start, start + 1])
        .collect()
}

/// Readings in index order, with many ties.
pub fn readings(rng: &mut Rng, len: usize) -> Vec<Reading> {
    let fields = contenders(rng, len).into_iter().zip(noise(rng, len));
    let reading = |(index, (level, tags))| Reading { index, level, tags };
    (0..).zip(fields).map(reading).collect()
}
