//! Clusters: their places, their split barrier, and writes from one block to another.

use cuda_reduce_sim::thread::{self, Arrival, cluster_arrive, cluster_rank, cluster_wait};
use cuda_reduce_sim::{ErrorKind, Isa, Launch};

use crate::support::{Line, SEEDS, load, rank, store, store_to};

fn meet(arrival: Arrival) {
    cluster_arrive(arrival);
    cluster_wait();
}

/// Whether the caller is this thread of this block of its cluster.
fn is(block: u32, thread: u32) -> bool {
    (cluster_rank(), rank()) == (block, thread)
}

/// Asserts that two blocks of two threads fail as `kind` under every seed, and that the report names
/// each block, thread and line.
#[track_caller]
fn assert_reports(kind: ErrorKind, expected: &[(u32, u32, Option<&Line>)], kernel: impl Fn()) {
    for seed in SEEDS {
        let error = Launch::new(2, 2)
            .cluster(2)
            .seed(seed)
            .run(&kernel)
            .unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        for (block, thread, line) in expected {
            let mut sites = error
                .sites()
                .iter()
                .map(|site| (site.block, site.thread, site.line));
            assert!(
                sites.any(|site| site == (*block, *thread, line.and_then(Line::get))),
                "{error}"
            );
        }
    }
}

#[test]
fn blocks_know_their_places() {
    let launch = Launch::new((4, 6, 4), 1).cluster((2, 3, 2));
    let checks = launch.run(|| {
        let [x, y, z] = thread::block_idx();
        assert_eq!(thread::cluster_idx(), [x / 2, y / 3, z / 2]);
        assert_eq!(cluster_rank(), x % 2 + 2 * (y % 3 + 3 * (z % 2)));
        assert_eq!(
            (thread::cluster_size(), thread::cluster_grid_dim()),
            (12, [2; 3])
        );
    });
    assert_eq!(checks.unwrap().len(), 96);
}

#[test]
fn a_ring_passes_values_on_with_one_resident_block() {
    for seed in SEEDS {
        let launch = Launch::new(9, 40).cluster(3).resident_blocks(1).seed(seed);
        let received = launch.run(|| {
            let mut value = thread::block_idx()[0];
            for _ in 0..4 {
                meet(Arrival::AfterReads);
                store_to((cluster_rank() + 1) % 3, rank(), value);
                meet(Arrival::Release);
                value = load(39 - rank());
            }
            value
        });
        assert_eq!(
            received.unwrap(),
            [2, 0, 1, 5, 3, 4, 8, 6, 7]
                .map(|block| [block; 40])
                .concat()
        );
    }
}

#[test]
fn the_barrier_orders_a_blocks_own_accesses_only_up_to_the_arrival() {
    let (write, read) = (Line::default(), Line::default());
    let kernel = |is_late: bool| {
        if is(0, 0) && !is_late {
            store(0, 1);
        }
        cluster_arrive(Arrival::Release);
        if is(0, 0) && is_late {
            store(write.mark(0), 1);
        }
        cluster_wait();
        if is(0, 1) {
            load(read.mark(0));
        }
    };
    Launch::new(2, 2).cluster(2).run(|| kernel(false)).unwrap();
    let sites = [(0, 0, Some(&write)), (0, 1, Some(&read))];
    assert_reports(ErrorKind::SharedRace, &sites, || kernel(true));
}

#[test]
fn a_remote_write_races_unless_it_is_released_and_waited_for() {
    let (write, read) = (Line::default(), Line::default());
    let too_little: [fn(); 3] = [|| (), thread::barrier, || meet(Arrival::AfterReads)];
    for between in too_little {
        let sites = [(0, 0, Some(&write)), (1, 1, Some(&read))];
        assert_reports(ErrorKind::SharedRace, &sites, || {
            meet(Arrival::Release);
            if is(0, 0) {
                store_to(write.mark(1), 0, 7);
            }
            between();
            if is(1, 1) {
                load(read.mark(0));
            }
            meet(Arrival::Release);
        });
    }
}

#[test]
fn a_remote_write_races_with_a_read_that_only_a_blocks_barrier_follows() {
    let (write, read) = (Line::default(), Line::default());
    let sites = [(0, 0, Some(&write)), (1, 1, Some(&read))];
    assert_reports(ErrorKind::SharedRace, &sites, || {
        store(rank(), 0);
        meet(Arrival::Release);
        if is(1, 1) {
            load(read.mark(0));
        }
        thread::barrier();
        if is(0, 0) {
            store_to(write.mark(1), 0, 7);
        }
        meet(Arrival::Release);
    });
}

#[test]
fn two_remote_writes_race() {
    let line = Line::default();
    let sites = [(0, 0, Some(&line)), (0, 1, Some(&line))];
    assert_reports(ErrorKind::SharedRace, &sites, || {
        meet(Arrival::Release);
        if cluster_rank() == 0 {
            store_to(line.mark(1), 0, 7);
        }
        meet(Arrival::Release);
    });
}

#[test]
fn a_write_needs_a_block_that_exists_has_started_and_has_not_exited() {
    let line = Line::default();
    for (block, has_started, stays) in [(2, true, true), (1, false, true), (1, true, false)] {
        assert_reports(
            ErrorKind::InvalidSharedAccess,
            &[(0, 1, Some(&line))],
            || {
                if has_started {
                    meet(Arrival::Release);
                }
                if is(0, 1) {
                    store_to(line.mark(block), 0, 7);
                }
                if stays {
                    meet(Arrival::Release);
                }
            },
        );
    }
}

#[test]
fn a_thread_that_returns_early_is_named() {
    assert_reports(ErrorKind::ReturnedEarly, &[(1, 0, None)], || {
        meet(Arrival::Release);
        if !is(1, 0) {
            meet(Arrival::Release);
        }
    });
}

#[test]
fn arrivals_and_waits_take_turns() {
    let line = Line::default();
    assert_reports(
        ErrorKind::MismatchedCollectives,
        &[(1, 1, Some(&line))],
        || {
            cluster_arrive(Arrival::Release);
            if is(1, 1) {
                cluster_arrive(line.mark(Arrival::Release));
            }
        },
    );
    assert_reports(ErrorKind::MismatchedCollectives, &[], cluster_wait);
}

#[test]
fn waiting_at_the_blocks_barrier_instead_is_a_deadlock() {
    assert_reports(ErrorKind::Deadlock, &[], || {
        if is(1, 1) {
            thread::barrier()
        } else {
            meet(Arrival::Release)
        }
    });
}

#[test]
fn a_launch_needs_clusters_that_a_gpu_could_have() {
    for (launch, words) in [
        (Launch::new(17, 1).cluster(17), "1 to 16 blocks"),
        (Launch::new(4, 1).cluster(0), "1 to 16 blocks"),
        (Launch::new(4, 1).cluster(3), "do not fill"),
        (Launch::new(4, 1).cluster((2, 2)), "do not fill"),
        (
            Launch::new(4, 1).cluster(2).isa(Isa::Sm80),
            "has no clusters",
        ),
    ] {
        let error = launch.run(|| ()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidLaunch);
        assert!(error.to_string().contains(words), "{error}");
    }
    let old = Launch::new(1, 1)
        .isa(Isa::Sm80)
        .run(|| meet(Arrival::Release));
    assert_eq!(old.unwrap_err().kind(), ErrorKind::MissingInstruction);
}
