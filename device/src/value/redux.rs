//! `redux.sync`, which takes 32 bits, for integers of any number of words.

use super::{Value, from_words, map_words};
use crate::hw::{self, IntegerOp};
use crate::unroll::inlined;
use core::cell::Cell;

/// Applies `op` across the lanes in `mask`. A value is one integer, with its low word first.
#[inline(always)]
pub fn redux<V: Value>(mask: u32, value: V, op: IntegerOp) -> V {
    match op {
        IntegerOp::Add => from_limbs(inlined!(|index| hw::redux(mask, limb(value, index), op))),
        IntegerOp::And | IntegerOp::Or | IntegerOp::Xor => {
            map_words(value, inlined!(|word| hw::redux(mask, word, op)))
        }
        IntegerOp::MinSigned | IntegerOp::MinUnsigned => {
            extreme(mask, value, [op, IntegerOp::MinUnsigned], u32::MAX)
        }
        IntegerOp::MaxSigned | IntegerOp::MaxUnsigned => {
            extreme(mask, value, [op, IntegerOp::MaxUnsigned], u32::MIN)
        }
    }
}

/// Word by word from the top, among the lanes that are still tied. The others enter `loser`.
#[inline(always)]
fn extreme<V: Value>(mask: u32, value: V, [top_op, op]: [IntegerOp; 2], loser: u32) -> V {
    let (top, tied) = (V::WORDS.saturating_sub(1), Cell::new(true));
    let reversed: V = from_words(inlined!(|depth| {
        let own = value.word(top - depth);
        let entry = if tied.get() { own } else { loser };
        let best = hw::redux(mask, entry, if depth == 0 { top_op } else { op });
        tied.set(tied.get() & (own == best));
        best
    }));
    from_words(inlined!(|index| reversed.word(top - index)))
}

/// The lower words of a sum go in halves, which keep their carries. The top word may wrap.
pub const fn limbs<V: Value>() -> usize {
    (2 * V::WORDS).saturating_sub(1)
}

#[inline(always)]
pub fn limb<V: Value>(value: V, index: usize) -> u32 {
    let word = value.word(index / 2);
    if index + 1 == limbs::<V>() {
        word
    } else {
        word >> (16 * (index % 2)) & 0xffff
    }
}

/// The integer whose limbs have these sums, over up to 2^16 terms.
#[inline(always)]
pub fn from_limbs<V: Value>(sum: impl Fn(usize) -> u32) -> V {
    let carry = Cell::new(0);
    from_words(inlined!(|index| {
        let mut total = u64::from(sum(2 * index)) + carry.get();
        if index + 1 < V::WORDS {
            total += u64::from(sum(2 * index + 1)) << 16;
        }
        carry.set(total >> 32);
        total as u32
    }))
}
