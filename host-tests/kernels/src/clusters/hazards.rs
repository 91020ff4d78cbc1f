//! Kernels that tempt a compiler to copy a cluster's calls into the arms of a branch.
//!
//! A debug build does not restructure code, and is slow to assemble, so it has only `in_match`.

use cuda_reduce::{Cluster, Group};

/// The sum of the values, plus the number of earlier ones over 500, plus the last.
#[cfg_attr(not(debug_assertions), inline(always))]
fn calls(x: u32) -> u32 {
    let cluster = Cluster::new();
    let sum = cluster.sum(x);
    cluster.sync();
    sum + cluster.prefix_count(x > 500).prefix + cluster.broadcast(x, cluster.size() - 1)
}

#[cfg(not(all(target_arch = "nvptx64", debug_assertions)))]
#[inline(never)]
fn outlined(x: u32) -> u32 {
    calls(x)
}

// Threads with odd values bring 0 and get 0, by a way of their own.
kernels! {
    #[cfg(not(all(target_arch = "nvptx64", debug_assertions)))]
    fn guarded(input: *const u32, output: *mut u32) {
        let index = cuda_reduce::thread::global_rank() as usize;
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

    #[cfg(not(all(target_arch = "nvptx64", debug_assertions)))]
    not_inlined: u32 => u32 = |x: u32| match x % 2 {
        0 => outlined(x),
        _ => u32::from(outlined(0) == u32::MAX),
    };
}
