//! How scopes in different blocks pool their states in a workspace.
//!
//! Each draws a ticket from a counter, and writes its state to its own seat. The one with the last
//! ticket takes all the states, combines them in a fixed order, and only then resets the counter.
//! docs/architecture.md says why that never hangs, even if another call uses the same memory.

use super::Workspace;
use crate::hw::{self, ALL_LANES};
use crate::op::{Operator, Scope};
use crate::unroll::{inlined, larger, unroll};
use crate::value::{MOST_WORDS, Value, Words, from_words, zeroed};
use core::cell::Cell;
use core::marker::PhantomData;

/// The cells that a thread takes at a time, unless one state has more.
const BATCH_CELLS: usize = 4;
const IN_USE: &str = "the workspace was not zeroed, or is still in use by another call";

/// The cells for one counter and `parts` states.
#[inline(always)]
pub const fn meeting_cells(parts: u64, state_words: usize) -> u64 {
    1 + parts * state_words as u64
}

/// What the counter held, which only a scope's first thread knows.
#[derive(Clone, Copy)]
pub struct Ticket(u64);

/// One row's counter, and a seat for each part's state.
///
/// The low half of a cell is a count or one word of a state. The high half is the call's mark, or in
/// the counter the sum of the marks.
#[derive(Clone, Copy)]
pub struct Meeting<S> {
    counter: *mut u64,
    parts: u32,
    mark: u32,
    state: PhantomData<S>,
}

impl<S: Value> Meeting<S> {
    const BATCH: usize = larger(BATCH_CELLS / larger(S::WORDS, 1), 1);

    /// `placement` is whatever else decides which block has which part. Traps if the workspace has
    /// no room for it from `first_cell` on.
    #[inline(always)]
    pub fn new(workspace: Workspace, first_cell: u64, parts: u32, placement: [u32; 2]) -> Self {
        let cells = meeting_cells(parts.into(), S::WORDS);
        let mix = inlined!(
            |mark: u32, word: u32| (mark.rotate_left(15) ^ word).wrapping_mul(0x9e37_79b9)
        );
        Self {
            counter: workspace.cells(first_cell, cells),
            parts,
            mark: mix(
                mix(mix(mix(0, S::WORDS as u32), placement[0]), placement[1]),
                parts,
            ) | 1,
            state: PhantomData,
        }
    }

    /// The whole meeting, for the state of a scope's first thread. Every thread of the warp must call it.
    #[inline(always)]
    pub fn attend<T, O: Operator<T, State = S>>(
        self,
        scope: impl Scope,
        op: &O,
        attends: bool,
        part: u32,
        state: S,
    ) -> Option<S> {
        // The state goes first, so that no ticket is drawn twice for one part.
        self.hand_in(scope, attends, part, state);
        let is_last = self.is_last(self.draw_ticket(scope, attends));
        self.conclude(scope, op, is_last, None)
    }

    /// A scope that `attends` must have handed in its state, or go on to that without waiting for
    /// another. Work in between hides the ticket's trip to L2.
    #[inline(always)]
    pub fn draw_ticket(self, scope: impl Scope, attends: bool) -> Ticket {
        // Given one address for all lanes, ptxas would share the result by a shuffle, and wait for it.
        let counter = self
            .counter
            .wrapping_add(hw::unhoisted(scope.rank()) as usize);
        // SAFETY: `new` has checked the room, and only the first thread takes part.
        Ticket(unsafe { hw::atomic_add(counter, self.marked(1), 0, attends && scope.rank() == 0) })
    }

    /// Whether the ticket is the last of several. Traps unless all before it were this call's.
    #[inline(always)]
    pub fn is_last(self, Ticket(counter): Ticket) -> bool {
        let (earlier, marks) = (counter as u32, (counter >> 32) as u32);
        hw::trap_if(
            (earlier >= self.parts) | (marks != earlier.wrapping_mul(self.mark)),
            IN_USE,
        );
        (earlier > 0) & (earlier == self.parts - 1)
    }

    /// Writes the state of the scope's first thread. Traps if that replaces another.
    #[inline(always)]
    pub fn hand_in(self, scope: impl Scope, attends: bool, part: u32, state: S) {
        let (writes, replaced) = (attends && scope.rank() == 0, Cell::new(0));
        let _: S = from_words(inlined!(|word| {
            // SAFETY: `new` has checked the room, and a part that attends exists.
            let old = unsafe {
                hw::atomic_swap(
                    self.cell(part, word),
                    self.marked(state.word(word)),
                    0,
                    writes && part < self.parts,
                )
            };
            replaced.set(replaced.get() | old);
            0
        }));
        hw::trap_if(replaced.get() != 0, IN_USE);
    }

