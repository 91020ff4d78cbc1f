//! Global memory in which crews from different blocks pool their states.
//!
//! Each crew draws a ticket from a counter, and later writes its state to its own seat. The crew with
//! the last ticket waits for all the states, and combines them in a fixed order. Every other crew
//! has a ticket by then, so it is running, and it writes its state without waiting for any other.
//!
//! There is no fence, which would cost a trip to L2. Instead each word of a state shares a 64-bit
//! cell with a mark. A cell is written and polled by relaxed atomics at GPU scope, which the PTX
//! memory model makes indivisible, so a load that sees the mark has the word too. That load has
//! observed the write, which therefore precedes the same thread's clearing of the cell in causality
//! order.

use super::crew::Crew;
use crate::hw::{self, ALL_LANES, Address, Published};
use crate::op::Operator;
use crate::unroll::{inlined, larger, unroll};
use crate::value::{Value, array_of, from_words};
use core::cell::Cell;
use core::marker::PhantomData;

/// A cell holds a counter, or one word of a state and the mark.
const CELL_BYTES: usize = 8;
/// What aligning the first cell may take. It is always set aside, so that the room, and with it the
/// results' bits, cannot depend on the address.
const SLACK_BYTES: usize = CELL_BYTES - 4;
/// Set in a cell that has been filled.
const MARK: u64 = 1 << 32;
/// The cells that a thread loads at a time, unless one state has more.
const BATCH_CELLS: usize = 4;

/// Global memory through which blocks combine their results.
///
/// Zero it once. Each call leaves it zeroed, so any later launch can use it, with any shape and
/// operator. It serves one call at a time: two calls in one kernel, or kernels that may overlap,
/// each need their own. After a launch that failed, zero it again. A call traps where it can tell
/// that one of these rules was broken. Otherwise it may give a wrong result, or never end.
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
    pub(crate) fn cells(self) -> u64 {
        (self.bytes.saturating_sub(SLACK_BYTES) / CELL_BYTES) as u64
    }

    /// The size of a workspace that has this many cells.
    pub(crate) fn bytes_for(cells: u64) -> usize {
        if cells == 0 {
            0
        } else {
            SLACK_BYTES + CELL_BYTES * cells as usize
        }
    }
}

/// The cells for one counter and `parts` states.
#[inline(always)]
pub const fn meeting_cells(parts: u64, state_words: usize) -> u64 {
    1 + parts * state_words as u64
}

/// A crew's place in the order of arrival, which only its first thread knows.
#[derive(Clone, Copy)]
pub struct Ticket {
    is_held: bool,
    earlier: u32,
}

/// One row's counter, and a seat for each part's state.
#[derive(Clone, Copy)]
pub struct Meeting<S> {
    counter: Published,
    parts: u32,
    state: PhantomData<S>,
}

impl<S: Value> Meeting<S> {
    const BATCH: usize = larger(BATCH_CELLS / S::WORDS, 1);

    /// # Safety
    /// `workspace` must be as [`Workspace`] describes, with room for all meetings up to `index`
    /// if this one is attended.
    #[inline(always)]
    pub unsafe fn new(workspace: Workspace, index: u64, parts: u32) -> Self {
        let padding = workspace.first.addr() & SLACK_BYTES;
        let earlier_cells = index * meeting_cells(parts.into(), S::WORDS);
        Self {
            counter: Published(workspace.first).plus(padding + CELL_BYTES * earlier_cells as usize),
            parts,
            state: PhantomData,
        }
    }

    /// A crew that `attends` must go on to [`Meeting::pool`] without waiting for another. Work in
    /// between hides the ticket's trip to L2.
    #[inline(always)]
    pub fn arrive(self, crew: Crew, attends: bool) -> Ticket {
        let is_held = attends && crew.position() == 0;
        // SAFETY: `new`'s caller vouches for the room. The counter wraps to zero at the last arrival.
        let earlier = unsafe { hw::atomic_increment(self.counter, self.parts - 1, is_held) };
        Ticket { is_held, earlier }
    }

