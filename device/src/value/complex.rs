//! Complex numbers of `f32` and `f64`.

use super::{Arithmetic, Float, Number, Pair, Total};
use num_complex::Complex;

impl<F: Float> Number for Complex<F> {
    type Wide = Self;

    #[inline(always)]
    fn to_wide(self) -> Self {
        self
    }

    #[inline(always)]
    fn from_wide(wide: Self) -> Self {
        wide
    }
}

impl<F: Float> Arithmetic for Complex<F> {
    const ZERO: Self = Complex::new(F::ZERO, F::ZERO);
    const ONE: Self = Complex::new(F::ONE, F::ZERO);

    type Total = Pair<F::Total, F::Total>;

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Complex::new(self.re.plus(other.re), self.im.plus(other.im))
    }

    /// No fused multiply-add, which would make `a * b` differ from `b * a`.
    #[inline(always)]
    fn times(self, other: Self) -> Self {
        Complex::new(
            self.re.times(other.re).plus(-self.im.times(other.im)),
            self.re.times(other.im).plus(self.im.times(other.re)),
        )
    }

    #[inline(always)]
    fn settled(self) -> Self {
        Complex::new(self.re.settled(), self.im.settled())
    }
}

impl<F: Float, T: Total<F>> Total<Complex<F>> for Pair<T, T> {
    #[inline(always)]
    fn of(term: Complex<F>) -> Self {
        Pair(T::of(term.re), T::of(term.im))
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Pair(self.0.and(other.0), self.1.and(other.1))
    }

    #[inline(always)]
    fn scaled(self, factor: Complex<F>) -> Self {
        Self::of(Total::<Complex<F>>::rounded(self).times(factor))
    }

    #[inline(always)]
    fn rounded(self) -> Complex<F> {
        Complex::new(self.0.rounded(), self.1.rounded())
    }
}
