//! Who made a call, and from where.

use std::panic::Location;

use super::WARP_SIZE;

pub type SourceLocation = &'static Location<'static>;

#[derive(Clone, Copy)]
pub struct Caller {
    pub block: u32,
    pub thread: u32,
    /// The call of the collective that the thread is in, or else of the primitive.
    pub location: SourceLocation,
    pub collective: Option<&'static str>,
}

impl Caller {
    pub fn warp(&self) -> usize {
        self.thread as usize / WARP_SIZE
    }

    pub fn lane(&self) -> usize {
        self.thread as usize % WARP_SIZE
    }

    pub fn in_same_collective(&self, other: &Self) -> bool {
        match (self.collective, other.collective) {
            (Some(ours), Some(theirs)) => same_name(ours, theirs),
            (ours, theirs) => ours.is_none() && theirs.is_none(),
        }
    }
}

/// Equal names are nearly always one literal, which spares comparing their bytes.
pub fn same_name(a: &str, b: &str) -> bool {
    std::ptr::eq(a, b) || a == b
}
