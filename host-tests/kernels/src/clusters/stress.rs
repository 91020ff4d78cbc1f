//! A seeded sequence of a cluster's and its blocks' calls, with blocks and warps held up between them.

use cuda_reduce::{Cluster, Group, Sum, block_reduce_sum, thread, warp_any};

#[inline(always)]
fn hash(a: u32, b: u32) -> u32 {
    let mixed = (a ^ b.wrapping_mul(0x9e37_79b9)).wrapping_mul(0x85eb_ca6b);
    (mixed ^ mixed >> 15).wrapping_mul(0xc2b2_ae35) >> 8
}

/// The sum of `base + rank` over the ranks below `count`.
#[inline(always)]
fn series(base: u32, count: u32) -> u32 {
    base * count + count * count.saturating_sub(1) / 2
}

kernels! {
    /// Counts each thread's wrong results. Clusters lie along x. A delay is `most_delay` votes at most.
    fn held_up(seed: u32, steps: u32, most_delay: u32, wrong: *mut u32) {
        let (cluster, block) = (Cluster::new(), thread::block_idx()[0]);
        let (rank, size) = (cluster.rank(), cluster.size());
        let (seed, mut errors) = (hash(seed, block / thread::cluster_size()), 0);
        for step in 0..steps {
            let choice = hash(seed, step);
            // In turn a whole block is slow, or some of its warps.
            let laggard = hash(choice, block * 32 + step % 2 * (thread::rank() / 32));
            if laggard.is_multiple_of(4) {
                for _ in 0..laggard / 4 % most_delay {
                    errors += u32::from(warp_any(errors == u32::MAX));
                }
            }
            let (base, source) = (choice / 8 % 1000, choice / 8 % size);
            let (x, sum) = (base + rank, series(base, size));
            let is_right = match choice % 8 {
                0 => cluster.sum(x) == sum,
                1 => cluster.sum(u64::from(x) << 20) == u64::from(sum) << 20,
                2 => cluster.max(x as f32) == (base + size - 1) as f32,
                3 => cluster.broadcast(x, source) == base + source,
                4 => cluster.prefix_count(rank >= source).prefix == rank.saturating_sub(source),
                5 => cluster.reduce_to_first(x, Sum) == (rank == 0).then_some(sum),
                6 => cluster.reduce_items([x, 1], Sum) == sum + size,
                _ => block_reduce_sum(base + thread::rank()) == series(base, thread::block_size()),
            };
            errors += u32::from(!is_right);
        }
        *wrong.add(thread::global_rank() as usize) = errors;
    }
}
