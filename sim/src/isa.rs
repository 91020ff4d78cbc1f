//! The instruction sets that a launch can model.

/// The instructions that a launch may use. Later sets compare greater.
///
/// ```
/// use cuda_reduce_sim::Isa;
///
/// assert!(Isa::default() > Isa::Sm70);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Isa {
    /// Volta and Turing: no `redux.sync`, and up to 96 KiB of shared memory a block.
    Sm70,
    /// Ampere and Ada: `redux.sync`, and up to 163 KiB of shared memory a block.
    Sm80,
    /// Hopper and newer: clusters too, and up to 227 KiB of shared memory a block.
    #[default]
    Sm90,
}

impl Isa {
    pub(crate) fn max_shared_bytes(self) -> usize {
        match self {
            Self::Sm70 => 96 << 10,
            Self::Sm80 => 163 << 10,
            Self::Sm90 => 227 << 10,
        }
    }
}
