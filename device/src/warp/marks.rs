//! Passes values back from marked lanes to the lanes before them.

use crate::hw::{self, WARP_SIZE};
use crate::thread;
use crate::unroll::inlined;
use crate::value::{Value, map_words, select};

/// [`Scope::next_marked`](crate::op::Scope::next_marked) among `lanes`. All of `mask` make the call.
#[inline(always)]
pub fn next_marked_among<V: Value>(
    mask: u32,
    lanes: u32,
    value: V,
    is_marked: bool,
    otherwise: V,
) -> V {
    let later = hw::ballot(mask, is_marked) & lanes & (!1 << thread::lane());
    let fetch = inlined!(|word| hw::shuffle_from(
        mask,
        word,
        later.trailing_zeros(),
        WARP_SIZE,
        later != 0
    ));
    select(later != 0, map_words(value, fetch), otherwise)
}
