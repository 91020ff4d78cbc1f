//! One medley of calls, back to back, made by every kind of group.

use bytemuck::Zeroable;
use cuda_reduce::{Block, Group, Lanes, MaskedLanes, WarpGroup, thread, warp_ballot};

use crate::medley::{Operands, Results, second_round};
use crate::scope::{PlainBlock, scratch};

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
