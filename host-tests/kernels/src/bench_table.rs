//! The benchmarks' main table: the commonest reductions at each block size.

use crate::chain::Scored;
use cuda_reduce::{
    ArgMax, Group, Max, MeanVariance, SharedArray, Sum, shared_array, thread, warp_reduce_slice,
};

/// Adds the handles of all sizes to each workload's interfaces.
macro_rules! table {
    ($($workload:ident: $type:ty $(where $prepare:ident)?, [$($extra:tt)*] = |$group:ident, $x:ident| $call:expr;)*) => {
        chains! {$(
            $workload: $type $(where $prepare)?,
            [plain, handle 64, handle 96, handle 128, handle 256, handle 512, handle 1000, handle 1024 $($extra)*]
            = |$group, $x| $call;
        )*}
    };
}

macro_rules! with_warps {
    ($($workload:ident: $type:ty, [$($extra:tt)*] = |$group:ident, $x:ident| $call:expr;)*) => {
        table! {$($workload: $type, [, warp, warphandle 32, warphandle 256 $($extra)*] = |$group, $x| $call;)*}
    };
}

macro_rules! with_scratch {
    ($($workload:ident: $type:ty = |$group:ident, $x:ident| $call:expr;)*) => {
        with_warps! {$(
            $workload: $type,
            [, scratch 64, scratch 96, scratch 128, scratch 256, scratch 512, scratch 1000, scratch 1024]
            = |$group, $x| $call;
        )*}
    };
}

with_scratch! {
    f32_max: f32 = |group, x| group.max(x);
    i32_sum: i32 = |group, x| group.sum(x);
    f32_argmax: Scored = |group, x| {
        let (value, index) = group.reduce((x.0, x.1), ArgMax);
        Scored(value, index)
    };
}

with_warps! {
    f32_sum: f32, [] = |group, x| group.sum(x);
    f64_sum: f64, [] = |group, x| group.sum(x);
    u64_sum: u64, [] = |group, x| group.sum(x);
    f32x8_sum: [f32; 8], [] = |group, x| group.sum(x);
    mean_variance: f32, [] = |group, x| {
        let moments = group.reduce(x, MeanVariance);
        moments.mean + moments.variance
    };
}

const TILE: usize = 2048;
const WARP_TILE: usize = 256;

#[inline(always)]
fn tile() -> SharedArray<f32> {
    shared_array![f32; TILE]
}

/// Each call changes one element a thread, and the others lose.
#[inline(always)]
fn fill_tile() {
    let mut index = thread::rank();
    while index < TILE as u32 {
        tile().write(index as usize, -2.0 - index as f32);
        index += thread::block_size();
    }
    thread::sync_block();
}

table! {
    f32_sum_to_first: f32, [] = |block, x| block.reduce_to_first(x, Sum).unwrap_or(0.0);
    f32_max_to_first: f32, [] = |block, x| block.reduce_to_first(x, Max).unwrap_or(0.0);
    tile_max: f32 where fill_tile, [] = |block, x| {
        tile().write(thread::rank() as usize % TILE, x);
        block.reduce_slice(tile(), Max)
    };
}

chains! {
    tile_max: f32 where fill_tile, [warp] = |_warp, x| {
        let first = thread::rank() as usize / 32 * WARP_TILE % TILE;
        tile().write(first + thread::lane() as usize, x);
        warp_reduce_slice(tile().slice(first..first + WARP_TILE), Max)
    };
}
