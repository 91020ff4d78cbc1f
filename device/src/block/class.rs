//! Blocks by size class, and the choice of algorithm within a class.
//!
//! Rounding the size up to a power of two lets a block whose size is chosen at launch run
//! straight-line code, after two or three branches that every thread takes alike.

use super::partials::{self, Buffers};
use super::rake::Rake;
use crate::hw::{self, ALL_LANES, WARP_SIZE};
use crate::op::{Each, Operator, Team};
use crate::unroll::inlined;
use crate::value::{Many, Value};
use crate::warp::LaneSet;

/// Evaluates `$one_warp`, or `$several` with `$capacity` as the size class, a constant.
/// `$threads` is the block's size if that is a constant, and 0 otherwise.
macro_rules! by_size_class {
    ($threads:expr, $size:expr, $one_warp:expr, |$capacity:ident| $several:expr) => {{
        macro_rules! class {
            ($class:literal) => {
                if const { $threads == 0 || ($threads as u32).next_power_of_two() == $class } {
                    const $capacity: u32 = $class;
                    $crate::unroll::inlined!(|| $several)()
                } else {
                    unreachable!()
                }
            };
        }
        let size: u32 = $size;
        if size > 128 {
            if size <= 256 {
                class!(256)
            } else if size <= 512 {
                class!(512)
            } else {
                class!(1024)
            }
        } else if size > 64 {
            class!(128)
        } else if size > 32 {
            class!(64)
        } else if const { $threads <= 32 } {
            $one_warp
        } else {
            unreachable!()
        }
    }};
}

pub(super) use by_size_class;

/// A block of more than `CAPACITY / 2` and at most `CAPACITY` threads, which is at least 64.
pub struct Class<'a, B, const CAPACITY: u32> {
    pub size: u32,
    pub buffers: &'a B,
}

impl<B, const CAPACITY: u32> Clone for Class<'_, B, CAPACITY> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B, const CAPACITY: u32> Copy for Class<'_, B, CAPACITY> {}

impl<B: Buffers, const CAPACITY: u32> Class<'_, B, CAPACITY> {
    /// Without the extra barrier, one `redux` in every warp has the most throughput too.
    const fn suits_redux_first<T, O: Operator<T>>() -> bool {
        let pays =
            CAPACITY <= O::TUNING.redux_first_up_to || (B::ALTERNATE && O::State::WORDS == 1);
        O::TUNING.redux && O::State::WORDS <= partials::MAX_WORDS && pays
    }
}

impl<B: Buffers, const CAPACITY: u32> Team for Class<'_, B, CAPACITY> {
    const CAPACITY: u32 = CAPACITY;

    #[inline(always)]
    fn size(self) -> u32 {
        self.size
    }

    #[inline(always)]
    fn balanced(self) -> Option<Self> {
        (self.size == CAPACITY).then_some(Self {
            size: CAPACITY,
            ..self
        })
    }

    #[inline(always)]
    fn starts_with_redux<T, O: Operator<T>>(self) -> bool {
        (const { Self::suits_redux_first::<T, O>() }) && hw::has_redux()
    }

    #[inline(always)]
    fn fold_redux_first<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        let partial = op.redux(ALL_LANES, state);
        partials::combine::<T, O, CAPACITY>(
            op,
            self.size,
            self.buffers,
            partial,
            inlined!(|partial, _| partial),
        )
    }

    #[inline(always)]
    fn fold<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        if const { Self::suits_redux_first::<T, O>() } && hw::has_redux() {
            self.fold_redux_first(op, state)
        } else {
            Rake::<T, O, CAPACITY>::new(op, self.size).fold(state)
        }
    }

    #[inline(always)]
    fn fold_scattered<T: Copy, O: Operator<T, Output: Copy>, const N: usize>(
        self,
        op: &O,
        states: Many<O::State, N>,
    ) -> Option<Many<O::State, N>> {
        Some(if self.size.is_multiple_of(N.next_power_of_two() as u32) {
            Rake::<T, O, CAPACITY>::new(op, self.size).fold_scattered(states)
        } else {
            Compact::<[T; N], _>::new(&Each(*op), self.size).fold(states)
        })
    }
}

type Compact<'a, T, O> = Rake<'a, T, O, 1024, 0, 1>;

/// Combines one state from each thread of a block of any size, in one short piece of code. For
/// callers whose time goes elsewhere.
#[inline(always)]
pub fn combine_compactly<T, O: Operator<T>>(op: &O, size: u32, state: O::State) -> O::State {
    if size > WARP_SIZE {
        Compact::new(op, size).fold(state)
    } else {
        op.combine_across(LaneSet::split(WARP_SIZE, size), state)
    }
}
