//! Complex numbers of `f32` and `f64`.

use super::{Arithmetic, Float, Number};
use num_complex::Complex;

impl<F: Float> Number for Complex<F> {
    type Wide = Self;

    #[inline(always)]
    fn widen(self) -> Self {
        self
    }

    #[inline(always)]
    fn narrow(wide: Self) -> Self {
        wide
    }
}

impl<F: Float> Arithmetic for Complex<F> {
    const ZERO: Self = Complex::new(F::ZERO, F::ZERO);
    const ONE: Self = Complex::new(F::ONE, F::ZERO);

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
