//! Marking the extent of a library's collective function.

use std::marker::PhantomData;
use std::panic::Location;

use crate::ErrorKind;
use crate::model::caller::Caller;
use crate::model::fault::Fault;
use crate::runtime::current;

/// Marks its thread as inside a collective until dropped. See [`enter`].
#[derive(Debug)]
#[must_use = "the collective ends when this guard is dropped"]
pub struct Collective {
    not_send: PhantomData<*const ()>,
}

/// Begins a library's collective function, which should be `#[track_caller]`.
///
/// While the guard is held:
/// - reports give the line that called the collective, not the library's own;
/// - another `enter` is [`ErrorKind::NestedCollective`];
/// - meeting a thread that holds a guard of another name, or none, at a barrier or warp
///   instruction is [`ErrorKind::MismatchedCollectives`]. The source lines may differ.
///
/// ```
/// use cuda_reduce_sim::{run_block, thread};
///
/// #[track_caller]
/// fn warp_any(p: bool) -> bool {
///     let _collective = thread::enter("warp_any");
///     thread::ballot(u32::MAX, p) != 0
/// }
///
/// assert_eq!(run_block(3, |rank| warp_any(rank == 1)).unwrap(), [true; 3]);
/// ```
#[track_caller]
pub fn enter(name: &'static str) -> Collective {
    let location = Location::caller();
    current::call(|machine, caller| {
        if let Some(outer) = caller.collective {
            let inner = Caller {
                location,
                collective: None,
                ..*caller
            };
            let summary = format_args!("`{outer}` may not call `{name}`, even from an operator");
            return Err(Fault::new(ErrorKind::NestedCollective, summary)
                .by(caller, "is")
                .by(&inner, format_args!("calls `{name}`")));
        }
        machine.block().collectives[caller.thread as usize] = Some((name, location));
        Ok(())
    });
    Collective {
        not_send: PhantomData,
    }
}

impl Drop for Collective {
    fn drop(&mut self) {
        // A guard returned from a kernel outlives its launch.
        current::try_with(|machine| {
            let thread = machine.running.rank;
            machine.block().collectives[thread] = None;
        });
    }
}
