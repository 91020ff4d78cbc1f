//! Float sums and products, with bounds that hold in any order of evaluation.

use num_complex::{Complex, Complex64};

use super::Floating;
use crate::expect::{about, expect_close};
use crate::run::fail;

/// Neumaier's sum, which is as good as one in twice the precision of `f64`.
pub(super) fn precise_sum(terms: impl Iterator<Item = f64>) -> f64 {
    let (mut sum, mut lost) = (0.0_f64, 0.0);
    for term in terms {
        let (large, small) = if sum.abs() >= term.abs() {
            (sum, term)
        } else {
            (term, sum)
        };
        sum += term;
        lost += (large - sum) + small;
    }
    if sum.is_finite() { sum + lost } else { sum }
}

/// Any order of adding `n` terms errs by at most `(n - 1) u sum |x|` (Jeannerod and Rump). Two
/// more roundings allow for the reference, and for one in making each term. Whole numbers add
/// exactly for as long as every partial sum can be represented.
pub fn expect_sum<T: Floating>(terms: &[impl Floating], got: T) {
    let terms = || terms.iter().map(|&term| term.into());
    let magnitude: f64 = terms().map(f64::abs).sum();
    let is_exact = magnitude * T::ROUNDOFF <= 1.0 && terms().all(|term| term == term as i64 as f64);
    let roundings = if is_exact { 0 } else { terms().len() + 1 };
    let bound = roundings as f64 * T::ROUNDOFF * magnitude;
    about("the sum", || {
        expect_rounded(got, precise_sum(terms()), bound)
    });
}

/// One rounding of the result, and a plain sum of errors that are themselves as in a plain sum.
pub fn expect_compensated_sum<T: Floating>(terms: &[T], got: T) {
    let terms = || terms.iter().map(|&term| term.into());
    let (sum, magnitude) = (precise_sum(terms()), terms().map(f64::abs).sum::<f64>());
    let ulp = 2.0 * T::ROUNDOFF;
    let bound = ulp * sum.abs() + (terms().len() as f64 * ulp).powi(2) * magnitude;
    about("the compensated sum", || expect_close(got, sum, bound));
}

/// Each factor costs one rounding here and one in the kernel, if nothing overflows or underflows.
pub fn expect_product<T: Floating>(factors: &[T], got: T) {
    let product: f64 = factors.iter().map(|&factor| factor.into()).product();
    let bound = 2.0 * factors.len() as f64 * T::ROUNDOFF * product.abs();
    about("the product", || expect_rounded(got, product, bound));
}

/// As [`expect_product`]. A complex product errs by at most `sqrt(5) u` of its modulus.
pub fn expect_complex_product<T: Floating>(factors: &[Complex<T>], got: Complex<T>) {
    let widened = factors
        .iter()
        .map(|z| Complex64::new(z.re.into(), z.im.into()));
    let product: Complex64 = widened.product();
    let modulus = product.re.hypot(product.im);
    let bound = 2.0 * factors.len() as f64 * 5_f64.sqrt() * T::ROUNDOFF * modulus;
    about("the product", || {
        expect_close(got.re, product.re, bound);
        expect_close(got.im, product.im, bound);
    });
}

/// `got` is what some value within `bound` of `expected` rounds to.
fn expect_rounded<T: Floating>(got: T, expected: f64, bound: f64) {
    if !expected.is_finite() {
        return expect_close(got, expected, 0.0);
    }
    let [low, high]: [f64; 2] = [-bound, bound].map(|error| T::rounded(expected + error).into());
    if !(low..=high).contains(&got.into()) {
        fail(format!("expected {low:?} to {high:?}\ngot      {got:?}"));
    }
}
