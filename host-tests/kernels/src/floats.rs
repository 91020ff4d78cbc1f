//! Warp and block reductions of floats and complex numbers.

use cuda_reduce::{Maximum, Minimum, Product};
use half::{bf16, f16};
use num_complex::{Complex32, Complex64};

scoped_kernels! {
    sum_min_max<T in [f32, f64, f16, bf16]>: [T; 2] => [T; 3] = |group, [term, contender]| {
        [group.sum(term), group.min(contender), group.max(contender)]
    };

    product_minimum_maximum<T in [f32, f64, f16, bf16]>: [T; 2] => [T; 3] = |group, [factor, contender]| [
        group.reduce(factor, Product),
        group.reduce(contender, Minimum),
        group.reduce(contender, Maximum),
    ];

    /// A compiler that fused this product into the first addition would make threads disagree.
    sum_of_squares<T in [f32, f64]>: T => T = |group, x| group.sum(x * x);

    sum_and_product<T in [Complex32, Complex64]>: [T; 2] => [T; 2] =
        |group, [term, factor]| [group.sum(term), group.reduce(factor, Product)];
}
