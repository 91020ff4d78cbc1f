//! Values as the 32-bit words that shuffles and shared memory move.

use crate::unroll::{inlined, smaller, unroll};
use bytemuck::{Pod, Zeroable};
use core::ptr::copy_nonoverlapping;

/// The size limit, in bytes, of what an operator passes between threads.
///
/// ```compile_fail,E0080
/// # use cuda_reduce::{sim::run_block, warp_reduce};
/// run_block(32, |_| warp_reduce([0u32; 65], |a: [u32; 65], _: [u32; 65]| a));
/// ```
/// ```
/// # use cuda_reduce::{MAX_VALUE_BYTES, sim::run_block, warp_reduce};
/// type Widest = [u8; MAX_VALUE_BYTES];
/// let first = run_block(32, |t| warp_reduce([t as u8; MAX_VALUE_BYTES], |a: Widest, _: Widest| a));
/// assert_eq!(first.unwrap()[9], [0; MAX_VALUE_BYTES]);
/// ```
pub const MAX_VALUE_BYTES: usize = 256;

/// A value that can pass between threads: any [`bytemuck::Pod`], or a [`Pair`] of values, of up to
/// [`MAX_VALUE_BYTES`].
///
/// `Pod` rules out padding, which is undefined to move, and makes every bit pattern valid, so not
/// even a misused collective can forge a value.
///
/// ```
/// # use cuda_reduce::{block_reduce, sim::run_block};
/// #[repr(C)]
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// struct Span { low: i16, high: i16 }
///
/// let hull = |a: Span, b: Span| Span { low: a.low.min(b.low), high: a.high.max(b.high) };
/// let spans = run_block(100, |t| block_reduce(Span { low: -(t as i16), high: 5 }, hull)).unwrap();
/// assert_eq!((spans[0].low, spans[0].high), (-99, 5));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot pass between threads",
    note = "derive `bytemuck::Pod` for it, which needs `#[repr(C)]` and no padding"
)]
pub trait Value: Words {}

#[diagnostic::do_not_recommend]
impl<V: Words> Value for V {}

/// Users cannot name this trait, so there are no other values.
pub trait Words: Copy {
    const WORDS: usize;
    /// Those that count towards the limit: all but the [`Flag`]s.
    const COUNTED_WORDS: usize = Self::WORDS;

    /// The same with no padding.
    type Plain: Pod;

    fn to_plain(self) -> Self::Plain;
    fn from_plain(plain: Self::Plain) -> Self;

    /// The word at `index`, or zero past the end.
    fn word(&self, index: usize) -> u32;

    /// Builds a value from `word(first)` and those that follow, asked for in order.
    fn from_words_at(first: usize, word: &impl Fn(usize) -> u32) -> Self;
}

/// The most words of a value that is within the limit, with its flags.
pub(crate) const MOST_WORDS: usize = MAX_VALUE_BYTES / 4 + 4;

/// Only public functions call it, so that the one error is at the user's line.
pub(crate) const fn require_size<V: Value>() {
    assert!(V::WORDS > 0, "a value to reduce cannot be zero-sized");
    assert!(
        V::COUNTED_WORDS * 4 <= MAX_VALUE_BYTES && V::WORDS <= MOST_WORDS,
        "a value to reduce, with its operator's state, is limited to 256 bytes"
    );
}

#[inline(always)]
pub(crate) fn from_words<V: Value>(word: impl Fn(usize) -> u32) -> V {
    V::from_words_at(0, &word)
}

#[inline(always)]
pub(crate) fn map_words<V: Value>(value: V, map: impl Fn(u32) -> u32) -> V {
    from_words(inlined!(|index| map(value.word(index))))
}

#[inline(always)]
pub(crate) fn zeroed<V: Value>() -> V {
    from_words(inlined!(|_| 0))
}

/// Chooses word by word. Choosing between whole aggregates can become a choice between their
/// addresses, which puts both in local memory.
#[inline(always)]
pub(crate) fn select<V: Value>(condition: bool, yes: V, no: V) -> V {
    from_words(inlined!(|index| {
        let (yes, no) = (yes.word(index), no.word(index));
        if condition { yes } else { no }
    }))
}

/// rustc_codegen_nvvm makes a 128-bit integer a vector of two `u64`, and leaves it in local memory
/// if anything narrower touches it.
const fn in_double_words<T>() -> bool {
    align_of::<T>() >= 16
}

impl<T: Pod> Words for T {
    const WORDS: usize = size_of::<T>().div_ceil(4);

    type Plain = T;

    #[inline(always)]
    fn to_plain(self) -> Self::Plain {
        self
    }

    #[inline(always)]
    fn from_plain(plain: Self::Plain) -> Self {
        plain
    }

    #[inline(always)]
    fn word(&self, index: usize) -> u32 {
        let mut word = 0;
        if const { in_double_words::<T>() } && index < Self::WORDS {
            // SAFETY: `self` is a whole number of aligned `u64`s, with no padding.
            let both = unsafe { *core::ptr::from_ref(self).cast::<u64>().add(index / 2) };
            word = (both >> (32 * (index % 2))) as u32;
        } else if index < Self::WORDS {
            let bytes = smaller(4, size_of::<T>() - 4 * index);
            let from = core::ptr::from_ref(self).cast::<u8>();
            // SAFETY: the range is inside `self`, which has no padding, and fits in `word`.
            unsafe { copy_nonoverlapping(from.add(4 * index), (&raw mut word).cast(), bytes) };
        }
        word
    }

