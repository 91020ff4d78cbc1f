//! Kernels that tempt a compiler to copy a collective into the arms of a branch: four for each
//! public collective. Values are below 1000, so every float here is exact.

use cuda_reduce::{
    Block, Group, Lanes, MaskedLanes, Max, Scan, SharedArray, Sum, block_reduce_to_first, thread,
    warp_ballot,
};

use crate::scope::{PlainBlock, PlainWarp, scratch};

/// Each collective is a function from a thread's `u32` to its result.
macro_rules! hazard_kernels {
    ($($name:ident = |$x:ident| $call:expr;)*) => {pastey::paste! {$(
        #[inline(always)]
        fn $name($x: u32) -> u32 {
            $call
        }

        #[inline(never)]
        fn [<outlined_ $name>](value: u32) -> u32 {
            $name(value)
        }

        kernels! {
            fn [<$name _guarded>](input: *const u32, output: *mut u32, len: usize) {
                let index = thread::global_rank() as usize;
                let value = if index < len { *input.add(index) } else { 0 };
                let result = $name(value);
                if index < len {
                    *output.add(index) = result;
                }
            }

            fn [<$name _in_loop>](input: *const u32, output: *mut u32, log: *mut u32, rounds: u32) {
                let index = thread::global_rank() as usize;
                let mut value = *input.add(index);
                for round in 0..rounds {
                    let result = $name(value);
                    if thread::rank() == 0 {
                        *log.add((thread::block_idx()[0] * rounds + round) as usize) = result;
                    }
                    value = result.wrapping_add(value) % 1000;
                }
                *output.add(index) = value;
            }

            /// Threads reach the call by three ways, and one arm has a copy of its own, as if the
            /// compiler had made it.
            fn [<$name _in_match>](input: *const u32, output: *mut u32) {
                let index = thread::global_rank() as usize;
                let value = *input.add(index);
                *output.add(index) = match value % 3 {
                    0 => !$name(value),
                    arm => {
                        let result = $name(if arm == 1 { value / 2 } else { 7 });
                        if arm == 1 { result } else { result.wrapping_add(value) }
                    }
                };
            }

            /// Guarded too, so that a warp may enter the function from two places.
            fn [<$name _not_inlined>](input: *const u32, output: *mut u32, len: usize) {
                let index = thread::global_rank() as usize;
                if index < len {
                    *output.add(index) = [<outlined_ $name>](*input.add(index));
                } else {
                    [<outlined_ $name>](0);
                }
            }
        }
    )*}};
}

/// Declares the hazards of both `block_NAME` and `warp_NAME`.
macro_rules! scoped_hazard_kernels {
    ($($name:ident = |$group:ident, $x:ident| $call:expr;)*) => {pastey::paste! {
        hazard_kernels! {$(
            [<block_ $name>] = |$x| { let $group = PlainBlock; $call };
            [<warp_ $name>] = |$x| { let $group = PlainWarp; $call };
        )*}
    }};
}

#[inline(always)]
fn both_parts(scan: Scan<u32>) -> u32 {
    scan.prefix + 3 * scan.total
}

scoped_hazard_kernels! {
    reduce = |group, x| group.reduce(x, |a: u32, b: u32| a ^ b);
    sum = |group, x| group.sum(x as f32) as u32;
    min = |group, x| group.min(x);
    max = |group, x| group.max(x as f32) as u32;
    some = |group, x| group.reduce_some((x % 2 == 1).then_some(x), Max).unwrap_or(0);
    items = |group, x| group.reduce_items([x, x], Sum);
    count = |group, x| group.count(x % 2 == 1);
    all = |group, x| group.all(x > 0).into();
    any = |group, x| group.any(x == 0).into();
    inclusive_scan = |group, x| both_parts(group.inclusive_scan(x, Sum));
    exclusive_scan = |group, x| both_parts(group.exclusive_scan(x, Sum));
    prefix_count = |group, x| both_parts(group.prefix_count(x % 2 == 1));
    array = |group, x| {
        let (array, seat) = (SharedArray::<u32>::dynamic(), group.seat());
        let rank = thread::rank() as usize;
        array.write(rank, x);
        // SAFETY: each thread of the group has written its element.
        unsafe { group.reduce_array(array.as_ptr().add(rank - seat.rank), seat.group_size, Sum) }
    };
}

hazard_kernels! {
    block_to_first = |x| block_reduce_to_first(x as f32, Sum).map_or(0, |sum| sum as u32);
    block_handle = |x| Block::<512>::new().max(x as f32) as u32;
    // SAFETY: only these handles use the scratch.
    block_scratch_handle = |x| unsafe { Block::<512>::new().with_scratch(scratch()) }.sum(x);
    warp_votes = |x| warp_ballot(x % 2 == 1);
    warp_lanes = |x| Lanes::<8>::new().sum(x);
    warp_masked = |x| MaskedLanes::new(0x5555_5555 << (thread::lane() % 2)).sum(x);
}
