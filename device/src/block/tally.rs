//! Block reductions by integer atomics: every warp reduces, and merges its result into a cell of
//! shared memory. They are the same few instructions for any size, with no second reduction.
//!
//! Cells are merged into only between a call's two barriers, and read only outside them. Nothing
//! initialises them when a block starts, so each function here works from any contents.
//!
//! ptxas would branch around an atomic in one lane. So every lane merges, each into its own cell,
//! of which only the first few count.

use super::scratch::Run;
use crate::hw::{self, ALL_LANES, Address, Redux, Shared, WARP_SIZE};
use crate::thread;
use crate::unroll::inlined;
use crate::value::{Many, array_of, select};

const WORD: u32 = u32::BITS / 8;
/// Sums use the cells before this one, so slow warps can still be reading those when it is reset.
const FIRST_TURN: u32 = 4;
/// No lane merges into this one.
const FLAG: u32 = WARP_SIZE;

#[inline(always)]
fn cell(index: u32) -> Shared {
    crate::__shared_symbol!("tally", ((FLAG + 1) * WORD) as usize).plus((index * WORD) as usize)
}

/// How much the first `N` cells grow, of at most 3, when every thread runs `add`.
#[inline(always)]
fn growth<const N: usize>(add: impl FnOnce()) -> [u32; N] {
    // SAFETY: those cells exist.
    let read = inlined!(
        || unsafe { Run::at::<u32>(cell(0), 0).load_leftovers::<Many<u32, N>>(1) }
            .get::<Many<u32, N>>(0)
            .0
    );
    let before = read();
    hw::barrier();
    add();
    hw::barrier();
    let (after, before) = (read(), hw::kept(&before));
    array_of(inlined!(
        |index: usize| after[index].wrapping_sub(before[index])
    ))
}

#[inline(always)]
fn add_to(index: u32, term: u32) {
    // SAFETY: there is a cell for each lane.
    unsafe { hw::merge(cell(index % WARP_SIZE), term, Redux::Add) }
}

/// The number of threads whose predicate holds. The hardware adds up a warp's ones in one step.
#[inline(always)]
pub fn count(predicate: bool) -> u32 {
    growth::<1>(inlined!(|| add_to(u32::from(!predicate), 1)))[0]
}

/// The wrapping sum of one word from each thread. It needs `redux.sync`, as do those below.
#[inline(always)]
pub fn sum(word: u32) -> u32 {
    let partial = hw::redux(ALL_LANES, word, Redux::Add);
    growth::<1>(inlined!(|| add_to(thread::lane(), partial)))[0]
}

/// The low word goes in halves, whose sums keep their carries. Three lanes add one limb each.
#[inline(always)]
pub fn wide_sum(threads: u32, [low, high]: [u32; 2]) -> [u32; 2] {
    let (limbs, lane) = ([low & 0xffff, low >> 16, high], thread::lane());
    let partials: [u32; 3] = array_of(inlined!(|limb: usize| hw::redux(
        ALL_LANES,
        limbs[limb],
        Redux::Add
    )));
    let add = inlined!(|| {
        let last_lanes = threads % WARP_SIZE;
        if matches!(last_lanes, 1 | 2) {
            // The block's last thread stands in for the lanes that its warp lacks.
            let is_last = thread::rank() == hw::afresh(threads) - 1;
            add_to(1, if is_last && lane == 0 { partials[1] } else { 0 });
            add_to(2, if is_last { partials[2] } else { 0 });
        }
        add_to(
            lane,
            select(
                lane == 0,
                partials[0],
                select(lane == 1, partials[1], partials[2]),
            ),
        );
    });
    let [low, middle, high] = growth(add);
    let sum = (u64::from(low) + (u64::from(middle) << 16)).wrapping_add(u64::from(high) << 32);
    [sum as u32, (sum >> 32) as u32]
}

/// The reduction by any `op` of the warps' results, of which `partial` is the calling warp's.
/// `meanwhile` runs between the barriers.
///
/// The cell must be reset before the first barrier, when slow warps may still be reading the last
/// call's. So two cells take turns, and a flag that changes between the barriers says whose it is.
#[inline(always)]
pub fn merge(
    op: Redux,
    identity: u32,
    partial: impl FnOnce() -> u32,
    meanwhile: impl FnOnce(),
) -> u32 {
    let is_first = thread::rank() == 0;
    // SAFETY: the flag and the cells exist, and flipping swaps each cell with its neighbour.
    unsafe {
        let [turn, ..] = hw::load_leftover::<4>(cell(FLAG));
        let (partial, total) = (partial(), hw::flipped(cell(FIRST_TURN), turn & WORD));
        total.store::<u32, false>(identity, is_first);
        hw::barrier();
        hw::merge(
            hw::flipped(cell(thread::lane() ^ FIRST_TURN), turn & WORD),
            partial,
            op,
        );
        meanwhile();
        cell(FLAG).store::<u32, false>(turn.wrapping_add(WORD), is_first);
        hw::barrier();
        total.load::<u32, false>(true)
    }
}
