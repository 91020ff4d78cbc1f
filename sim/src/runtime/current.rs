//! The launch that this OS thread is running, and how a simulated thread leaves and re-enters it.

use std::cell::{Cell, RefCell};
use std::panic::Location;
use std::ptr;

use crate::model::caller::Caller;
use crate::model::fault::{Checked, Fault};
use crate::model::machine::Machine;

/// A thread is resumed with the result of the call that it waits in.
pub type Yielder = corosensei::Yielder<u32, ()>;

thread_local! {
    static MACHINE: RefCell<Option<Machine>> = const { RefCell::new(None) };
    /// Non-null only while a coroutine runs, and then that coroutine's.
    static YIELDER: Cell<*const Yielder> = const { Cell::new(ptr::null()) };
}

/// Keeps a machine current on this OS thread until dropped.
pub struct Installed(());

impl Installed {
    pub fn new(machine: Machine) -> Self {
        MACHINE.set(Some(machine));
        Self(())
    }
}

impl Drop for Installed {
    fn drop(&mut self) {
        MACHINE.set(None);
    }
}

pub fn in_launch() -> bool {
    MACHINE.with_borrow(Option::is_some)
}

/// Runs `f` on the current machine, if there is one and it is not in use. Never panics itself.
pub fn try_with<T>(f: impl FnOnce(&mut Machine) -> T) -> Option<T> {
    MACHINE
        .try_with(|machine| machine.try_borrow_mut().ok()?.as_mut().map(f))
        .ok()?
}

#[track_caller]
pub fn with<T>(f: impl FnOnce(&mut Machine) -> T) -> T {
    try_with(f).expect(
        "this GPU function was called outside a simulated launch: \
         run the kernel with `run_block` or `Launch::run`",
    )
}

/// Runs one primitive for the calling thread. A fault stops the thread for good.
///
/// A destructor that runs during unwinding cannot be stopped, so there a fault gives `None`.
#[track_caller]
pub fn call<T>(primitive: impl FnOnce(&mut Machine, &Caller) -> Checked<T>) -> Option<T> {
    let location = Location::caller();
    let checked = with(|machine| {
        let caller = machine.caller(location);
        machine.count_step(&caller)?;
        primitive(machine, &caller)
    });
    match checked {
        Ok(value) => Some(value),
        Err(_) if std::thread::panicking() => None,
        Err(fault) => fail(fault),
    }
}

/// Reports `fault`, and parks the calling thread until the launch unwinds it.
#[cold]
pub fn fail(fault: Box<Fault>) -> ! {
    with(|machine| machine.report(fault));
    suspend();
    unreachable!("a failed thread is only resumed to unwind");
}

/// Lets other threads run.
#[track_caller]
pub fn yield_now() {
    with(Machine::requeue);
    suspend();
}

/// Waits to be picked from the run queue, and returns the reply to the pending call.
///
/// An unwinding thread goes straight on: the launch is over, and a second unwind would abort.
pub fn suspend() -> u32 {
    if std::thread::panicking() {
        return 0;
    }
    let yielder = YIELDER.replace(ptr::null());
    // SAFETY: a non-null `YIELDER` is the running coroutine's, which lives on its stack.
    let reply = unsafe { yielder.as_ref() }
        .expect("a simulated thread is running")
        .suspend(());
    YIELDER.set(yielder);
    reply
}

/// Runs `body` as the simulated thread of the coroutine that owns `yielder`.
pub fn as_thread(yielder: &Yielder, body: impl FnOnce()) {
    struct ClearYielder;
    impl Drop for ClearYielder {
        fn drop(&mut self) {
            YIELDER.set(ptr::null());
        }
    }

    YIELDER.set(yielder);
    let _clear = ClearYielder;
    body();
}
