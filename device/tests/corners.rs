//! Corners that the harness's kernels do not reach, on the simulator.

use cuda_reduce::sim::{ErrorKind, run_block};
use cuda_reduce::*;
use std::cell::Cell;

#[test]
fn handles_stand_in_for_each_missing_warp() {
    fn check<const THREADS: u32>() {
        let kernel = |rank| {
            let block = Block::<THREADS>::new();
            (block.count(true), block.max(-1.0 - rank as f32))
        };
        let results = run_block(THREADS, kernel).unwrap();
        assert_eq!(results, vec![(THREADS, -1.0); THREADS as usize]);
    }
    check::<129>();
    check::<192>();
    check::<200>();
}

#[test]
fn a_rounded_mean_adds_nothing_to_the_variance() {
    // Its neighbours are 1 away, so an error in the mean would show as a variance of 1 or more.
    let value = 12_345_677.0_f32;
    for threads in 33..64 {
        let kernel = |_| {
            [
                block_reduce(value, MeanVariance),
                warp_reduce(value, MeanVariance),
            ]
        };
        // The last warp is partly filled.
        for moments in run_block(threads, kernel).unwrap().pop().unwrap() {
            assert_eq!(moments.mean, value);
            assert!(
                (0.0..1e-4).contains(&moments.variance),
                "{threads} threads: {moments:?}"
            );
        }
    }
}

#[test]
fn a_scan_shows_its_operator_no_leftovers() {
    for threads in (8..=256).step_by(8) {
        let count = WithIdentity(0, |left: u32, right: u32| {
            assert!(left + right <= threads);
            left + right
        });
        let scans = run_block(threads, |_| block_inclusive_scan(1, count)).unwrap();
        assert_eq!(
            scans[0],
            Scan {
                prefix: 1,
                total: threads
            }
        );
    }
}

#[test]
fn moments_weigh_every_thread_alike_where_the_size_is_a_power_of_two() {
    for threads in (0..=10).map(|power| 1 << power) {
        let kernel = |rank| {
            (
                block_reduce(rank as f32, MeanVariance).mean,
                block_reduce(f64::from(rank), MeanVariance).mean,
            )
        };
        let (single, double) = run_block(threads, kernel).unwrap()[0];
        assert_eq!([single.into(), double], [f64::from(threads - 1) / 2.0; 2]);
    }
}

#[test]
fn batch_invariant_rows_must_lie_within_the_input() {
    let rows = RowMajor::new(2, 2).batch_invariant();
    let kernel = |_| reduce_rows(from_fn(3, |_| 1), rows, Sum, Workspace::NONE, |_, _| {});
    assert_eq!(run_block(32, kernel).unwrap_err().kind(), ErrorKind::Trap);
}

/// In shared memory, the simulator sees a read past the end, or of a gap that nobody wrote.
#[test]
fn rows_read_nothing_but_their_own_values() {
    const ROOM: u64 = 4096;
    for (columns, stride) in [(1, 1), (17, 17), (33, 33), (33, 35), (43, 43), (101, 101)] {
        let count = ROOM / stride;
        let rows = RowMajor::new(count, columns).with_stride(stride);
        let sums = vec![Cell::new(0); count as usize];
        let kernel = |rank| {
            let table = shared_array![u32; ROOM as usize];
            for index in (0..count * stride).filter(|index| rank == 0 && index % stride < columns) {
                table.write(index as usize, (index / stride) as u32);
            }
            thread::sync_block();
            let emit = |row, sum| sums[row as usize].set(u64::from(sum));
            reduce_rows(table, rows, Sum, Workspace::NONE, emit);
        };
        run_block(64, kernel).unwrap();
        let expected = (0..count).map(|row| Cell::new(row * columns));
        assert_eq!(sums, Vec::from_iter(expected));
    }
}

#[test]
fn reductions_compute_each_value_once() {
    let calls = vec![Cell::new(0); 5000];
    let input = from_fn(5000, |index| {
        calls[index as usize].replace(calls[index as usize].get() + 1)
    });
    let kernel = |_| {
        block_reduce_slice(input, Sum);
        reduce_rows(
            input,
            RowMajor::new(50, 100),
            Sum,
            Workspace::NONE,
            |_, _| {},
        );
    };
    run_block(96, kernel).unwrap();
    assert_eq!(calls, vec![Cell::new(2); 5000]);
}

#[test]
fn wrapping_an_operator_keeps_its_fast_paths() {
    fn paths<O: Operator<f32>>(_: O) -> (bool, bool, bool) {
        (O::INTEGER_OP.is_some(), O::USES_REDUX, O::SYMMETRIC)
    }
    let wrapped = [
        paths(Map(f32::abs, Max)),
        paths(Then(Max, f32::abs)),
        paths(Commutative(Max)),
        paths(WithIdentity(0.0, Max)),
    ];
    assert_eq!(wrapped, [paths(Max); 4]);
    assert!(paths(Max).1);
}
