//! What a GPU cannot catch, the simulator reports, at the line of the user's own call.

use cuda_reduce::sim::{Error, ErrorKind, Isa, Launch};
use cuda_reduce::*;

const THREADS: u32 = 64;
static TABLE: [u32; 3] = [1, 2, 3];

/// A collective call, and the line that it is written on.
struct Call {
    line: u32,
    make: fn(),
}

macro_rules! call {
    ($call:expr) => {
        Call {
            line: line!(),
            make: || _ = $call,
        }
    };
}

fn every_collective() -> Vec<Call> {
    vec![
        call!(block_reduce(1, u32::wrapping_add)),
        call!(block_reduce_sum(1.0_f32)),
        call!(block_reduce_min(1)),
        call!(block_reduce_max(1.0_f32)),
        call!(block_reduce_some(Some(1), Sum)),
        call!(block_reduce_items([1, 2], Sum)),
        call!(block_reduce_to_first(1.0_f32, Sum)),
        call!(block_reduce_slice(&TABLE[..], Sum)),
        call!(Block::<THREADS>::new().broadcast(1, 0)),
        call!(Block::<THREADS>::new().split::<32>()),
        call!(block_count(true)),
        call!(block_all(true)),
        call!(block_any(true)),
        call!(block_inclusive_scan(1, Sum)),
        call!(block_exclusive_scan(1, Sum)),
        call!(block_prefix_count(true)),
        call!(Block::<THREADS>::new().sum(1)),
        call!(thread::sync_block()),
        call!(warp_reduce(1, u32::wrapping_add)),
        call!(warp_reduce_sum(1.0_f32)),
        call!(warp_reduce_min(1)),
        call!(warp_reduce_max(1.0_f32)),
        call!(warp_reduce_some(Some(1), Sum)),
        call!(warp_reduce_items([1, 2], Sum)),
        call!(warp_count(true)),
        call!(warp_all(true)),
        call!(warp_any(true)),
        call!(warp_inclusive_scan(1, Sum)),
        call!(warp_exclusive_scan(1, Sum)),
        call!(warp_prefix_count(true)),
        call!(warp_ballot(true)),
        call!(Lanes::<8>::new().sum(1)),
        call!(MaskedLanes::new(u32::MAX).sum(1)),
        // SAFETY: the pointer and length are an array's.
        call!(unsafe { block_reduce_array(TABLE.as_ptr(), 3, Sum) }),
        // SAFETY: as above.
        call!(unsafe { warp_reduce_array(TABLE.as_ptr(), 3, Sum) }),
    ]
}

#[track_caller]
fn assert_names(error: &Error, lines: &[u32]) {
    for line in lines {
        assert!(
            error.to_string().contains(&format!("{}:{line}", file!())),
            "line {line} is not in: {error}"
        );
    }
}

/// The kernel must fail in this way with either instruction set, and name these lines of this file.
#[track_caller]
fn assert_reported(kind: ErrorKind, lines: &[u32], kernel: impl Fn()) -> Vec<Error> {
    let run = |isa| {
        let outcome = Launch::new(1, THREADS).isa(isa).run(&kernel);
        let error = outcome.expect_err(&format!("nothing was reported of lines {lines:?}"));
        assert_eq!(error.kind(), kind, "{error}");
        assert_names(&error, lines);
        error
    };
    Vec::from([Isa::Sm70, Isa::Sm80].map(run))
}

#[test]
fn a_thread_that_returns_early_is_named() {
    for call in every_collective() {
        let kernel = || {
            if thread::rank() != 37 {
                (call.make)();
            }
        };
        for error in assert_reported(ErrorKind::ReturnedEarly, &[call.line], kernel) {
            assert!(
                error.sites().iter().any(|site| site.thread == 37),
                "{error}"
            );
        }
    }
}

#[test]
fn a_collective_inside_an_operator_is_reported_with_both_lines() {
    for inner in every_collective() {
        let op = |a: u32, _: u32| {
            (inner.make)();
            a
        };
        let (line, in_block) = (line!(), || _ = block_reduce(1, op));
        assert_reported(ErrorKind::NestedCollective, &[line, inner.line], in_block);
        let (line, in_warp) = (line!(), || _ = warp_reduce(1, op));
        assert_reported(ErrorKind::NestedCollective, &[line, inner.line], in_warp);
    }
}

#[test]
fn warps_in_different_collectives_are_reported_with_both_lines() {
    let sum = call!(block_reduce_sum(1));
    let max = call!(block_reduce_max(1));
    let kernel = || [sum.make, max.make][thread::rank() as usize / 32]();
    assert_reported(
        ErrorKind::MismatchedCollectives,
        &[sum.line, max.line],
        kernel,
    );
}

#[test]
fn different_operators_in_one_call_are_reported() {
    let (max, min) = (
        call!(block_reduce(1_u32, Max)),
        call!(block_reduce(1_u32, Min)),
    );
    let kernel = || [min.make, max.make][usize::from(thread::rank() == 37)]();
    assert_reported(
        ErrorKind::MismatchedCollectives,
        &[max.line, min.line],
        kernel,
    );
    for call in [
        call!(block_reduce(
            thread::rank(),
            [u32::min, u32::max][thread::rank() as usize % 2]
        )),
        call!(warp_reduce(
            thread::rank(),
            [u32::min, u32::max][thread::rank() as usize % 2]
        )),
    ] {
        assert_reported(ErrorKind::MismatchedCollectives, &[call.line], call.make);
    }
}

