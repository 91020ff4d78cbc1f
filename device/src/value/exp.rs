//! `exp` for `f64`. `libm`'s raises floating-point flags through volatile locals, which would give
//! a kernel a stack frame.

use crate::hw::bits64::{fma, mul};
use crate::unroll::unroll;
use core::f64::consts::{LN_2, LOG2_E};

/// `ln 2 - LN_2`.
const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;
/// Adding it rounds to a whole number, which is left in the low bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;

/// The next term is below 2^-57 for arguments up to `ln 2 / 2`.
const DEGREE: usize = 13;
const INVERSE_FACTORIALS: [f64; DEGREE + 1] = {
    let (mut inverses, mut factorial, mut n) = ([1.0; DEGREE + 1], 1.0, 1);
    while n <= DEGREE {
        factorial *= n as f64;
        inverses[n] = 1.0 / factorial;
        n += 1;
    }
    inverses
};

/// Within 1 ulp of `libm`'s.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    // Beyond these, the result is already 0 or infinite.
    let x = x.clamp(-746.0, 710.0);
    let rounded = fma(x, LOG2_E, ROUNDER);
    let (exponent, whole) = (rounded.to_bits() as i32, rounded - ROUNDER);
    let rest = fma(whole, -LN_2_REST, fma(whole, -LN_2, x));
    let mut series = INVERSE_FACTORIALS[DEGREE];
    unroll!(DEGREE, |step| {
        series = fma(series, rest, INVERSE_FACTORIALS[DEGREE - 1 - step])
    });
    // In two steps, since the exponent alone may be out of range.
    let half = exponent / 2;
    mul(mul(series, two_to(half)), two_to(exponent - half))
}

#[inline(always)]
fn two_to(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

#[cfg(test)]
mod tests {
    use super::exp;

    #[test]
    fn agrees_with_libm_from_underflow_to_overflow() {
        for step in -100_000..100_000 {
            for x in [f64::from(step) * 0.007_513, f64::from(step) * 1e-9] {
                assert!(
                    exp(x).to_bits().abs_diff(libm::exp(x).to_bits()) <= 1,
                    "exp({x})"
                );
            }
        }
    }

    #[test]
    fn special_values_are_exact() {
        let inputs = [0.0, -0.0, f64::NEG_INFINITY, f64::INFINITY];
        assert_eq!(inputs.map(exp), [1.0, 1.0, 0.0, f64::INFINITY]);
        assert!(exp(f64::NAN).is_nan());
    }
}
