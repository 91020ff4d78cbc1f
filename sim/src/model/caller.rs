//! Who made a call, and from where.

use std::any::TypeId;
use std::fmt;
use std::panic::Location;

use super::WARP_SIZE;

pub type SourceLocation = &'static Location<'static>;

/// The types that a collective was called with.
pub struct Signature {
    pub id: fn() -> TypeId,
    pub name: fn() -> &'static str,
}

/// A call of a library's collective function.
#[derive(Clone, Copy)]
pub struct Call {
    pub name: &'static str,
    pub signature: Option<&'static Signature>,
}

impl PartialEq for Call {
    fn eq(&self, other: &Self) -> bool {
        same_name(self.name, other.name)
            && match (self.signature, other.signature) {
                (Some(a), Some(b)) => std::ptr::eq(a, b) || (a.id)() == (b.id)(),
                (a, b) => a.is_none() && b.is_none(),
            }
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.name)?;
        match self.signature {
            Some(signature) if f.alternate() => write!(f, " on `{}`", (signature.name)()),
            _ => Ok(()),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Caller {
    pub block: u32,
    pub thread: u32,
    /// The call of the collective that the thread is in, or else of the primitive.
    pub location: SourceLocation,
    pub collective: Option<Call>,
}

impl Caller {
    pub fn warp(&self) -> usize {
        self.thread as usize / WARP_SIZE
    }

    pub fn lane(&self) -> usize {
        self.thread as usize % WARP_SIZE
    }
}

/// Equal names are nearly always one literal, which spares comparing their bytes.
pub fn same_name(a: &str, b: &str) -> bool {
    std::ptr::eq(a, b) || a == b
}
