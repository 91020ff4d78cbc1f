//! The GPU's floating-point instructions in software. The approximate ones can differ from the
//! hardware in their last bits.

macro_rules! unfused_arithmetic {
    ($module:ident, $float:ident, $fma:ident, $sqrt:ident) => {
        pub mod $module {
            /// A CPU passes on the payload of whichever NaN came first, which is not symmetric.
            fn one_nan(value: $float) -> $float {
                if value.is_nan() { $float::NAN } else { value }
            }

            pub fn add(a: $float, b: $float) -> $float {
                one_nan(a + b)
            }

            pub fn sub(a: $float, b: $float) -> $float {
                one_nan(a - b)
            }

            pub fn abs(a: $float) -> $float {
                a.abs()
            }

            pub fn mul(a: $float, b: $float) -> $float {
                one_nan(a * b)
            }

            pub fn fma(a: $float, b: $float, c: $float) -> $float {
                one_nan(libm::$fma(a, b, c))
            }

            pub fn sqrt(a: $float) -> $float {
                libm::$sqrt(a)
            }

            pub fn min(a: $float, b: $float) -> $float {
                one_nan(-max(-a, -b))
            }

            pub fn max(a: $float, b: $float) -> $float {
                let take_b = a.is_nan() || (!b.is_nan() && b.total_cmp(&a).is_gt());
                one_nan(if take_b { b } else { a })
            }
        }
    };
}

unfused_arithmetic!(bits32, f32, fmaf, sqrtf);
unfused_arithmetic!(bits64, f64, fma, sqrt);

fn flush_to_zero(value: f32) -> f32 {
    if value.is_subnormal() { 0.0 } else { value }
}

pub fn exp2(a: f32) -> f32 {
    flush_to_zero(libm::exp2f(a))
}

pub fn log2(a: f32) -> f32 {
    libm::log2f(a)
}

pub fn rsqrt(a: f32) -> f32 {
    1.0 / libm::sqrtf(a)
}

pub fn reciprocal(a: f32) -> f32 {
    flush_to_zero(1.0 / flush_to_zero(a))
}
