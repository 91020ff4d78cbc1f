//! Warp and block reductions of floats and complex numbers.

use cuda_reduce_kernels::floats as k;
use fastrand::Rng;
use half::{bf16, f16};
use num_complex::{Complex, Complex32, Complex64};

use crate::case::Table;
use crate::reference::{
    Floating, MAX, MAXIMUM, MIN, MINIMUM, expect_complex_product, expect_extreme, expect_product,
    expect_sum,
};
use crate::samples::{contenders, factors, fractions, several, side_by_side, terms};
use crate::sweep::{agreed, column};

pub fn add(table: &mut Table) {
    add_scoped!(table, k::sum_min_max<T in [f32]>, EveryBlock, terms_and_contenders, check_sum_min_max);
    add_scoped!(table, k::sum_min_max<T in [f64, f16, bf16]>, Block, terms_and_contenders, check_sum_min_max);
    add_scoped!(
        table, k::product_minimum_maximum<T in [f32, f64, f16, bf16]>, Block,
        |rng, len| side_by_side([factors(rng, len), contenders(rng, len)]),
        |input, got| {
            let [product, minimum, maximum] = agreed(got);
            expect_product(&column(input, |[factor, _]| factor), product);
            let contenders = column(input, |[_, contender]| contender);
            expect_extreme(MINIMUM, &contenders, minimum);
            expect_extreme(MAXIMUM, &contenders, maximum);
        }
    );
    add_scoped!(table, k::sum_of_squares<T in [f32, f64]>, Block, fractions, |input, got| {
        expect_sum(&column(input, |x| x * x), agreed(got))
    });
    add_scoped!(table, k::sum_and_product<T in [Complex32, Complex64]>, Block, complex_operands, |input, got| {
        let [sum, product] = agreed(got);
        expect_sum(&column(input, |[term, _]| term.re), sum.re);
        expect_sum(&column(input, |[term, _]| term.im), sum.im);
        expect_complex_product(&column(input, |[_, factor]| factor), product);
    });
}

fn terms_and_contenders<T: Floating>(rng: &mut Rng, len: usize) -> Vec<[T; 2]> {
    side_by_side([terms(rng, len), contenders(rng, len)])
}

fn check_sum_min_max<T: Floating>(input: &[[T; 2]], got: &[[T; 3]]) {
    let [sum, min, max] = agreed(got);
    expect_sum(&column(input, |[term, _]| term), sum);
    let contenders = column(input, |[_, contender]| contender);
    expect_extreme(MIN, &contenders, min);
    expect_extreme(MAX, &contenders, max);
}

/// Terms, and factors on the unit circle.
fn complex_operands<T: Floating>(rng: &mut Rng, len: usize) -> Vec<[Complex<T>; 2]> {
    let parts = side_by_side([terms(rng, len), terms(rng, len)]);
    let factors = several(len, || {
        let (sine, cosine) = (rng.f64() * std::f64::consts::TAU).sin_cos();
        Complex::new(T::rounded(cosine), T::rounded(sine))
    });
    side_by_side([column(&parts, |[re, im]| Complex::new(re, im)), factors])
}
