//! A handle's size picks its algorithms, so each size here stands on one side of a choice.

use cuda_reduce::sim::Launch;
use cuda_reduce::*;

/// Every half of a word is large, so that each limb of a sum carries.
fn long(rank: u32) -> u64 {
    u64::from(rank + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) | 0x8000_8000
}

/// The largest comes again and again, and never in the first warp.
fn score(rank: u32) -> f32 {
    (rank % 37) as f32 - 100.0
}

fn check<G: Group>(threads: u32, group: impl Fn() -> G) {
    let kernel = || {
        let (group, rank) = (group(), thread::rank());
        let (sum, max) = (group.sum(rank), group.max(score(rank)));
        let (long_sum, min) = (group.sum(long(rank)), group.min(rank + 9));
        let best = group.reduce((score(rank), rank), ArgMax);
        let votes = group.count(rank % 3 == 0);
        let parity = group.reduce(rank, |left: u32, right: u32| left ^ right);
        let moments = group.reduce(rank as f32, MeanVariance);
        let scan = group.inclusive_scan(long(rank), Sum);
        (
            (sum, max, long_sum, min, best, votes, parity),
            moments,
            scan,
        )
    };
    let total = (0..threads).map(long).fold(0, u64::wrapping_add);
    let expected = (
        (0..threads).sum::<u32>(),
        -64.0,
        total,
        9,
        (-64.0, 36),
        threads.div_ceil(3),
        (0..threads).fold(0, |all, rank| all ^ rank),
    );
    let count = threads as f32;
    for seed in 0..4 {
        let mut prefix = 0_u64;
        let results = Launch::new(1, threads).seed(seed).run(kernel).unwrap();
        for (rank, (exact, moments, scan)) in (0..).zip(results) {
            prefix = prefix.wrapping_add(long(rank));
            assert_eq!(
                (exact, scan),
                (expected, Scan { prefix, total }),
                "thread {rank} of {threads}"
            );
            assert_eq!(moments.count, count);
            assert!((moments.mean / ((count - 1.0) / 2.0) - 1.0).abs() < 1e-5);
            assert!((moments.variance / ((count * count - 1.0) / 12.0) - 1.0).abs() < 1e-5);
        }
    }
}

#[test]
fn each_choice_of_algorithm_is_right() {
    macro_rules! check {
        ($($threads:literal)*) => {$(
            check($threads, Block::<$threads>::new);
            check($threads, Block::any_size);
        )*};
    }
    check!(64 96 129 130 160 512 544 1000);
}

#[test]
fn each_choice_is_right_with_a_handles_own_scratch() {
    macro_rules! check {
        ($($threads:literal)*) => {$(
            // SAFETY: nothing else uses the array.
            check($threads, || unsafe { Block::<$threads>::new().with_scratch(shared_array![BlockScratch; 1].as_ptr()) });
        )*};
    }
    check!(96 256 288);
}

#[test]
fn either_warp_of_a_block_of_64_may_read() {
    let kernel = || {
        let value = (thread::rank() + thread::block_idx()[0]) as f32;
        [
            block_reduce(value, MeanVariance).mean,
            Block::<64>::new().reduce(value, MeanVariance).mean,
        ]
    };
    let expected = (0..4).flat_map(|block| [[31.5 + block as f32; 2]; 64]);
    assert_eq!(
        Launch::new(4, 64).run(kernel).unwrap(),
        Vec::from_iter(expected)
    );
}
