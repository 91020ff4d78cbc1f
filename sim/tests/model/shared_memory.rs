use cuda_reduce_sim::ErrorKind::{InvalidLaunch, InvalidSharedAccess, UnwrittenRead};
use cuda_reduce_sim::Launch;
use cuda_reduce_sim::thread::{self, barrier, dynamic_shared, shared, static_shared_bytes};

use crate::support::*;

#[test]
fn arrays_are_aligned_and_counted_once() {
    let kernel = || {
        let (a, b) = (shared("a", 3), shared("b", 40));
        let (dynamic, bytes) = dynamic_shared();
        assert_eq!([a, b, dynamic].map(|array| array.addr() % 16), [0; 3]);
        assert_eq!((shared("a", 3), dynamic_shared().0), (a, dynamic));
        assert_eq!((static_shared_bytes(), bytes), (43, 100));
    };
    Launch::new(3, 5).dynamic_shared(100).run(kernel).unwrap();
}

#[test]
fn each_block_has_its_own_arrays() {
    let kernel = || {
        store(rank(), thread::block_idx()[0]);
        barrier();
        load(1 - rank())
    };
    assert_eq!(Launch::new(3, 2).run(kernel).unwrap(), [0, 0, 1, 1, 2, 2]);
}

#[test]
fn unwritten_read() {
    let line = Line::default();
    assert_reports(UnwrittenRead, 40, &[(39, Some(&line))], |rank| {
        store(rank, 0);
        barrier();
        load(line.mark(rank + 1));
        barrier();
    });
}

#[test]
fn plain_pointer_writes_count_for_every_byte_value() {
    assert_passes(256, |rank| {
        let (byte, mut out) = (shared("bytes", 4096).wrapping_add(16 * rank as usize), [0]);
        let word = shared("words", 4096)
            .cast::<u32>()
            .wrapping_add(rank as usize);
        // SAFETY: both pointers are aligned and inside their arrays.
        unsafe {
            byte.write(rank as u8);
            word.write(rank);
            thread::read(byte, &mut out);
        }
        assert_eq!((out[0], load(rank)), (rank as u8, rank));
    });
}

#[test]
fn out_of_bounds_or_misaligned() {
    let line = Line::default();
    for (offset, len, problem) in [
        (20, 1, "outside"),
        (16, 8, "outside"),
        (-4, 4, "outside"),
        (4096, 4, "outside"),
        (2, 4, "misaligned"),
        (4, 16, "misaligned"),
    ] {
        let error = assert_reports(InvalidSharedAccess, 1, &[(0, Some(&line))], |_| {
            let address = shared("small", 20).wrapping_offset(offset);
            // SAFETY: the simulator checks addresses in and near a shared array.
            unsafe { thread::write(line.mark(address), &[0; 16][..len]) };
        });
        assert!(error.to_string().contains(problem), "{error}");
    }
}

#[test]
fn dynamic_memory_is_bounded_too() {
    // SAFETY: the simulator checks addresses in and near a shared array.
    let kernel = || unsafe { thread::write(dynamic_shared().0, &[0; 4]) };
    let launch = Launch::new(1, 1);
    assert!(launch.dynamic_shared(4).run(kernel).is_ok());
    assert_eq!(launch.run(kernel).unwrap_err().kind(), InvalidSharedAccess);
}

#[test]
fn other_addresses_are_untracked() {
    let byte = std::cell::Cell::new(0);
    // SAFETY: `byte` outlives the launch.
    assert_passes(4, |_| unsafe { thread::write(byte.as_ptr(), &[7]) });
    assert_eq!(byte.get(), 7);
}

#[test]
fn too_much_static_memory_or_two_sizes() {
    let line = Line::default();
    for (name, bytes) in [("second", 48 << 10), ("first", 8)] {
        assert_reports(InvalidLaunch, 1, &[(0, Some(&line))], |_| {
            shared("first", 4);
            shared(name, line.mark(bytes));
        });
    }
}

#[test]
fn uninitialised_bytes_may_be_read_and_differ_by_seed() {
    let leftover = |seed| Launch::new(1, 1).seed(seed).run(|| load_uninit(0)).unwrap()[0];
    assert_ne!(leftover(0), leftover(1));
}
