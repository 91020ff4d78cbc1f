//! What a failed launch returns.

use std::fmt;

/// Why a launch failed. `Debug` prints the same report as `Display`, so `unwrap` is readable.
///
/// ```
/// use cuda_reduce_sim::{ErrorKind, run_block, thread};
///
/// let error = run_block(2, |rank| if rank == 0 { thread::barrier() }).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::ReturnedEarly);
/// assert!(error.to_string().contains("block 0, thread 1 returned"));
/// ```
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{kind}: {report}")]
pub struct Error {
    pub(crate) kind: ErrorKind,
    pub(crate) report: String,
    pub(crate) sites: Vec<Site>,
}

impl Error {
    /// The rule that was broken.
    ///
    /// ```
    /// use cuda_reduce_sim::{ErrorKind, run_block};
    ///
    /// assert_eq!(run_block(0, |_| ()).unwrap_err().kind(), ErrorKind::InvalidLaunch);
    /// ```
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The threads that the report names, in its order. A race lists the earlier access first.
    ///
    /// ```
    /// use cuda_reduce_sim::{run_block, thread};
    ///
    /// let error = run_block(8, |rank| if rank == 5 { thread::trap("five") }).unwrap_err();
    /// assert_eq!(error.sites()[0].thread, 5);
    /// ```
    pub fn sites(&self) -> &[Site] {
        &self.sites
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A thread that an [`Error`] names, and where it was.
///
/// ```
/// use cuda_reduce_sim::{run_block, thread};
///
/// let error = run_block(1, |_| thread::trap("stop")).unwrap_err();
/// let site = &error.sites()[0];
/// assert_eq!((site.block, site.thread), (0, 0));
/// assert!(site.line.is_some());
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    /// The block's rank in the grid.
    pub block: u32,
    /// The thread's rank in the block.
    pub thread: u32,
    /// The source file. A thread that has returned has none.
    pub file: Option<String>,
    /// The line in `file`.
    pub line: Option<u32>,
}

/// The rules that the simulator enforces.
///
/// ```
/// use cuda_reduce_sim::{ErrorKind, run_block, thread};
///
/// let error = run_block(20, |_| thread::shuffle(u32::MAX, 0, 31)).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::AbsentLane);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Two threads accessed a shared byte, at least one writing, with nothing to order them.
    #[error("shared-memory race")]
    SharedRace,
    /// A call would write global memory that another of its threads reads or writes.
    #[error("global-memory race")]
    GlobalRace,
    /// A thread read shared memory that nothing had written.
    #[error("read of unwritten shared memory")]
    UnwrittenRead,
    /// A shared access was out of bounds, misaligned, or to the memory of a block that is not in the
    /// cluster or may not be running.
    #[error("invalid shared access")]
    InvalidSharedAccess,
    /// A shuffle's source lane does not exist or is outside the mask.
    #[error("read from an absent lane")]
    AbsentLane,
    /// A thread returned while a barrier or warp instruction needed it.
    #[error("thread returned before a collective call")]
    ReturnedEarly,
    /// Threads wait for each other at different barriers or warp instructions.
    #[error("deadlock")]
    Deadlock,
    /// No thread returned within the launch's [patience](crate::Launch::patience).
    #[error("no progress")]
    NoProgress,
    /// A collective was called inside another, as from an operator.
    #[error("collective called inside another collective")]
    NestedCollective,
    /// Threads met from different collectives, or with different operators or instructions.
    #[error("mismatched collectives")]
    MismatchedCollectives,
    /// A lane ran a warp instruction whose mask leaves it out.
    #[error("lane not in its own mask")]
    LaneNotInMask,
    /// The launch's [`Isa`](crate::Isa) lacks the instruction.
    #[error("instruction missing from the ISA")]
    MissingInstruction,
    /// A thread called [`trap`](crate::thread::trap).
    #[error("trap")]
    Trap,
    /// A thread panicked.
    #[error("panic in a thread")]
    Panic,
    /// The launch's shape or shared memory is beyond CUDA's limits, or the simulator's.
    #[error("invalid launch")]
    InvalidLaunch,
}