    /// Hands in the state that the crew's first thread holds for `part`, if the crew attends. Gives
    /// whether this crew is the last; if so, its first thread's state is now the total.
    #[inline(always)]
    pub fn pool<T, O: Operator<T, State = S>>(
        self,
        op: &O,
        (crew, ticket): (Crew, Ticket),
        part: u32,
        state: &mut S,
    ) -> bool {
        // SAFETY: `new`'s caller vouches for the room.
        let fill = inlined!(|word| unsafe {
            let marked = MARK | u64::from(state.word(word));
            hw::atomic_swap(self.cell(part, word), marked, ticket.is_held)
        });
        let replaced = fill(0);
        unroll!(S::WORDS - 1, |word| _ = fill(word + 1));
        hw::trap_if(ticket.earlier >= self.parts, "the workspace was not zeroed");
        let is_last = crew.hear_first(ticket.is_held && ticket.earlier == self.parts - 1);
        if hw::any(ALL_LANES, is_last) {
            *state = crew.combine::<T, O, false>(op, self.collect(op, crew, is_last));
        }
        // Another call would wait for ever for a state that was replaced. Testing last hides the trip.
        hw::trap_if(
            replaced != 0,
            "the workspace was not zeroed, or serves another call",
        );
        is_last
    }

    #[inline(always)]
    fn cell(self, part: u32, word: usize) -> Published {
        self.counter
            .plus(CELL_BYTES * (1 + S::WORDS * part as usize + word))
    }

    /// This thread's share of the states, such that combining the crew's shares in order gives the
    /// total. Every thread of the warp must call it.
    #[inline(always)]
    fn collect<T, O: Operator<T, State = S>>(self, op: &O, crew: Crew, is_last: bool) -> S {
        let parts = if is_last { self.parts } else { 0 };
        // Shares interleave, so that loads coalesce, only if the operator is commutative.
        let (mut first, gap, end) = if const { O::COMMUTATIVE } {
            (crew.position(), crew.size, parts)
        } else {
            let run = parts.div_ceil(crew.size.max(1));
            (
                crew.position() * run,
                1,
                parts.min((crew.position() + 1) * run),
            )
        };
        let mut total = op.identity();
        loop {
            let part = inlined!(|seat: usize| first + seat as u32 * gap);
            let exists = inlined!(|seat| seat < Self::BATCH && part(seat) < end);
            let states = self.take(part, exists);
            unroll!(Self::BATCH, |seat| if exists(seat) {
                total = op.combine(total, states[seat]);
            });
            first = part(Self::BATCH);
            if !hw::any(ALL_LANES, first < end) {
                return total;
            }
        }
    }

    /// Waits for a batch of states, and clears their seats, so that the workspace is all zeros again
    /// whatever its next layout. Every thread of the warp must call it.
    #[inline(always)]
    fn take(self, part: impl Fn(usize) -> u32, exists: impl Fn(usize) -> bool) -> [S; BATCH_CELLS] {
        let states = loop {
            let marks = Cell::new(MARK);
            let poll = inlined!(|seat, word| {
                if seat >= Self::BATCH {
                    return 0;
                }
                // SAFETY: `new`'s caller vouches for the room for each part that exists.
                let cell =
                    unsafe { hw::atomic_load(self.cell(part(seat), word), MARK, exists(seat)) };
                marks.set(marks.get() & cell);
                cell as u32
            });
            let states = array_of(inlined!(|seat| from_words(inlined!(|word| poll(
                seat, word
            )))));
            if !hw::any(ALL_LANES, marks.get() == 0) {
                break states;
            }
        };
        unroll!(Self::BATCH, |seat| unroll!(S::WORDS, |word| {
            // SAFETY: as above.
            unsafe {
                self.cell(part(seat), word)
                    .store::<u64, false>(0, exists(seat))
            }
        }));
        states
    }
}
