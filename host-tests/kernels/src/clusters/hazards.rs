//! Kernels that tempt a compiler to copy a cluster's calls into the arms of a branch.

use cuda_reduce::{Cluster, Group, Sum, thread};

/// The sum of the values, plus that of the earlier threads', plus the last thread's.
#[cfg_attr(not(debug_assertions), inline(always))]
fn calls(x: u32) -> u32 {
    let cluster = Cluster::new();
    let sum = cluster.sum(x as f32) as u32;
    cluster.sync();
    sum + cluster.exclusive_scan(x, Sum).prefix + cluster.broadcast(x, cluster.size() - 1)
}

#[inline(never)]
fn outlined(x: u32) -> u32 {
    calls(x)
}

// Threads with odd values bring 0 and get 0, by a way of their own.
kernels! {
    fn guarded(input: *const u32, output: *mut u32) {
        let index = thread::global_rank() as usize;
        let takes_part = (*input.add(index)).is_multiple_of(2);
        *output.add(index) = 0;
        let result = calls(if takes_part { input.add(index).read_volatile() } else { 0 });
        if takes_part {
            *output.add(index) = result;
        }
    }
}

map_kernels! {
    /// One arm has a copy of its own, as if the compiler had made it.
    in_match: u32 => u32 = |x: u32| match x % 2 {
        0 => calls(x),
        _ => u32::from(calls(0) == u32::MAX),
    };

    not_inlined: u32 => u32 = |x: u32| match x % 2 {
        0 => outlined(x),
        _ => u32::from(outlined(0) == u32::MAX),
    };
}
