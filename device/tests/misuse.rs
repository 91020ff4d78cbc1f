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

/// The kernel must fail in this way with either instruction set, and name these lines of this file.
#[track_caller]
fn assert_reported(kind: ErrorKind, lines: &[u32], kernel: impl Fn()) -> Vec<Error> {
    let run = |isa| {
        let outcome = Launch::new(1, THREADS).isa(isa).run(&kernel);
        let error = outcome.expect_err(&format!("nothing was reported of lines {lines:?}"));
        assert_eq!(error.kind(), kind, "{error}");
        for line in lines {
            assert!(
                error.to_string().contains(&format!("{}:{line}", file!())),
                "line {line} is not in: {error}"
            );
        }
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
fn traps_name_the_line() {
    for call in [
        call!(Block::<32>::new()),
        call!(MaskedLanes::new(1)),
        call!(SharedArray::<u32>::dynamic().read(0)),
        call!(SharedArray::<u32>::dynamic().write(0, 1)),
    ] {
        assert_reported(ErrorKind::Trap, &[call.line], call.make);
    }
}
