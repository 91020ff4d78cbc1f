//! Which algorithm a reduction gets. docs/architecture.md has the same table.

use crate::hw::IntegerOp;

#[derive(Clone, Copy)]
pub enum Algorithm {
    Raking,
    /// Every warp combines the warps' results.
    WarpReductions,
    /// The first warp does.
    WarpReductionsByOne,
    SharedAtomic,
}

#[derive(Clone, Copy)]
pub struct Call {
    /// Those of the state.
    pub words: usize,
    /// The operator's, on a chip that has `redux.sync`.
    pub integer_op: Option<IntegerOp>,
    /// 0 for a size that is chosen at launch.
    pub threads: u32,
    pub to_first: bool,
    pub is_compact: bool,
    pub is_double_buffered: bool,
}

#[rustfmt::skip]
pub const fn algorithm(call: Call) -> Algorithm {
    use Algorithm::*;
    use IntegerOp::*;
    let is_extremum = matches!(call.integer_op, Some(MinSigned | MaxSigned | MinUnsigned | MaxUnsigned));
    let is_sum = matches!(call.integer_op, Some(Add));
    match call {
        // A raking lane could not hold even one slot.
        Call { words: 33.., .. } => WarpReductionsByOne,
        // Rows need their registers for loads.
        Call { is_compact: true, .. } => WarpReductionsByOne,
        // Shuffles in every warp would cost more than storing and loading each value.
        Call { integer_op: None, .. } | Call { words: 5..=32, .. } => Raking,
        // In a short kernel, warps that need only store are done sooner.
        Call { words: 2, threads: 1..=384, to_first: true, .. } => Raking,
        // Comparing wide keys is slow, and `redux.sync` spares it: the arg-reductions.
        Call { words: 2.., .. } if is_extremum => WarpReductions,
        // Up to four partials are one load.
        Call { words: 1 | 2, threads: 1..=128, .. } => WarpReductions,
        // It needs only one barrier.
        Call { words: 1, threads: 257.., is_double_buffered: true, .. } => WarpReductions,
        // Past 16 warps the atomics queue in a loop, but for a sum's.
        Call { words: 1, threads: 513.., to_first: false, .. } if !is_sum => Raking,
        // No second reduction, and the same few instructions for any size.
        Call { words: 1, .. } => SharedAtomic,
        Call { words: 2, threads: 0, .. } if is_sum => SharedAtomic,
        // A wider sum takes a `redux.sync` for each half word.
        _ => Raking,
    }
}
