//! Turns a thread's panic into a fault that names its line.

use std::any::Any;
use std::cell::Cell;
use std::panic;
use std::sync::Once;

use super::current;
use crate::ErrorKind;
use crate::model::caller::{Call, SourceLocation};
use crate::model::fault::Fault;
use crate::model::machine::Machine;

struct Origin {
    file: String,
    line: u32,
    /// Noted before unwinding drops the guard.
    collective: Option<(Call, SourceLocation)>,
}

thread_local! {
    static LAST_ORIGIN: Cell<Option<Origin>> = const { Cell::new(None) };
}

/// Only a panic hook learns where a panic began. This one notes it and calls the previous hook.
pub fn watch() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            current::try_with(|machine| {
                let thread = machine.running.rank;
                LAST_ORIGIN.set(info.location().map(|location| Origin {
                    file: location.file().to_owned(),
                    line: location.line(),
                    collective: machine.block().collectives[thread],
                }));
            });
            previous(info);
        }));
    });
    LAST_ORIGIN.set(None);
}

/// The fault for the running thread's panic.
pub fn to_fault(machine: &mut Machine, payload: &(dyn Any + Send)) -> Box<Fault> {
    let message = (payload.downcast_ref::<&str>().copied())
        .or_else(|| payload.downcast_ref::<String>().map(String::as_str))
        .unwrap_or("the payload is not a string");
    let (source, action) = match LAST_ORIGIN.take() {
        Some(Origin {
            file,
            line,
            collective: Some((name, call)),
        }) => (
            Some((call.file().to_owned(), call.line())),
            format!("panics ({file}:{line}) in {name}"),
        ),
        Some(Origin {
            file,
            line,
            collective: None,
        }) => (Some((file, line)), "panics".into()),
        None => (None, "panics".into()),
    };
    let (block, thread) = (machine.block().rank, machine.running.rank as u32);
    Fault::new(ErrorKind::Panic, message).by_thread(block, thread, source, action)
}
