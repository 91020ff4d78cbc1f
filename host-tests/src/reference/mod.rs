//! Plain sequential references, and the checks that compare a result with them.

mod accuracy;
mod arithmetic;
mod bounded;
mod exact;
mod order;
mod scalar;
mod statistics;

pub use accuracy::Exact;
pub use arithmetic::{expect_compensated_sum, expect_complex_product, expect_product, expect_sum};
pub use bounded::{Bounded, expect_bounded};
pub use exact::exact_sum;
pub use order::{MAX, MAXIMUM, MIN, MINIMUM, Rule, expect_arg, expect_extreme};
pub use scalar::{Floating, Scalar};
pub use statistics::{TREE_DEPTH, expect_moments, expect_softmax};

/// Combines from left to right. There must be a value.
pub fn fold<T: Copy>(values: &[T], combine: impl Fn(T, T) -> T) -> T {
    values.iter().copied().reduce(combine).expect("a value")
}

/// Whether a thread's prefix includes its own value.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Inclusive,
    Exclusive,
}

/// Each thread's `[prefix, total]`.
pub fn scan<T: Copy>(
    kind: Kind,
    values: &[T],
    identity: T,
    combine: impl Fn(T, T) -> T,
) -> Vec<[T; 2]> {
    let mut total = identity;
    let prefixes = Vec::from_iter(values.iter().map(|&value| {
        let before = total;
        total = combine(total, value);
        match kind {
            Kind::Inclusive => total,
            Kind::Exclusive => before,
        }
    }));
    prefixes.into_iter().map(|prefix| [prefix, total]).collect()
}
