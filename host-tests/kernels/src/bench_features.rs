//! A benchmark for each other feature, in one warp and in a block of 256.

use crate::chain::Scored;
use cuda_reduce::{
    AbsMax, ArgMax, CompensatedSum, Group, Lanes, LogSumExp, MaskedLanes, Max, Maximum, MinMax,
    Sum, SumAs, WithIdentity, thread,
};
use num_complex::Complex;

macro_rules! features {
    ($($workload:ident: $type:ty = |$group:ident, $x:ident| $call:expr;)*) => {
        chains! {$($workload: $type, [plain, handle 256, warp, warphandle 32, warphandle 256] = |$group, $x| $call;)*}
    };
}

#[inline(always)]
fn matrix_product([a, b, c, d]: [i32; 4], [e, f, g, h]: [i32; 4]) -> [i32; 4] {
    let dot = |a: i32, b: i32, c: i32, d: i32| a.wrapping_mul(b).wrapping_add(c.wrapping_mul(d));
    [
        dot(a, e, b, g),
        dot(a, f, b, h),
        dot(c, e, d, g),
        dot(c, f, d, h),
    ]
}

#[inline(always)]
fn add_words(a: [i32; 32], b: [i32; 32]) -> [i32; 32] {
    core::array::from_fn(|index| a[index].wrapping_add(b[index]))
}

#[inline(always)]
fn added((a, b): (f32, f32)) -> f32 {
    a + b
}

features! {
    i128_sum: i128 = |group, x| group.sum(x);
    bf16_sum: f32 = |group, x| group.reduce(half::bf16::from_bits((x.to_bits() >> 16) as u16), SumAs::<f32>::new());
    complex_sum: [f32; 2] = |group, x| bytemuck::cast(group.sum(Complex::new(x[0], x[1])));
    struct128_sum: [i32; 32] = |group, x| group.reduce(x, add_words);
    matrix_product: [i32; 4] = |group, x| group.reduce(x, matrix_product);
    closure_sum: f32 = |group, x| group.reduce(x, |a: f32, b: f32| a + b);
    identity_sum: f32 = |group, x| group.reduce(x, WithIdentity(0.0, |a: f32, b: f32| a + b));
    argmax_u64: Scored = |group, x| {
        let (value, index) = group.reduce((x.0, u64::from(x.1) * 0x1_0000_0001), ArgMax);
        Scored(value, (index >> 32) as u32 & index as u32)
    };
    f32_maximum: f32 = |group, x| group.reduce(x, Maximum);
    min_max: f32 = |group, x| added(group.reduce(x, MinMax));
    abs_max: f32 = |group, x| group.reduce(x, AbsMax);
    sum_as_i64: i32 = |group, x| (group.reduce(x, SumAs::<i64>::new()) >> 8) as i32;
    compensated_sum: f32 = |group, x| group.reduce(x, CompensatedSum);
    log_sum_exp: f32 = |group, x| group.reduce(x, LogSumExp).log_sum_exp();
    sum_and_max: f32 = |group, x| added(group.reduce((x, x), (Sum, Max)));
    optional_sum: i32 = |group, x| group.reduce_some((x & 2 != 0).then_some(x), Sum).unwrap_or(-1);
    four_items_sum: [f32; 4] = |group, x| [group.reduce_items(x, Sum); 4];
    count: i32 = |group, x| group.count(x & 2 != 0) as i32;
    inclusive_scan: f32 = |group, x| {
        let scan = group.inclusive_scan(x, Sum);
        scan.prefix + scan.total
    };
    exclusive_scan: i32 = |group, x| {
        let scan = group.exclusive_scan(x, Sum);
        scan.prefix.wrapping_add(scan.total)
    };
    prefix_count: i32 = |group, x| {
        let scan = group.prefix_count(x & 2 != 0);
        (scan.prefix + scan.total) as i32
    };
    max_beside_branch_tile: f32 = |group, x| beside_branch(group.max(x));
    sum_beside_branch_tile: f32 = |group, x| beside_branch(group.sum(x));
}

/// A branch on the thread's rank, which tempts the compilers to split the loop around it.
#[inline(always)]
fn beside_branch(result: f32) -> f32 {
    if thread::rank() == 0 {
        cuda_reduce::shared_array![f32; 1].write(0, result);
    }
    result
}

chains! {
    eight_lanes_sum: f32, [warp] = |_warp, x| Lanes::<8>::new().sum(x);
    odd_lanes_sum: f32, [warp] = |_warp, x| {
        let odd = thread::lane() % 2 == 1;
        let mask = cuda_reduce::warp_ballot(odd);
        if odd { MaskedLanes::new(mask).sum(x) } else { 0.0 }
    };
}
