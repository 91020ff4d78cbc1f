//! One medley of calls, back to back, made by every kind of group.

use bytemuck::{Pod, Zeroable};
use cuda_reduce::{
    ArgMax, Block, Group, Lanes, MaskedLanes, MeanVariance, Min, Sum, WarpGroup, thread,
    warp_ballot,
};

use crate::scope::{PlainBlock, scratch};
use crate::{Both, Matrix, moments_array, multiply};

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
macro_rules! medley {
    ($operands:expr, $group:expr) => {
        medley!($operands, $group, $group, $group)
    };
    ($operands:expr, $a:expr, $b:expr, $c:expr) => {{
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
fn second_round(operands: Operands, round: impl Fn(Operands) -> Results) -> Results {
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

scoped_kernels! {
    medley: Operands => Results = |group, x| second_round(x, inlined!(|x| medley!(x, group)));
}

macro_rules! handle_kernels {
    ($($size:literal)*; with scratch $($scratch_size:literal)*) => {
        pastey::paste! { map_kernels! {
            $([<handle_of_ $size>]: Operands => Results =
                inlined!(|x| second_round(x, inlined!(|x| medley!(x, Block::<$size>::new()))));)*
            $(
                /// Each round makes a new handle from the memory that the last one used.
                [<scratch_handle_of_ $scratch_size>]: Operands => Results = inlined!(|x| second_round(x, inlined!(|x| {
                    let block = Block::<$scratch_size>::new().with_scratch(scratch());
                    medley!(x, block)
                })));
            )*
        }}
    };
}

handle_kernels!(1 20 33 100 256 1024; with scratch 64 1000);

macro_rules! lane_kernels {
    ($($width:literal)*) => {
        pastey::paste! { map_kernels! {$(
            /// Groups in one warp take different branches, and go round different numbers of times.
            [<warp_lanes_of_ $width>]: Operands => Results = |x| {
                let (lanes, number) = (Lanes::<$width>::new(), thread::rank().div_euclid($width));
                if number % 2 == 1 {
                    assert!(lanes.max(number) == number);
                }
                let mut results = Results::zeroed();
                for _ in 0..=number % 3 {
                    results = medley!(x, lanes);
                }
                results
            };
        )*}}
    };
}

lane_kernels!(1 2 4 8 16 32);

/// Groups of one block go round different numbers of times.
#[inline(always)]
fn medley_of_warps<const THREADS: u32, const BLOCK: u32>(
    group: WarpGroup<THREADS, BLOCK>,
    x: Operands,
) -> Results {
    let mut results = Results::zeroed();
    for _ in 0..=group.first_thread() / THREADS % 2 {
        results = second_round(x, inlined!(|x| medley!(x, group)));
    }
    results
}

map_kernels! {
    warps_of_32_in_96: Operands => Results = inlined!(|x| medley_of_warps(Block::<96>::new().split::<32>(), x));
    warps_of_64_in_192: Operands => Results = inlined!(|x| medley_of_warps(Block::<192>::new().split::<64>(), x));
    warps_of_64_in_960: Operands => Results = inlined!(|x| medley_of_warps(Block::any_size().split::<64>(), x));
    warps_of_320_in_640: Operands => Results = inlined!(|x| medley_of_warps(Block::<640>::new().split::<320>(), x));

    /// The first warp and the last two threads have other jobs.
    warps_from_32_in_194: Operands => Results = inlined!(|x| match Block::<194>::new().part::<160>(32) {
        Some(part) => medley_of_warps(part, x),
        None => Results::zeroed(),
    });
}

map_kernels! {
    /// A handle that lasts, handles made afresh, and plain calls, in turn.
    scratch_and_plain_in_200: Operands => Results = inlined!(|x| {
        let lasting = Block::<200>::new().with_scratch(scratch());
        second_round(x, inlined!(|x| medley!(x, lasting, Block::<200>::new(), PlainBlock)))
    });

    /// A reduction that leaves its handle's second buffer next, then one by a new handle.
    renewed_scratch_in_256_u32: u32 => [u32; 3] = |x| {
        let first = Block::<256>::new().with_scratch(scratch()).sum(x);
        let block = Block::<256>::new().with_scratch(scratch());
        [first, block.max(x), block.min(x)]
    };

    warp_lanes_of_handle_of_44: Operands => Results = |x| medley!(x, Block::<44>::new().lanes::<8>());

    /// The second team's mask also names lanes past the end of the block.
    warp_teams: Operands => Results = |x| {
        let masks = (warp_ballot(x.team == 1), !warp_ballot(x.team != 2));
        if x.team == 0 {
            return Results::zeroed();
        }
        let team = MaskedLanes::new(if x.team == 1 { masks.0 } else { masks.1 });
        medley!(x, team)
    };

    warp_count_under_mask: u32 => u32 = |mask| MaskedLanes::new(mask).count(true);
}
