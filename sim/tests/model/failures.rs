use std::cell::RefCell;
use std::rc::Rc;

use cuda_reduce_sim::ErrorKind::{Panic, Trap};
use cuda_reduce_sim::run_block;
use cuda_reduce_sim::thread::{barrier, trap};

use crate::support::*;

#[test]
fn trap_gives_its_reason() {
    let line = Line::default();
    let error = assert_reports(Trap, 64, &[(41, Some(&line))], |rank| {
        if rank == 41 {
            trap(line.mark("wrong block size"));
        }
        barrier();
    });
    assert!(format!("{error:?}").starts_with("trap: wrong block size"));
}

#[test]
fn panic_gives_its_message() {
    let line = Line::default();
    let error = assert_reports(Panic, 64, &[(41, Some(&line))], |rank| {
        barrier();
        assert!(line.mark(rank) != 41, "rank {rank} is unlucky");
        barrier();
    });
    assert!(error.to_string().contains("rank 41 is unlucky"));
}

#[test]
fn failure_drops_locals_and_results() {
    let token = Rc::new(());
    let result = run_block(100, |rank| {
        let held = Rc::clone(&token);
        barrier();
        if rank == 50 {
            trap("stop");
        }
        held
    });
    assert_eq!(result.unwrap_err().kind(), Trap);
    assert_eq!(Rc::strong_count(&token), 1);
    assert_passes(100, |_| barrier());
}

#[test]
fn destructors_may_call_the_simulator_while_unwinding() {
    struct SyncOnDrop<'a>(&'a RefCell<Vec<u32>>);
    impl Drop for SyncOnDrop<'_> {
        fn drop(&mut self) {
            self.0.borrow_mut().push(rank());
            barrier();
        }
    }

    let dropped = RefCell::default();
    let result = run_block(40, |rank| {
        let _sync = SyncOnDrop(&dropped);
        barrier();
        assert_ne!(rank, 7);
    });
    assert_eq!(result.unwrap_err().kind(), Panic);
    dropped.borrow_mut().sort();
    assert_eq!(dropped.into_inner(), Vec::from_iter(0..40));
}

#[test]
#[should_panic(expected = "run_block")]
fn device_functions_need_a_launch() {
    barrier();
}
