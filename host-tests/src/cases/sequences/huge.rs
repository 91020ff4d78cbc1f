//! An input of more than 2^32 bytes, which the host never holds.

use std::ops::Range;

use crate::buffer::Buffer;
use crate::run::Run;

pub const LEN: usize = (1 << 32) + (1 << 13);

/// Prime, so that an index that wraps at 2^32 reads another value.
const PERIOD: u64 = 251;

/// The bytes 1, 2, ..., 251, over and over.
pub fn bytes(run: &Run) -> Buffer<u8> {
    run.repeated(&Vec::from_iter((0..PERIOD).map(byte_at)), LEN)
}

pub fn byte_at(index: u64) -> u8 {
    (index % PERIOD + 1) as u8
}

pub fn sum(indices: Range<u64>) -> u64 {
    let triangle = |n: u64| n * (n + 1) / 2;
    let before = |end: u64| end / PERIOD * triangle(PERIOD) + triangle(end % PERIOD);
    before(indices.end) - before(indices.start)
}
