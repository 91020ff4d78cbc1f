//! The block reduction with the least latency: every warp reduces, and then every warp combines
//! the warps' results. Only one barrier is on the critical path.

use super::scratch::{self, RESULT_BYTES, Run};
use crate::hw::{self, ALL_LANES, Address, Shared, WARP_SIZE};
use crate::op::{Operator, Team, is_cheap};
use crate::thread;
use crate::unroll::{inlined, pairwise};
use crate::value::{Value, select};
use crate::warp::LaneSet;
use core::cell::Cell;

/// The widest state of which 32 fit in a buffer.
pub const MAX_WORDS: usize = RESULT_BYTES / 4 / WARP_SIZE as usize;

/// Two 16-byte loads.
const FEW_WORDS: usize = 8;

/// A source of buffers for the warps' results.
pub trait Buffers {
    /// Whether a buffer comes without a barrier.
    const ALTERNATE: bool;

    /// 32 slots that no thread is still reading. A barrier must follow before the next.
    fn next<S: Value>(&self) -> Run;
}

/// The scratch memory that the plain functions use.
#[derive(Clone, Copy, Debug)]
pub struct CommonScratch;

impl Buffers for CommonScratch {
    const ALTERNATE: bool = false;

    /// The wait overlaps with the warp's own reduction, which is still in flight.
    #[inline(always)]
    fn next<S: Value>(&self) -> Run {
        hw::barrier();
        scratch::result::<S>(0)
    }
}

/// Two buffers that one handle has to itself, and uses in turn.
pub struct OwnScratch {
    pub(super) base: Shared,
    pub(super) offset: Cell<u32>,
}

impl Buffers for OwnScratch {
    const ALTERNATE: bool = true;

    #[inline(always)]
    fn next<S: Value>(&self) -> Run {
        let offset = self.offset.replace(self.offset.get() ^ RESULT_BYTES as u32);
        Run::at::<S>(self.base.plus(offset as usize), 0)
    }
}

/// Combines one `partial` from each warp, in a block of at most `capacity` threads, which is a
/// constant power of two from 64 on.
///
/// The operator is commutative, with an identity and at most [`MAX_WORDS`]. Each thread sees the
/// partial of warp `w` as `view(partial, w)`, which must be the same throughout a warp, and keep the
/// identity as it is.
#[inline(always)]
pub fn combine<T, O: Operator<T>>(
    op: &O,
    size: u32,
    capacity: u32,
    buffers: &impl Buffers,
    partial: O::State,
    view: impl Fn(O::State, u32) -> O::State,
) -> O::State {
    let (rank, warps, most_warps) = (
        thread::rank(),
        size.div_ceil(WARP_SIZE),
        capacity / WARP_SIZE,
    );
    let buffer = buffers.next::<O::State>();
    let slot = inlined!(|warp| Run::at::<O::State>(buffer.first, warp));
    let first_lane = rank.is_multiple_of(WARP_SIZE);

    // A few partials are quicker to fold in each thread than across lanes.
    if most_warps == 2 || (is_cheap::<T, O>() && most_warps as usize * O::State::WORDS <= FEW_WORDS)
    {
        // In the same store, lanes with nothing else to do stand in for the warps that are missing.
        let stands_in = rank.wrapping_sub(warps) < most_warps - warps;
        let (index, state) = if stands_in {
            (rank, op.identity())
        } else {
            (rank / WARP_SIZE, partial)
        };
        // SAFETY: a buffer has a slot for each of 32 warps.
        unsafe { slot(index).store(state, first_lane | stands_in) };
        hw::barrier();
        // SAFETY: as above.
        let partials = unsafe { slot(0).load_some::<O::State>(most_warps as usize, warps > 1) };
        let total = pairwise!(
            FEW_WORDS / O::State::WORDS,
            |warp| view(partials.get(warp), warp as u32),
            inlined!(|left, right, _, _| op.combine(left, right)),
            if |warp| warp < most_warps as usize
        );
        // A lone warp can have too few lanes to stand in for the others.
        return select(warps > 1, total, view(partial, 0));
    }

    // SAFETY: as above.
    unsafe { slot(rank / WARP_SIZE).store(partial, first_lane) };
    hw::barrier();
    // SAFETY: as above.
    let read = inlined!(|warp| view(
        unsafe { slot(warp).load_or(op.identity(), warp < warps) },
        warp
    ));
    let mut state = read(thread::lane());
    // A partly filled warp can have fewer lanes than the block has warps.
    let last_lanes = size % WARP_SIZE;
    let is_short = last_lanes < warps && rank >= size - last_lanes;
    if last_lanes != 0 && hw::any(ALL_LANES, is_short) {
        let mut first = last_lanes;
        while first < warps {
            state = op.combine(state, read(first + thread::lane()));
            first = hw::opaque(first + last_lanes);
        }
    }
    LaneSet::split(WARP_SIZE, size).fold(op, state)
}
