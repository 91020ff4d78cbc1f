//! Scans over a run of neighbouring lanes, in Sklansky's order.
//!
//! At each level, every lane of a run adds the last prefix of the run before. Rounding is monotonic,
//! so float prefixes of non-negative values never fall, and a zero never moves them. In the usual
//! Kogge-Stone order each prefix is grouped in its own way, and both can happen.

use super::LaneSet;
use crate::hw::{self, IntegerOp};
use crate::op::{Operator, integer_op, offset_earlier};
use crate::unroll::{inlined, unroll};
use crate::value::{Words, array_of, from_words, map_words, select};

impl LaneSet {
    /// For a scan in which lanes with no value still execute the shuffles, but combine nothing.
    #[inline(always)]
    pub fn idle_if(self, is_idle: bool) -> Self {
        Self {
            position: if is_idle { 0 } else { self.position },
            ..self
        }
    }

    /// `absorb` is shown each level's offset, and whether this lane has one, for the prefixes of
    /// any values that the lane holds before its last.
    ///
    /// An eager set joins four runs at a time, and its width is a power of four.
    #[inline(always)]
    pub fn inclusive_prefix<T, O: Operator<T>>(
        self,
        op: &O,
        mut state: O::State,
        mut absorb: impl FnMut(O::State, bool),
    ) -> O::State {
        let (runs, mut length) = (if self.eager { 4 } else { 2 }, 1);
        while length < self.width {
            let own_run = (self.position / length) % runs;
            let lasts: [O::State; 3] = array_of(inlined!(|run: usize| {
                let (run, joined) = (run as u32, runs * length);
                let fetch = inlined!(|word| hw::shuffle_from(
                    self.mask,
                    word,
                    (run + 1) * length - 1,
                    joined,
                    run < own_run
                ));
                if run + 1 < runs {
                    map_words(state, fetch)
                } else {
                    state
                }
            }));
            // With the identity for the runs that do not count, there is no branch around `absorb`.
            let pads = self.eager && O::HAS_IDENTITY;
            let last_of = inlined!(|run: u32| if pads {
                select(run < own_run, lasts[run as usize], op.identity())
            } else {
                lasts[run as usize]
            });
            let mut offset = last_of(0);
            unroll!(2, |previous| if pads || previous as u32 + 1 < own_run {
                offset = op.combine(offset, last_of(previous as u32 + 1));
            });
            let applies = pads || own_run > 0;
            absorb(offset, applies);
            if applies {
                state = op.combine(offset, state);
            }
            length *= runs;
        }
        state
    }

    /// The same of the last of a lane's own `prefixes`. The others get the same offsets, in place.
    #[inline(always)]
    pub fn inclusive_prefixes<T, O: Operator<T>, const N: usize>(
        self,
        op: &O,
        prefixes: &mut [O::State; N],
    ) -> O::State {
        let last = prefixes[N - 1];
        let absorb = inlined!(|offset, applies| if applies {
            offset_earlier(op, offset, prefixes);
        });
        self.inclusive_prefix(op, last, absorb)
    }

    /// The inclusive prefix of the lane before, or `first` in the first lane.
    #[inline(always)]
    pub fn exclusive_prefix<T, O: Operator<T>>(
        self,
        own: O::State,
        inclusive: O::State,
        first: O::State,
    ) -> O::State {
        if const { matches!(integer_op::<T, O>(), Some(IntegerOp::Add)) && O::State::WORDS == 1 } {
            return from_words(inlined!(|_| inclusive.word(0).wrapping_sub(own.word(0))));
        }
        let behind = map_words(
            inclusive,
            inlined!(|word| hw::shuffle_up(self.mask, word, 1, self.width)),
        );
        select(self.position > 0, behind, first)
    }
}
