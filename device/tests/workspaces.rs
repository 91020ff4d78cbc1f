//! Two calls on one workspace give both results or trap, in whatever order the threads run.

use cuda_reduce::sim::{ErrorKind, Launch};
use cuda_reduce::*;
use std::cell::RefCell;

/// `kernel` hands over numbered results. Gives how many launches had them all, and how many trapped.
fn outcomes(
    (blocks, threads, seeds): (u32, u32, u64),
    expected: &[(u64, u64)],
    kernel: impl Fn(Workspace, &dyn Fn(u64, u64)),
) -> [u32; 2] {
    let mut counts = [0; 2];
    for seed in 0..seeds {
        let (mut memory, results) = ([0_u32; 1024], RefCell::new(Vec::new()));
        // SAFETY: the memory outlives the launch, and nothing else uses it.
        let workspace = unsafe { Workspace::new(memory.as_mut_ptr().cast(), size_of_val(&memory)) };
        let launch = Launch::new(blocks, threads)
            .seed(seed)
            .resident_blocks(1 + seed as u32 % blocks);
        let outcome = launch.run(|| {
            kernel(workspace, &|number, result| {
                results.borrow_mut().push((number, result))
            })
        });
        let mut results = results.into_inner();
        results.sort();
        match outcome {
            Ok(_) => assert_eq!((&results[..], memory), (expected, [0; _]), "seed {seed}"),
            Err(ref error) => {
                assert_eq!(error.kind(), ErrorKind::Trap, "{error}");
                assert!(
                    results.iter().all(|result| expected.contains(result)),
                    "seed {seed}: {results:?}"
                );
            }
        }
        counts[usize::from(outcome.is_err())] += 1;
    }
    counts
}

#[test]
fn two_grid_reductions() {
    for blocks in 2..5 {
        let threads = u64::from(2 * blocks);
        let [_, trapped] = outcomes(
            (blocks, 2, 1500),
            &[(0, threads), (1, 1000 * threads)],
            |workspace, emit| {
                for (number, value) in [(0, 1), (1, 1000)] {
                    grid_reduce(value, Sum, workspace).inspect(|&sum| emit(number, sum));
                }
            },
        );
        assert!(trapped > 0);
    }
}

#[test]
fn two_grid_reductions_of_different_widths() {
    outcomes((3, 2, 1500), &[(0, 6), (1, 6000)], |workspace, emit| {
        grid_reduce(1_u32, Sum, workspace).inspect(|&sum| emit(0, sum.into()));
        grid_reduce(1000_u64, Sum, workspace).inspect(|&sum| emit(1, sum));
    });
}

#[test]
fn two_row_reductions() {
    let large = RowMajor::new(4, 32_768).launch_to_reduce::<u32>();
    for (rows, columns, launch) in [
        (4, 32_768, (large.blocks, large.threads, 4)),
        (2, 1200, (6, 2, 300)),
    ] {
        let values = Vec::from_iter((0..rows * columns).map(|index| (index % columns) as u32));
        let matrix = RowMajor::new(rows, columns);
        let sums = (0..rows).map(|row| (row, columns * (columns - 1) / 2));
        let expected = Vec::from_iter(sums.chain((rows..2 * rows).map(|row| (row, columns - 1))));
        outcomes(launch, &expected, |workspace, emit| {
            reduce_rows(&values[..], matrix, Sum, workspace, |row, sum| {
                emit(row, sum.into())
            });
            reduce_rows(&values[..], matrix, Max, workspace, |row, max| {
                emit(rows + row, max.into())
            });
        });
    }
}
