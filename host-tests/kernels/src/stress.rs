//! Kernels that make random sequences of calls while warps are held up, and check themselves.

use cuda_reduce::{
    ArgMax, Block, Group, SharedArray, Sum, block_reduce_array, thread, warp_reduce_max,
};

use crate::join_adjacent;
use crate::scope::{PlainBlock, scratch};

/// The calls that any block handle can make. The first `HANDLE_REDUCTIONS` are reductions.
const HANDLE_CALLS: u32 = 14;
const HANDLE_REDUCTIONS: u32 = 10;
/// An array's reduction and a warp's call follow them.
const PLAIN_CALLS: u32 = HANDLE_CALLS + 2;

/// One call's random choices, the same in every thread of a block.
#[derive(Clone, Copy)]
struct Step {
    /// Changes every value, so that no result equals an earlier one.
    salt: u32,
    choice: u32,
}

/// The finaliser of MurmurHash3.
#[inline(always)]
fn mix(bits: u32) -> u32 {
    let bits = (bits ^ (bits >> 16)).wrapping_mul(0x85eb_ca6b);
    let bits = (bits ^ (bits >> 13)).wrapping_mul(0xc2b2_ae35);
    bits ^ (bits >> 16)
}

/// Holds up one warp in 32, and half the time only some of its lanes. The simulator's own random
/// order does as much.
#[inline(always)]
fn dawdle(salt: u32) {
    let dice = mix(salt ^ (thread::rank() / 32));
    let whole_warp = dice & 32 == 0;
    if dice.is_multiple_of(32) && (whole_warp || (dice >> thread::lane()) & 1 == 1) {
        #[cfg(target_arch = "nvptx64")]
        spin(dice >> 22);
    }
}

/// Not `nanosleep`, which rustc's PTX for sm_70 is too old to have.
#[cfg(target_arch = "nvptx64")]
#[inline(always)]
fn spin(cycles: u32) {
    let clock = || {
        let now: u32;
        // SAFETY: it only reads a counter.
        unsafe { core::arch::asm!("mov.u32 {}, %clock;", out(reg32) now, options(nostack)) };
        now
    };
    let start = clock();
    while clock().wrapping_sub(start) < cycles {}
}

/// Makes call number `$call` on values whose result has a closed form, and says if it was right.
macro_rules! call_is_right {
    ($block:expr, $call:expr, $salt:expr) => {{
        let (salt, rank, size): (u32, _, _) = ($salt, $block.rank(), $block.size());
        // Small enough for sums to be exact in f32.
        let small = salt >> 20;
        let (value, sum) = (small + rank, small * size + size * (size - 1) / 2);
        let winner = ((salt & 0xffff) * size) >> 16;
        let score = -((small + rank.abs_diff(winner)) as f32);
        let spread = |value: u32| u64::from(value).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let triple = |value: u32| [value as f32, -(value as f32), 2.0 * value as f32];
        match $call {
            0 => $block.sum(value) == sum,
            1 => $block.sum(value as f32) == sum as f32,
            2 => $block.sum(f64::from(value)) == f64::from(sum),
            3 => $block.sum(spread(value)) == spread(sum),
            4 => $block.max(score) == -(small as f32),
            5 => $block.reduce((score, rank), ArgMax) == (-(small as f32), winner),
            6 => matches!(($block.sum(triple(value)), triple(sum)), ([a, b, c], [x, y, z]) if (a, b, c) == (x, y, z)),
            7 => <(_, _)>::from($block.reduce([value, value + 1], join_adjacent)) == (small, small + size),
            8 => $block.reduce_to_first(value as f32, Sum) == (rank == 0).then_some(sum as f32),
            9 => match $block.reduce_to_first((score, rank), ArgMax) {
                Some((peak, at)) => rank == 0 && peak == -(small as f32) && at == winner,
                None => rank != 0,
            },
            10 => $block.broadcast(spread(value), winner) == spread(small + winner),
            11 => $block.count(rank < winner) == winner,
            12 => {
                let scan = $block.exclusive_scan(small, Sum);
                (scan.prefix, scan.total) == (small * rank, small * size)
            }
            _ => {
                let scan = $block.prefix_count(rank < winner);
                (scan.prefix, scan.total) == (rank.min(winner), winner)
            }
        }
    }};
}

