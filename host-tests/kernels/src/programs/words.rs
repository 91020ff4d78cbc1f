//! Wrapping arithmetic in which every byte of a value counts, for the kernels and their references.

use core::fmt::Debug;

use bytemuck::Pod;
use cuda_reduce::Operator;

/// A change to either word changes the result, and so does swapping them.
#[inline(always)]
pub fn mix(a: u32, b: u32) -> u32 {
    (a ^ a >> 15).wrapping_mul(0x9e37_79b1).wrapping_add(b)
}

/// A whole number below 256, so that sums of thousands are exact in any order.
#[inline(always)]
pub fn term(word: u32, carry: u32) -> f32 {
    (mix(mix(word, carry), 0) >> 24) as f32
}

/// What a matrix holds.
pub trait Element: Pod + Debug {
    /// Its digest.
    fn word(self) -> u32;
    /// A value that depends on the whole word.
    fn of(word: u32) -> Self;
}

macro_rules! elements {
    ($($type:ty: |$value:pat_param| $to:expr, |$word:ident| $from:expr;)*) => {$(
        impl Element for $type {
            #[inline(always)]
            fn word(self) -> u32 {
                let $value = self;
                $to
            }

            #[inline(always)]
            fn of($word: u32) -> Self {
                $from
            }
        }
    )*};
}

elements! {
    u8: |x| x.into(), |word| (mix(word, 0) >> 24) as u8;
    u16: |x| x.into(), |word| (word ^ word >> 16) as u16;
    u32: |x| x, |word| word;
    u64: |x| mix(x as u32, (x >> 32) as u32), |word| u64::from(!word) << 32 | u64::from(word);
    [u8; 3]: |[a, b, c]| u32::from_le_bytes([a, b, c, 0]), |word| [u8::of(word), word as u8, (word >> 8) as u8];
    [u32; 3]: |[a, b, c]| mix(mix(a, b), c), |word| [word, !word, word.rotate_left(7)];
}

/// Polynomial hashes, which show any change of order. The state's first word is the power of their base.
#[derive(Clone, Copy)]
pub struct Hash<const WORDS: usize>;

/// The narrowest.
pub const HASH: Hash<2> = Hash;
/// A state of 136 bytes.
pub const WIDE_HASH: Hash<34> = Hash;

impl<const WORDS: usize> Operator<u32> for Hash<WORDS> {
    type State = [u32; WORDS];
    type Output = u32;
    const HAS_IDENTITY: bool = true;

    #[inline(always)]
    fn lift(&self, word: u32) -> [u32; WORDS] {
        let mut state = [0x0100_0193; WORDS];
        for (index, hash) in state.iter_mut().enumerate().skip(1) {
            *hash = word ^ index as u32;
        }
        state
    }

    #[inline(always)]
    fn combine(&self, mut left: [u32; WORDS], right: [u32; WORDS]) -> [u32; WORDS] {
        for index in 0..WORDS {
            let term = if index == 0 { 0 } else { right[index] };
            left[index] = left[index].wrapping_mul(right[0]).wrapping_add(term);
        }
        left
    }

    #[inline(always)]
    fn finish(&self, state: [u32; WORDS]) -> u32 {
        state.iter().fold(0, |digest, &word| mix(digest, word))
    }

    #[inline(always)]
    fn identity(&self) -> [u32; WORDS] {
        let mut state = [0; WORDS];
        state[0] = 1;
        state
    }
}
