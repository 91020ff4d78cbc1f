//! Scans of several values, and segments, across the blocks of a cluster. The harness launches none.

use cuda_reduce::sim::Launch;
use cuda_reduce::*;

/// Traps unless the ranges are neighbours, in order.
fn join(left: [u32; 2], right: [u32; 2]) -> [u32; 2] {
    assert_eq!(left[1], right[0]);
    [left[0], right[1]]
}

fn in_cluster<R: Send>(kernel: impl Fn(Cluster, u32) -> R + Sync) -> Vec<R> {
    let launch = Launch::new(3, 35).cluster(3);
    launch
        .run(|| kernel(Cluster::new(), Cluster::new().rank()))
        .unwrap()
}

#[test]
fn float_prefixes_of_items_never_fall() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut weight = || {
        if rng.bool() {
            0.0
        } else {
            (-26.0 * rng.f32()).exp2()
        }
    };
    let items: [[f32; 3]; 105] = std::array::from_fn(|_| [weight(), weight(), weight()]);
    let scans = in_cluster(|cluster, rank| {
        let own = items[rank as usize];
        (
            cluster.inclusive_scan_items(own, Sum),
            cluster.exclusive_scan_items(own, Sum),
        )
    });
    let mut before = 0.0;
    for (own, (inclusive, exclusive)) in items.iter().zip(&scans) {
        for (index, &item) in own.iter().enumerate() {
            let after = inclusive.prefixes[index];
            assert_eq!(exclusive.prefixes[index], before);
            assert!(after >= before && (item > 0.0 || after == before));
            assert!((before + item - after).abs() <= 1e-6 * after);
            before = after;
        }
    }
    assert!(scans.iter().all(|(a, b)| [a.total, b.total] == [before; 2]));
}

#[test]
fn segments_span_blocks() {
    let starts = [0, 1, 20, 35, 36, 104, 105];
    let segment = |rank: u32| starts.partition_point(|&start| start <= rank);
    let results = in_cluster(|cluster, rank| {
        let (is_head, own) = (cluster.starts_run(segment(rank) % 2), [rank, rank + 1]);
        (
            cluster.segmented_reduce(own, is_head, join),
            cluster.segmented_inclusive_scan(own, is_head, join),
            cluster.segmented_exclusive_scan(own, is_head, OrNone(join)),
        )
    });
    for (rank, got) in (0..).zip(results) {
        let (start, end) = (starts[segment(rank) - 1], starts[segment(rank)]);
        assert_eq!(
            got,
            (
                [start, end],
                [start, rank + 1],
                (rank > start).then_some([start, rank])
            )
        );
    }
}