    #[inline(always)]
    fn from_words_at(first: usize, word: &impl Fn(usize) -> u32) -> Self {
        let mut value = T::zeroed();
        let to = (&raw mut value).cast::<u8>();
        if const { in_double_words::<T>() } {
            unroll!(Self::WORDS / 2, |index| {
                let (low, high) = (word(first + 2 * index), word(first + 2 * index + 1));
                // SAFETY: `value` is a whole number of aligned `u64`s, for which any bits are valid.
                unsafe { *to.cast::<u64>().add(index) = u64::from(high) << 32 | u64::from(low) };
            });
            return value;
        }
        unroll!(Self::WORDS, |index| {
            let word = word(first + index);
            let bytes = smaller(4, size_of::<T>() - 4 * index);
            // SAFETY: the range is inside `value`, for which any bits are valid.
            unsafe { copy_nonoverlapping((&raw const word).cast(), to.add(4 * index), bytes) };
        });
        value
    }
}

/// Two [`Value`]s side by side, for an operator's state. Unlike a `Pod` struct it may have padding.
///
/// ```
/// # use cuda_reduce::{Pair, sim::run_block, warp_reduce};
/// let add = |a: Pair<f64, u8>, b: Pair<f64, u8>| Pair(a.0 + b.0, a.1 + b.1);
/// assert_eq!(run_block(3, |_| warp_reduce(Pair(0.5, 1), add)).unwrap()[0], Pair(1.5, 3));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pair<A, B>(pub A, pub B);

/// A [`Pair`] with no padding.
#[repr(C, packed)]
#[derive(Clone, Copy)]
pub struct PlainPair<A, B>(A, B);

// SAFETY: both fields may be zeroed.
unsafe impl<A: Pod, B: Pod> Zeroable for PlainPair<A, B> {}
// SAFETY: both fields are `Pod`, and it is packed.
unsafe impl<A: Pod, B: Pod> Pod for PlainPair<A, B> {}

impl<A: Value, B: Value> Words for Pair<A, B> {
    const WORDS: usize = A::WORDS + B::WORDS;
    const COUNTED_WORDS: usize = A::COUNTED_WORDS + B::COUNTED_WORDS;

    type Plain = PlainPair<A::Plain, B::Plain>;

    #[inline(always)]
    fn to_plain(self) -> Self::Plain {
        PlainPair(self.0.to_plain(), self.1.to_plain())
    }

    #[inline(always)]
    fn from_plain(plain: Self::Plain) -> Self {
        Pair(A::from_plain(plain.0), B::from_plain(plain.1))
    }

    #[inline(always)]
    fn word(&self, index: usize) -> u32 {
        if index < A::WORDS {
            self.0.word(index)
        } else {
            self.1.word(index - A::WORDS)
        }
    }

    #[inline(always)]
    fn from_words_at(first: usize, word: &impl Fn(usize) -> u32) -> Self {
        Pair(
            A::from_words_at(first, word),
            B::from_words_at(first + A::WORDS, word),
        )
    }
}

/// 1 where a state stands for any values, and 0 where it stands for none.
#[derive(Clone, Copy)]
pub struct Flag(pub(crate) u32);

impl Words for Flag {
    const WORDS: usize = 1;
    const COUNTED_WORDS: usize = 0;

    type Plain = u32;

    #[inline(always)]
    fn to_plain(self) -> Self::Plain {
        self.0
    }

    #[inline(always)]
    fn from_plain(plain: Self::Plain) -> Self {
        Self(plain)
    }

    #[inline(always)]
    fn word(&self, index: usize) -> u32 {
        self.0.word(index)
    }

    #[inline(always)]
    fn from_words_at(first: usize, word: &impl Fn(usize) -> u32) -> Self {
        Self(word(first))
    }
}

/// An array of values that need not be `Pod` themselves.
#[derive(Clone, Copy)]
pub struct Many<V, const N: usize>(pub(crate) [V; N]);

impl<V: Value, const N: usize> Words for Many<V, N> {
    const WORDS: usize = N * V::WORDS;

    type Plain = [V::Plain; N];

    #[inline(always)]
    fn to_plain(self) -> Self::Plain {
        array_of(inlined!(|index: usize| self.0[index].to_plain()))
    }

    #[inline(always)]
    fn from_plain(plain: Self::Plain) -> Self {
        Many(array_of(inlined!(|index: usize| V::from_plain(
            plain[index]
        ))))
    }

    #[inline(always)]
    fn word(&self, index: usize) -> u32 {
        if index < Self::WORDS {
            self.0[index / V::WORDS].word(index % V::WORDS)
        } else {
            0
        }
    }

    #[inline(always)]
    fn from_words_at(first: usize, word: &impl Fn(usize) -> u32) -> Self {
        Many(array_of(inlined!(|index| V::from_words_at(
            first + index * V::WORDS,
            word
        ))))
    }
}

/// `core::array::from_fn`, certain to be unrolled. `N` is from 1 to 64.
#[inline(always)]
pub(crate) fn array_of<T: Copy, const N: usize>(element: impl Fn(usize) -> T) -> [T; N] {
    let mut array = [element(0); N];
    unroll!(N.saturating_sub(1), |index| array[index + 1] =
        element(index + 1));
    array
}
