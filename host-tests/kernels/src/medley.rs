//! A medley of calls, back to back, for any group to make.

use bytemuck::{Pod, Zeroable};
use cuda_reduce::thread;

use crate::{Both, Matrix};

/// One thread's inputs to the medley.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[allow(missing_docs)]
pub struct Operands {
    pub long: u64,
    pub word: u32,
    pub term: f32,
    pub contender: f32,
    pub measurement: f32,
    pub matrix: Matrix,
    pub vote: u32,
    /// For masked lanes: 1 or 2, or 0 to sit out.
    pub team: u32,
}

/// The results that the whole group shares.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[allow(missing_docs)]
pub struct Totals {
    pub long_sum: u64,
    pub word_sum: u32,
    pub term_sum: f32,
    pub max: f32,
    pub argmax: Both<f32, u32>,
    pub moments: [f32; 3],
    pub product: Matrix,
    pub row_sums: [u32; 3],
    /// The least word of those who vote yes, and 1; or zeros.
    pub least_voter: [u32; 2],
    /// The count of votes, whether all are yes, and whether any is.
    pub tally: [u32; 3],
}

/// One thread's results from the medley. Each scan is `[prefix, total]`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[allow(missing_docs)]
pub struct Results {
    pub totals: Totals,
    pub inclusive_product: [Matrix; 2],
    pub exclusive_sum: [u32; 2],
    pub prefix_count: [u32; 2],
}

/// Wide values follow narrow ones and scans follow reductions. The groups take turns, and each
/// expression is evaluated anew for every call.
#[allow(
    unused_macros,
    reason = "chips without clusters have no use for it in `clusters`"
)]
macro_rules! medley {
    ($operands:expr, $group:expr) => {
        medley!($operands, $group, $group, $group)
    };
    ($operands:expr, $a:expr, $b:expr, $c:expr) => {{
        use cuda_reduce::{ArgMax, MeanVariance, Min, Sum};
        use $crate::{medley::Totals, moments_array, multiply};
        let x: Operands = $operands;
        let yes = x.vote != 0;
        let word_sum = $a.sum(x.word);
        let max = $b.max(x.contender);
        let argmax = $c.reduce((x.contender, x.word), ArgMax).into();
        let product = $a.reduce(x.matrix, multiply);
        let sums = $b.exclusive_scan(x.word, Sum);
        let term_sum = $c.sum(x.term);
        let products = $a.inclusive_scan(x.matrix, multiply);
        let long_sum = $b.sum(x.long);
        let counts = $c.prefix_count(yes);
        let moments = moments_array($a.reduce(x.measurement, MeanVariance));
        let tally = [$b.count(yes), $c.all(yes).into(), $a.any(yes).into()];
        let row_sums = $b.sum([x.matrix[0], x.matrix[1], x.matrix[2]]);
        let least_voter = $c
            .reduce_some(yes.then_some(x.word), Min)
            .map_or([0; 2], |word| [word, 1]);
        Results {
            totals: Totals {
                long_sum,
                word_sum,
                term_sum,
                max,
                argmax,
                moments,
                product,
                row_sums,
                least_voter,
                tally,
            },
            inclusive_product: [products.prefix, products.total],
            exclusive_sum: [sums.prefix, sums.total],
            prefix_count: [counts.prefix, counts.total],
        }
    }};
}

/// Runs `round` twice, so that its last call meets its first, and gives the second results. The
/// first round has other operands, or stale scratch would hold the right values.
#[inline(always)]
pub fn second_round(operands: Operands, round: impl Fn(Operands) -> Results) -> Results {
    let mut current = Operands::zeroed();
    let mut rounds_left = opaque_two();
    loop {
        let results = round(current);
        (current, rounds_left) = (operands, rounds_left - 1);
        if rounds_left == 0 {
            return results;
        }
    }
}

/// 2 in every launch here, which keeps the compiler from unrolling.
#[inline(always)]
fn opaque_two() -> u32 {
    thread::grid_dim()[2] + 1
}