    /// If the scope's first thread `is_last`, gives it the total. Every thread of the warp must call it.
    ///
    /// A scope whose threads all have its state may keep that as its `own` part. Handing it in would
    /// cost a trip to L2.
    #[inline(always)]
    pub fn conclude<T, O: Operator<T, State = S>>(
        self,
        scope: impl Scope,
        op: &O,
        is_last: bool,
        own: Option<(u32, S)>,
    ) -> Option<S> {
        let is_last = scope.broadcast(u32::from(is_last), 0) != 0;
        let mut total = None;
        if hw::any(ALL_LANES, is_last) {
            let state = self.collect(scope, op, op.accumulator(), is_last, own);
            let finishes = is_last && scope.rank() == 0;
            // SAFETY: `new` has checked the room.
            unsafe { hw::atomic_swap(self.counter, 0, 0, finishes) };
            total = finishes.then_some(state);
        }
        total
    }

    #[inline(always)]
    fn marked(self, word: u32) -> u64 {
        u64::from(self.mark) << 32 | u64::from(word)
    }

    #[inline(always)]
    fn cell(self, part: u32, word: usize) -> *mut u64 {
        self.counter
            .wrapping_add(1 + S::WORDS * part as usize + word)
    }

    #[inline(always)]
    fn collect<T, O: Operator<T, State = S>, A: Operator<S, Output = S>>(
        self,
        scope: impl Scope,
        op: &O,
        accumulator: A,
        is_last: bool,
        own: Option<(u32, S)>,
    ) -> S {
        let (parts, rank) = (if is_last { self.parts } else { 0 }, scope.rank());
        // Shares interleave, so that accesses coalesce, only if the operator is commutative.
        let (mut first, gap, end) = if const { O::COMMUTATIVE } {
            (rank, scope.size(), parts)
        } else {
            let run = parts.div_ceil(scope.size().max(1));
            (rank * run, 1, parts.min((rank + 1) * run))
        };
        let mut total = accumulator.lift(op.identity());
        loop {
            let part = inlined!(|seat: usize| first + seat as u32 * gap);
            let exists = inlined!(|seat| seat < Self::BATCH && part(seat) < end);
            let states = self.take(part, exists, own);
            unroll!(Self::BATCH, |seat| if exists(seat) {
                total = accumulator.combine(total, accumulator.lift(states[seat]));
            });
            first = part(Self::BATCH);
            if !hw::any(ALL_LANES, first < end) {
                break;
            }
        }
        // A narrow total goes on in its own precision, which bounds the error of a sum for any grid.
        if const { A::State::WORDS <= 4 && A::SYMMETRIC } {
            accumulator.finish(accumulator.reduce_across(scope, total))
        } else {
            op.reduce_across(scope, accumulator.finish(total))
        }
    }

    /// Waits for a batch of states. Each cell is swapped for zero, so nothing can be taken twice, and
    /// the workspace is left as it was found. Every thread of the warp must call it.
    #[inline(always)]
    fn take(
        self,
        part: impl Fn(usize) -> u32,
        exists: impl Fn(usize) -> bool,
        own: Option<(u32, S)>,
    ) -> [S; BATCH_CELLS] {
        let mut states: [S; BATCH_CELLS] = [zeroed(); _];
        // A bit for each cell that has been taken.
        let taken = [const { Cell::new(0_u32) }; MOST_WORDS.div_ceil(32)];
        loop {
            let (is_complete, is_foreign) = (Cell::new(true), Cell::new(false));
            unroll!(Self::BATCH, |seat| states[seat] =
                from_words(inlined!(|word| {
                    let number = seat * S::WORDS + word;
                    let (bits, bit) = (&taken[number / 32 % taken.len()], 1_u32 << (number % 32));
                    let (held, is_awaited) = (
                        self.marked(states[seat].word(word)),
                        exists(seat) & (bits.get() & bit == 0),
                    );
                    // SAFETY: `new` has checked the room for each part that exists.
                    let cell = unsafe {
                        hw::atomic_swap(self.cell(part(seat), word), 0, held, is_awaited)
                    };
                    let cell = match own {
                        // That seat must be empty. Otherwise it becomes a cell with no mark.
                        Some((own, state)) if is_awaited && part(seat) == own => {
                            if cell == 0 {
                                self.marked(state.word(word))
                            } else {
                                1
                            }
                        }
                        _ => cell,
                    };
                    let has_come = (cell >> 32) as u32 == self.mark;
                    bits.set(bits.get() | if has_come { bit } else { 0 });
                    is_complete.set(is_complete.get() & has_come);
                    is_foreign.set(is_foreign.get() | (!has_come & (cell != 0)));
                    cell as u32
                })));
            hw::trap_if(is_foreign.get(), IN_USE);
            if !hw::any(ALL_LANES, !is_complete.get()) {
                return states;
            }
        }
    }
}