/// Whether a call was a block reduction, and whether it was right.
type Verdict = (bool, bool);

#[inline(always)]
fn handle_step(block: &impl Group, Step { salt, choice }: Step) -> Verdict {
    let call = choice % HANDLE_CALLS;
    (call < HANDLE_REDUCTIONS, call_is_right!(block, call, salt))
}

#[inline(always)]
fn plain_step(Step { salt, choice }: Step) -> Verdict {
    let (call, rank, size) = (choice % PLAIN_CALLS, thread::rank(), thread::block_size());
    let small = salt >> 20;
    match call.checked_sub(HANDLE_CALLS) {
        None => (
            call < HANDLE_REDUCTIONS,
            call_is_right!(PlainBlock, call, salt),
        ),
        Some(0) => {
            let array = SharedArray::<u32>::dynamic();
            array.write(rank as usize, small);
            // SAFETY: each thread has written its element.
            let sum = unsafe { block_reduce_array(array.as_ptr(), size as usize, Sum) };
            (true, sum == small * size)
        }
        Some(_) => (
            false,
            warp_reduce_max(small + rank) == small + (rank | 31).min(size - 1),
        ),
    }
}

/// Writes this thread's counts of block reductions and of wrong results.
///
/// # Safety
/// `counts` has an element for each thread of the grid.
#[inline(always)]
unsafe fn run_steps(
    seed: u32,
    steps: u32,
    counts: *mut [u32; 2],
    make_call: impl Fn(Step) -> Verdict,
) {
    let start = mix(seed ^ thread::block_idx()[0]);
    let (mut reductions, mut wrong) = (0, 0);
    for step in 0..steps {
        let salt = mix(start.wrapping_add(step));
        dawdle(salt);
        let (is_reduction, is_right) = make_call(Step {
            salt,
            choice: mix(salt),
        });
        reductions += u32::from(is_reduction);
        wrong += u32::from(!is_right);
    }
    // SAFETY: the element is this thread's.
    unsafe { *counts.add(thread::global_rank() as usize) = [reductions, wrong] };
}

/// One copy serves every kernel.
#[inline(never)]
fn outlined_plain_step(salt: u32, choice: u32) -> Verdict {
    plain_step(Step { salt, choice })
}

macro_rules! handle_kernels {
    ($($name:ident: $size:literal;)*) => {kernels! {$(
        /// Mixes a handle that has its own scratch, fresh handles and plain calls.
        fn $name(seed: u32, steps: u32, counts: *mut [u32; 2]) {
            let lasting = Block::<$size>::new().with_scratch(scratch());
            run_steps(seed, steps, counts, inlined!(|step: Step| match step.choice >> 30 {
                0 => outlined_plain_step(step.salt, step.choice),
                1 => handle_step(&Block::<$size>::new(), step),
                _ => handle_step(&lasting, step),
            }));
        }
    )*}};
}

handle_kernels! {
    scratch_handles_of_96: 96;
    scratch_handles_of_1000: 1000;
}

kernels! {
    /// Groups of warps, each with values of its own, between plain calls and a finer split.
    fn warps_in_384(seed: u32, steps: u32, counts: *mut [u32; 2]) {
        let block = Block::<384>::new();
        let lasting = block.split::<192>();
        let salted = |step: Step, first_thread| Step { salt: mix(step.salt ^ first_thread), ..step };
        run_steps(seed, steps, counts, inlined!(|step: Step| match step.choice >> 29 {
            0 => outlined_plain_step(step.salt, step.choice),
            1 => {
                let brief = block.split::<64>();
                let verdict = handle_step(&brief, salted(step, brief.first_thread()));
                block.sync();
                verdict
            }
            _ => handle_step(&lasting, salted(step, lasting.first_thread())),
        }));
    }

    fn plain_calls(seed: u32, steps: u32, counts: *mut [u32; 2]) {
        run_steps(seed, steps, counts, |step| outlined_plain_step(step.salt, step.choice));
    }
}
