//! Corners that the harness's kernels do not reach, on the simulator.

use cuda_reduce::sim::{ErrorKind, run_block};
use cuda_reduce::*;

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
        let moments = run_block(threads, |_| block_reduce(value, MeanVariance)).unwrap()[0];
        assert_eq!(moments.mean, value);
        assert!(moments.variance < 1e-4, "{threads} threads: {moments:?}");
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

/// Any launch is right, so only this notices when one of the measured choices changes.
#[test]
fn the_suggested_launches_are_the_tuned_ones() {
    let shape = |launch: LaunchShape| (launch.blocks, launch.threads);
    for (rows, columns, to_reduce, to_map) in [
        (4096, 8, (16, 256), (16, 256)),
        (4096, 33, (32, 256), (32, 256)),
        (4096, 100, (128, 256), (128, 256)),
        (4096, 512, (512, 256), (512, 256)),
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
    for (length, blocks) in [(0, 1), (1 << 19, 128), (1 << 22, 512), (1 << 28, 4096)] {
        assert_eq!(LaunchShape::for_array::<f32>(length).blocks, blocks);
    }
}
