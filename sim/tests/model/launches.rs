use std::hint::black_box;

use cuda_reduce_sim::ErrorKind::InvalidLaunch;
use cuda_reduce_sim::thread::{self, barrier};
use cuda_reduce_sim::{Isa, Launch, run_block};

use crate::support::{load, rank, store};

fn indices([nx, ny, nz]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..nz).flat_map(move |z| (0..ny).flat_map(move |y| (0..nx).map(move |x| [x, y, z])))
}

#[test]
fn results_are_by_block_then_thread() {
    let (grid, block) = ([2, 3, 2], [5, 3, 4]);
    let found = Launch::new(grid, block).run(|| {
        assert_eq!((thread::grid_dim(), thread::block_dim()), (grid, block));
        (thread::block_idx(), thread::thread_idx())
    });
    let expected = indices(grid).flat_map(|b| indices(block).map(move |t| (b, t)));
    assert_eq!(found.unwrap(), Vec::from_iter(expected));
}

#[test]
fn reports_give_indices_in_more_dimensions() {
    let result = Launch::new((2, 2), (4, 4)).run(|| {
        if thread::block_idx() == [1, 1, 0] && thread::thread_idx() == [1, 2, 0] {
            thread::trap("here");
        }
    });
    let text = result.unwrap_err().to_string();
    assert!(
        text.contains("block 3 [1, 1, 0], thread 9 [1, 2, 0] traps"),
        "{text}"
    );
}

#[test]
fn invalid_launches_say_why() {
    let one = Launch::new(1, 1);
    for (launch, reason) in [
        (Launch::new(1, 0), "1 to 1024 threads"),
        (Launch::new(1, 1025), "1 to 1024 threads"),
        (Launch::new(1, (1 << 16, 1 << 16, 1)), "1 to 1024 threads"),
        (Launch::new(1, (1, 1, 65)), "1024 x 1024 x 64"),
        (Launch::new((4, 0), 1), "grid's dimensions"),
        (Launch::new(1 << 31, 1), "grid's dimensions"),
        (Launch::new((1, 65_536), 1), "grid's dimensions"),
        (
            Launch::new((1 << 30, 65_535), 1024),
            "exceed the simulator's",
        ),
        (one.dynamic_shared(228 << 10), "shared memory"),
        (one.isa(Isa::Sm70).dynamic_shared(97 << 10), "shared memory"),
        (one.dynamic_shared((48 << 10) + 1), "large_shared"),
        (
            one.large_shared().dynamic_shared(228 << 10),
            "shared memory",
        ),
        (one.resident_blocks(0), "resident blocks"),
        (Launch::new(17, 1024).resident_blocks(17), "resident blocks"),
    ] {
        let error = launch.run(|| ()).unwrap_err();
        assert_eq!(error.kind(), InvalidLaunch);
        assert!(error.to_string().contains(reason), "{error}");
        assert_eq!(error.sites()[0].file.as_deref(), Some(file!()));
    }
}

#[test]
fn a_thread_cannot_launch() {
    let inner = run_block(1, |_| run_block(1, |_| ()).unwrap_err().kind());
    assert_eq!(inner.unwrap(), [InvalidLaunch]);
}

#[test]
fn stacks_hold_large_frames() {
    let firsts = run_block(2, |rank| {
        let mut frame = [0_u8; 256 << 10];
        black_box(&mut frame)[0] = rank as u8;
        barrier();
        u32::from(frame[0])
    });
    assert_eq!(firsts.unwrap(), [0, 1]);
}

#[test]
fn os_threads_launch_at_once_without_exhausting_mappings() {
    std::thread::scope(|scope| {
        for launcher in 0..24 {
            scope.spawn(move || {
                let heard = Launch::new(2, 1024).run(|| {
                    store(rank(), launcher);
                    barrier();
                    load(1023 - rank())
                });
                assert_eq!(heard.unwrap(), [launcher; 2048]);
            });
        }
    });
}
