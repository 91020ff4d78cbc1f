//! The correctly rounded sum, by big integers.

use num_bigint::{BigInt, Sign};

use super::Floating;

/// The value in units of 2^-149, the least `f32`.
fn in_units(value: f32) -> BigInt {
    let (exponent, fraction) = (value.to_bits() >> 23 & 0xff, value.to_bits() & 0x7f_ffff);
    let magnitude =
        BigInt::from(fraction | u32::from(exponent > 0) << 23) << exponent.saturating_sub(1);
    if value < 0.0 { -magnitude } else { magnitude }
}

/// The sum of `times` copies of the values, rounded once to the nearest `T`, and the even one of two.
pub fn exact_sum<T: Floating>(values: &[T], times: u64) -> T {
    let values = Vec::from_iter(values.iter().map(|&value| value.into()));
    // This has the right infinity or NaN, and where all values are zeros the right sign.
    let plain = values
        .iter()
        .copied()
        .reduce(|a: f64, b| a + b)
        .unwrap_or(0.0);
    if !plain.is_finite() || values.iter().all(|&value| value == 0.0) {
        return T::rounded(plain);
    }
    let sum = values
        .iter()
        .map(|&value| in_units(value as f32))
        .sum::<BigInt>()
        * times;
    // A sum in the subnormal range has no more digits than fit there.
    let digits = (1..).find(|&digits| T::rounded(1.0 + 0.5_f64.powi(digits)).into() == 1.0);
    let dropped = sum
        .bits()
        .saturating_sub(digits.expect("a float has few digits") as u64);
    let magnitude = sum.magnitude();
    let kept = u32::try_from(magnitude >> dropped).expect("at most 24 digits");
    let reaches_half = dropped > 0 && magnitude.bit(dropped - 1);
    let is_tie = reaches_half && magnitude.trailing_zeros() == Some(dropped - 1);
    let nearest = kept + u32::from(reaches_half && (!is_tie || kept % 2 == 1));
    let sign = if sum.sign() == Sign::Minus { -1.0 } else { 1.0 };
    T::rounded(sign * f64::from(nearest) * 2.0_f64.powi(dropped as i32 - 149))
}
