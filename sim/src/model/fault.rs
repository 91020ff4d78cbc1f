//! A broken rule, and its wording as an [`Error`].

use std::fmt::Display;

use super::caller::Caller;
use crate::{Dim3, Error, ErrorKind, Launch, Site};

/// Boxed, so that the hot paths return a small value.
pub type Checked<T = ()> = Result<T, Box<Fault>>;

pub struct Fault {
    pub kind: ErrorKind,
    summary: String,
    actions: Vec<(Site, String)>,
}

impl Fault {
    #[cold]
    pub fn new(kind: ErrorKind, summary: impl Display) -> Box<Self> {
        Box::new(Self {
            kind,
            summary: summary.to_string(),
            actions: Vec::new(),
        })
    }

    /// Adds a line that says what `caller` did.
    pub fn by(self: Box<Self>, caller: &Caller, action: impl Display) -> Box<Self> {
        let source = (caller.location.file().to_owned(), caller.location.line());
        let action = match caller.collective {
            Some(call) if self.kind == ErrorKind::MismatchedCollectives => {
                format!("{action} in {call:#}")
            }
            Some(call) => format!("{action} in {call}"),
            None => action.to_string(),
        };
        self.by_thread(caller.block, caller.thread, Some(source), action)
    }

    pub fn by_thread(
        mut self: Box<Self>,
        block: u32,
        thread: u32,
        source: Option<(String, u32)>,
        action: impl Display,
    ) -> Box<Self> {
        let (file, line) = source.unzip();
        self.actions.push((
            Site {
                block,
                thread,
                file,
                line,
            },
            action.to_string(),
        ));
        self
    }

    pub fn returned_early(
        waiter: &Caller,
        instruction: impl Display,
        (block, thread): (u32, u32),
    ) -> Box<Self> {
        Self::new(
            ErrorKind::ReturnedEarly,
            "every thread of the group must make the call",
        )
        .by(waiter, format_args!("waits at {instruction}"))
        .by_thread(block, thread, None, "returned")
    }

    pub fn mismatch<I: Display>(first: (&Caller, I), second: (&Caller, I)) -> Box<Self> {
        Self::new(
            ErrorKind::MismatchedCollectives,
            "threads that meet must make the same call",
        )
        .by(first.0, format_args!("waits at {}", first.1))
        .by(second.0, format_args!("arrives at {}", second.1))
    }

    pub fn into_error(self, launch: &Launch) -> Error {
        let mut report = format!("{} (seed {})", self.summary, launch.seed);
        for (site, action) in &self.actions {
            let block = rank_and_index(site.block, launch.grid);
            let thread = rank_and_index(site.thread, launch.block);
            report += &format!("\n  block {block}, thread {thread} {action}");
            if let (Some(file), Some(line)) = (&site.file, site.line) {
                report += &format!(" at {file}:{line}");
            }
        }
        let sites = self.actions.into_iter().map(|(site, _)| site).collect();
        Error {
            kind: self.kind,
            report,
            sites,
        }
    }
}

fn rank_and_index(rank: u32, shape: Dim3) -> String {
    if rank == 0 && shape.volume() == 0 || shape.volume() == shape.x {
        rank.to_string()
    } else {
        format!("{rank} {:?}", shape.index_of(rank))
    }
}
