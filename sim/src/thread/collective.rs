//! Marking the extent of a library's collective function.

use std::marker::PhantomData;
use std::panic::Location;

use crate::ErrorKind;
use crate::model::caller::{Call, Caller, Signature};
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
    begin(name, None)
}

/// As [`enter`], and the threads that meet must agree on the type `T` too.
#[track_caller]
pub fn enter_with<T>(name: &'static str) -> Collective {
    let signature = &const {
        Signature {
            id: typeid::of::<T>,
            name: std::any::type_name::<T>,
        }
    };
    begin(name, Some(signature))
}

#[track_caller]
fn begin(name: &'static str, signature: Option<&'static Signature>) -> Collective {
    let location = Location::caller();
    current::call(|machine, caller| {
        if let Some(outer) = caller.collective {
            let inner = Caller {
                location,
                collective: None,
                ..*caller
            };
            let summary = format_args!("{outer} may not call `{name}`, even from an operator");
            return Err(Fault::new(ErrorKind::NestedCollective, summary)
                .by(caller, "is")
                .by(&inner, format_args!("calls `{name}`")));
        }
        machine.block().collectives[caller.thread as usize] =
            Some((Call { name, signature }, location));
        Ok(())
    });
    Collective {
        not_send: PhantomData,
    }
}

impl Collective {
    /// Says that every thread of the grid must make this call. One that returns without it is
    /// [`ErrorKind::ReturnedEarly`], though nobody waits for its block.
    #[track_caller]
    pub fn of_whole_grid(self) -> Self {
        current::call(|machine, caller| machine.join_grid_call(caller));
        self
    }
}

/// Runs `collective`, to which this thread brings `operand`, and checks that all the threads which
/// meet in it have the same operator.
///
/// Each is asked to `apply` its own to the operands of the first two. Different answers are
/// [`ErrorKind::MismatchedCollectives`].
#[track_caller]
pub fn with_common_operator<R>(
    operand: impl Iterator<Item = u32>,
    apply: impl FnOnce(&[u32], &[u32], &mut dyn FnMut(u32)),
    collective: impl FnOnce() -> R,
) -> R {
    let (operand, thread) = (
        operand.collect(),
        current::with(|machine| machine.running.rank),
    );
    if !current::with(|machine| machine.block().offers.add(thread, operand)) {
        return collective();
    }
    let result = collective();
    if let Some(probe) = current::with(|machine| machine.block().offers.take(thread)) {
        let ([left, right], mut answer) = (&probe.operands, Vec::new());
        apply(left, right, &mut |word| answer.push(word));
        current::call(|_, caller| probe.answer(caller, answer));
    }
    result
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
