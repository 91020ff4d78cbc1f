//! Corners that the harness's kernels do not reach, on the simulator.

use cuda_reduce::sim::{ErrorKind, Launch, run_block};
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
fn the_last_word_of_a_value_holds_nothing_from_beyond_it() {
    let neighbours = [[1_u8; 5], [2; 5]];
    assert_eq!(neighbours[0].word(1), 1);
}

#[test]
fn batch_invariant_rows_must_lie_within_the_input() {
    let rows = RowMajor::new(2, 2).batch_invariant();
    // SAFETY: there is no workspace.
    let kernel =
        |_| unsafe { reduce_rows(from_fn(3, |_| 1), rows, Sum, Workspace::NONE, |_, _| {}) };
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
            // SAFETY: the pointer and length are an array's, and there is no workspace.
            unsafe {
                let input = RawSlice::new(table.as_ptr(), table.len());
                reduce_rows(input, rows, Sum, Workspace::NONE, emit);
            }
        };
        run_block(64, kernel).unwrap();
        let expected = (0..count).map(|row| Cell::new(row * columns));
        assert_eq!(sums, Vec::from_iter(expected));
    }
}

#[test]
fn two_calls_in_flight_on_one_workspace_are_reported() {
    for seed in 0..20 {
        let mut memory = [0_u32; 16];
        let workspace = Workspace::new(memory.as_mut_ptr().cast(), size_of_val(&memory));
        // SAFETY: the memory is valid, and the simulator stops the launch at the conflict.
        let kernel = || [1, 2].map(|value| unsafe { grid_reduce(value, Sum, workspace) });
        let error = Launch::new(3, 2).seed(seed).run(kernel).unwrap_err();
        assert!(
            matches!(error.kind(), ErrorKind::Trap | ErrorKind::GlobalRace),
            "{error}"
        );
    }
}

/// Any launch is right, so only this notices when one of the measured choices changes.
#[test]
fn the_suggested_launches_are_the_tuned_ones() {
    let shape = |launch: LaunchShape| (launch.blocks, launch.threads);
    for (rows, columns, to_reduce, to_map) in [
        (4096, 8, (16, 256), (16, 256)),
        (4096, 33, (32, 256), (32, 256)),
        (4096, 36, (64, 256), (64, 256)),
        (4096, 37, (32, 256), (32, 256)),
        (1 << 24, 32, (16_384, 256), (32_768, 256)),
        (4096, 100, (128, 256), (128, 256)),
        (4096, 512, (512, 256), (512, 256)),
        (4096, 101, (128, 256), (64, 256)),
        (4096, 767, (512, 256), (512, 256)),
        (1 << 15, 8192, (16_384, 256), (8192, 512)),
        (4096, 1000, (512, 256), (4096, 64)),
        (4096, 4097, (1024, 256), (4096, 256)),
        (4096, 32_768, (8192, 256), (4096, 512)),
        (2, 1 << 20, (128, 256), (2, 512)),
        (2, 1 << 27, (8192, 256), (2, 512)),
    ] {
        let matrix = RowMajor::new(rows, columns);
        let launches = [
            matrix.launch_to_reduce::<f32>(),
            matrix.launch_to_map::<f32>(),
        ];
        assert_eq!(launches.map(shape), [to_reduce, to_map], "{matrix:?}");
    }
    for (rows, blocks) in [(4096, 448), (1 << 16, 7936)] {
        assert_eq!(
            ColumnMajor::new(rows, 2000)
                .launch_to_reduce::<f32>()
                .blocks,
            blocks
        );
    }
    for (length, expected) in [
        (0, (1, 256)),
        (8192, (1, 256)),
        (1 << 19, (256, 128)),
        (1 << 20, (256, 256)),
        (1 << 24, (1024, 256)),
        (1 << 28, (3168, 256)),
    ] {
        assert_eq!(shape(LaunchShape::for_array::<f32>(length)), expected);
    }
}
