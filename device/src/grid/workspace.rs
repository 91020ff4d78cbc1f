//! Global memory in which crews from different blocks pool their states.
//!
//! Each crew's first thread stores its state and then increments a counter. The crew that sees the
//! last count combines all the states, in a fixed order, so nobody waits for anybody.
//!
//! In the PTX memory model the increments are `acq_rel` at GPU scope on one address, so each
//! synchronises with all later ones through the chain of read-modify-writes. Every state's store
//! therefore precedes the last increment in causality order, and a barrier extends that order to
//! the rest of the last crew, whose ordinary loads must then see every state.

use super::crew::Crew;
use crate::hw::{self, ALL_LANES, Address, Published};
use crate::op::{Operator, state_of};
use crate::sequence::{Cursor, Position, Share, Source, Span, fold_share};
use crate::unroll::inlined;
use crate::value::{Value, from_words};
use core::marker::PhantomData;

/// Global memory through which blocks combine their results.
///
/// Zero it once. Each call leaves it zeroed, so any later launch can use it, with any shape and
/// operator. It serves one call at a time: two calls in one kernel, or kernels that may overlap,
/// each need their own. After a launch that failed, zero it again. A call traps where it can tell
/// that the workspace was not zeroed.
///
/// [`grid_reduce`](crate::grid_reduce) has an example.
#[derive(Clone, Copy, Debug)]
pub struct Workspace {
    first: *mut u8,
    bytes: usize,
}

impl Workspace {
    /// No memory. [`reduce_rows`](crate::reduce_rows) then keeps each row within one block.
    pub const NONE: Self = Self::new(core::ptr::null_mut(), 0);

    /// `bytes` bytes from `first`, which must be aligned to 4.
    #[inline(always)]
    pub const fn new(first: *mut u8, bytes: usize) -> Self {
        Self { first, bytes }
    }

    #[inline(always)]
    pub(crate) fn words(self) -> u64 {
        self.bytes as u64 / 4
    }
}

/// The words for one counter and `parts` states.
#[inline(always)]
pub const fn meeting_words(parts: u64, state_words: usize) -> u64 {
    1 + parts * state_words as u64
}

/// One row's counter and states.
#[derive(Clone, Copy)]
pub struct Meeting<S> {
    counter: Published,
    parts: u32,
    state: PhantomData<S>,
}

impl<S: Value> Meeting<S> {
    /// # Safety
    /// `workspace` must be as [`Workspace`] describes, with room for all meetings up to `index`
    /// if this one is attended.
    #[inline(always)]
    pub unsafe fn new(workspace: Workspace, index: u64, parts: u32) -> Self {
        let offset = 4 * index * meeting_words(parts.into(), S::WORDS);
        Self {
            counter: Published(workspace.first).plus(offset as usize),
            parts,
            state: PhantomData,
        }
    }

    /// Hands in the state that the crew's first thread holds for `part`, if the crew `attends`.
    /// Gives whether this crew is the last; if so, its first thread's state is now the total.
    #[inline(always)]
    pub fn pool<T, O: Operator<T, State = S>>(
        self,
        op: &O,
        crew: Crew,
        attends: bool,
        part: u32,
        state: &mut S,
    ) -> bool {
        let speaks = attends && crew.position() == 0;
        let Seat(seat, _) = self.start().plus(part.into());
        crate::unroll::unroll!(S::WORDS, |index| {
            // SAFETY: `new`'s caller vouches for the room.
            unsafe {
                seat.plus(4 * index)
                    .store::<u32, false>(state.word(index), speaks)
            }
        });
        // SAFETY: as above. The counter wraps to zero at the last arrival.
        let earlier = unsafe { hw::arrive(self.counter, self.parts - 1, speaks) };
        hw::trap_if(earlier >= self.parts, "the workspace was not zeroed");
        let is_last = crew.hear_first(speaks && earlier == self.parts - 1);
        if hw::any(ALL_LANES, is_last) {
            let span = Span {
                length: if is_last { self.length() } else { 0 },
                ..Span::whole(self)
            };
            let share = Share {
                lane: crew.position(),
                lanes: crew.size,
            };
            *state = crew.combine::<T, O, false>(
                op,
                fold_share(self, &States(*op, PhantomData), span, share),
            );
        }
        is_last
    }
}

#[diagnostic::do_not_recommend]
impl<S: Value> Source for Meeting<S> {
    type Item = S;
    type Cursor = Seat<S>;

    #[inline(always)]
    fn length(&self) -> u64 {
        self.parts.into()
    }

    #[inline(always)]
    fn start(&self) -> Seat<S> {
        Seat(self.counter.plus(4), PhantomData)
    }

    #[inline(always)]
    fn item(&self, state: S, _: Position) -> S {
        state
    }
}

/// The place of one part's state.
#[derive(Clone, Copy)]
pub struct Seat<S>(Published, PhantomData<S>);

/// Reading a state clears it, so the workspace is all zeros again whatever its next layout.
impl<S: Value> Cursor for Seat<S> {
    type Raw = S;
    const CHUNK: usize = 1;

    #[inline(always)]
    fn plus(self, parts: u64) -> Self {
        Self(self.0.plus(4 * S::WORDS * parts as usize), PhantomData)
    }

    #[inline(always)]
    unsafe fn load(self, enabled: bool) -> S {
        // SAFETY: the caller keeps within the parts, and `Meeting::new`'s vouches for the room.
        from_words(inlined!(|index: usize| unsafe {
            let word = self.0.plus(4 * index).load::<u32, false>(enabled);
            self.0.plus(4 * index).store::<u32, false>(0, enabled);
            word
        }))
    }
}

/// An operator on another's states.
struct States<T, O>(O, PhantomData<fn(T)>);

impl<T, O: Copy> Clone for States<T, O> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, O: Copy> Copy for States<T, O> {}

impl<T, O: Operator<T>> Operator<O::State> for States<T, O> {
    state_of!(O, T, |self| self.0);
    type Output = O::State;

    #[inline(always)]
    fn lift(&self, state: O::State) -> O::State {
        state
    }

    #[inline(always)]
    fn finish(&self, state: O::State) -> O::State {
        state
    }
}