#[test]
fn a_block_that_skips_a_call_of_the_whole_grid_is_named() {
    let mut memory = [0_u32; 64];
    for rows in [false, true] {
        memory.fill(0);
        // SAFETY: the memory outlives the launch, and nothing else uses it.
        let workspace = unsafe { Workspace::new(memory.as_mut_ptr().cast(), 256) };
        let kernel = || match (thread::block_rank(), rows) {
            (1, _) => {}
            (_, false) => _ = grid_reduce(1, Sum, workspace),
            (_, true) => reduce_rows(&TABLE[..], RowMajor::new(3, 1), Sum, workspace, |_, _| {}),
        };
        let line = line!() - 3 + u32::from(rows);
        let error = Launch::new(3, 2).run(kernel).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::ReturnedEarly, "{error}");
        assert!(
            error.to_string().contains(&format!("{}:{line}", file!())),
            "{error}"
        );
        assert!(error.to_string().contains("block 1"), "{error}");
    }
}

#[test]
fn reducing_a_shared_value_that_nobody_wrote_is_reported() {
    for unwritten in [0, 57, 99] {
        let kernel = || {
            let tile = shared_array![f32; 100];
            let own = (thread::rank() as usize..100).step_by(THREADS as usize);
            own.filter(|&index| index != unwritten)
                .for_each(|index| tile.write(index, 1.0));
            block_reduce_slice(tile, Max);
        };
        assert_reported(ErrorKind::UnwrittenRead, &[line!() - 2], kernel);
    }
}

#[test]
fn an_output_of_another_size_over_the_input_is_reported() {
    let mut values = [1.0_f32; 64];
    let (first, matrix) = (values.as_mut_ptr(), RowMajor::new(8, 8));
    let halve = |x, _, _| half::f16::from_f32(x);
    // SAFETY: the memory is valid, and the simulator stops the launch.
    let kernel = || unsafe { map_rows(RawSlice::new(first, 64), matrix, Sum, first.cast(), halve) };
    assert_reported(ErrorKind::GlobalRace, &[line!() - 1], kernel);
}

#[test]
fn a_shared_array_does_not_outlive_its_block() {
    let stale = Launch::new(1, 1).run(|| shared_array![u32; 4]).unwrap()[0];
    let (line, kernel) = (line!(), || stale.write(0, 1));
    assert_reported(ErrorKind::InvalidSharedAccess, &[line], kernel);
}

#[test]
fn misused_groups_of_warps_are_reported() {
    let run = |kernel: fn()| Launch::new(1, 192).run(kernel).unwrap_err().kind();
    let one_returns = || {
        let group = Block::<192>::new().split::<64>();
        if thread::rank() != 70 {
            group.sum(1.0_f32);
        }
    };
    assert_eq!(run(one_returns), ErrorKind::ReturnedEarly);
    let overlapping = || {
        let block = Block::<192>::new();
        let (first, second) = (block.part::<64>(0), block.part::<96>(32));
        match (first, second) {
            (Some(first), _) if thread::rank() < 32 => first.sum(1.0_f32),
            (_, Some(second)) => second.sum(1.0),
            _ => 0.0,
        };
    };
    assert_eq!(run(overlapping), ErrorKind::MismatchedCollectives);
    let across_groups = || {
        let (tile, rank) = (shared_array![u32; 192], thread::rank() as usize);
        let group = Block::<192>::new().split::<64>();
        tile.write(rank, 1);
        group.sync();
        tile.write(191 - rank, 2);
    };
    assert_eq!(run(across_groups), ErrorKind::SharedRace);
}

#[test]
fn traps_name_the_line() {
    for call in [
        call!(Block::<32>::new()),
        call!(MaskedLanes::new(1)),
        call!(Block::any_size().broadcast(1, THREADS)),
        call!(Block::any_size().part::<32>(7)),
        call!(SharedArray::<u32>::dynamic().slice(0..1)),
        call!(SharedArray::<u32>::dynamic().read(0)),
        call!(SharedArray::<u32>::dynamic().write(0, 1)),
    ] {
        assert_reported(ErrorKind::Trap, &[call.line], call.make);
    }
}

/// Runs two blocks of one cluster, which must fail in this way and name these lines of this file.
#[track_caller]
fn assert_cluster_reported(kind: ErrorKind, lines: &[u32], kernel: impl Fn()) {
    for seed in 0..4 {
        let launch = Launch::new(2, THREADS).cluster(2).seed(seed);
        let error = launch.run(&kernel).unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        assert_names(&error, lines);
    }
}

#[test]
fn a_thread_or_a_block_that_skips_a_clusters_call_is_reported() {
    for call in [
        call!(Cluster::new().sum(1.0_f32)),
        call!(Cluster::new().reduce_to_first(1, Sum)),
        call!(Cluster::new().reduce_slice(&TABLE[..], Sum)),
        call!(Cluster::new().exclusive_scan(1, Sum)),
        call!(Cluster::new().broadcast(1, 70)),
        call!(Cluster::new().count(true)),
        call!(Cluster::new().sync()),
    ] {
        for skipping in [100..101, 64..128] {
            assert_cluster_reported(ErrorKind::ReturnedEarly, &[call.line], || {
                if !skipping.contains(&thread::global_rank()) {
                    (call.make)();
                }
            });
        }
    }
}

#[test]
fn blocks_of_a_cluster_in_different_calls_are_reported_with_both_lines() {
    let sum = call!(Cluster::new().sum(1));
    let max = call!(Cluster::new().max(1));
    let kernel = || [sum.make, max.make][thread::cluster_rank() as usize]();
    assert_cluster_reported(
        ErrorKind::MismatchedCollectives,
        &[sum.line, max.line],
        kernel,
    );
}

#[test]
fn a_cluster_traps_before_sm_90() {
    let call = call!(Cluster::new());
    assert_reported(ErrorKind::Trap, &[call.line], call.make);
}
