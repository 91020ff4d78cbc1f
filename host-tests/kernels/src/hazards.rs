//! Kernels that tempt a compiler to copy a collective into the arms of a branch: four for each
//! public collective. Values are below 1000, so every float here is exact.

use bytemuck::{Pod, Zeroable};
use cuda_reduce::*;

use crate::scope::{PlainBlock, PlainWarp, scratch};

/// Long enough for a whole block to read.
const ROW_LENGTH: usize = 3003;

/// The memory of one call to a row or grid collective. The others ignore it.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
#[allow(missing_docs)]
pub struct Sheet {
    pub row: [u32; ROW_LENGTH],
    pub results: [u32; ROW_LENGTH],
    pub workspace: [u32; 16],
}

/// Each collective is a function from a thread's `u32` to its result.
///
/// A debug build does not restructure code, and is slow to assemble, so it has only `_in_match`.
macro_rules! hazard_kernels {
    ($($name:ident = |$x:pat_param, $sheet:pat_param| $call:expr;)*) => {pastey::paste! {$(
        /// # Safety
        /// The sheet is this call's alone, and its workspace is zeroed.
        #[cfg_attr(not(debug_assertions), inline(always))]
        #[allow(unsafe_op_in_unsafe_fn)]
        unsafe fn [<call_ $name>]($x: u32, $sheet: *mut Sheet) -> u32 {
            $call
        }

        kernels! {
            #[cfg(not(all(target_arch = "nvptx64", debug_assertions)))]
            fn [<$name _guarded>](input: *const u32, output: *mut u32, sheet: *mut Sheet, len: usize) {
                let index = thread::global_rank() as usize;
                let value = if index < len { *input.add(index) } else { 0 };
                let result = [<call_ $name>](value, sheet);
                if index < len {
                    *output.add(index) = result;
                }
            }

            #[cfg(not(all(target_arch = "nvptx64", debug_assertions)))]
            fn [<$name _in_loop>](input: *const u32, output: *mut u32, sheets: *mut Sheet, log: *mut u32, rounds: u32) {
                let index = thread::global_rank() as usize;
                let mut value = *input.add(index);
                for round in 0..rounds {
                    let result = [<call_ $name>](value, sheets.add(round as usize));
                    if thread::rank() == 0 {
                        *log.add((thread::block_idx()[0] * rounds + round) as usize) = result;
                    }
                    value = result.wrapping_add(value) % 1000;
                }
                *output.add(index) = value;
            }

            /// Threads reach the call by three ways, and one arm has a copy of its own, as if the
            /// compiler had made it.
            fn [<$name _in_match>](input: *const u32, output: *mut u32, sheet: *mut Sheet) {
                let index = thread::global_rank() as usize;
                let value = *input.add(index);
                *output.add(index) = match value % 3 {
                    0 => ![<call_ $name>](value, sheet),
                    arm => {
                        let result = [<call_ $name>](if arm == 1 { value / 2 } else { 7 }, sheet);
                        if arm == 1 { result } else { result.wrapping_add(value) }
                    }
                };
            }

            /// Guarded too, so that a warp may enter the function from two places.
            #[cfg(not(all(target_arch = "nvptx64", debug_assertions)))]
            fn [<$name _not_inlined>](input: *const u32, output: *mut u32, sheet: *mut Sheet, len: usize) {
                #[inline(never)]
                unsafe fn outlined(value: u32, sheet: *mut Sheet) -> u32 {
                    [<call_ $name>](value, sheet)
                }
                let index = thread::global_rank() as usize;
                if index < len {
                    *output.add(index) = outlined(*input.add(index), sheet);
                } else {
                    outlined(0, sheet);
                }
            }
        }
    )*}};
}

/// Declares the hazards of both `block_NAME` and `warp_NAME`.
macro_rules! scoped_hazard_kernels {
    ($($name:ident = |$group:ident, $x:ident| $call:expr;)*) => {pastey::paste! {
        hazard_kernels! {$(
            [<block_ $name>] = |$x, _| { let $group = PlainBlock; $call };
            [<warp_ $name>] = |$x, _| { let $group = PlainWarp; $call };
        )*}
    }};
}

#[inline(always)]
fn both_parts(scan: Scan<u32>) -> u32 {
    scan.prefix + 3 * scan.total
}

#[inline(never)]
fn outlined_sum(a: u32, b: u32) -> u32 {
    a + b
}

scoped_hazard_kernels! {
    reduce = |group, x| group.reduce(x, |a: u32, b: u32| a ^ b);
    called_operator = |group, x| group.reduce(x, Commutative(WithIdentity(0, outlined_sum)));
    sum = |group, x| group.sum(x as f32) as u32;
    min = |group, x| group.min(x);
    max = |group, x| group.max(x as f32) as u32;
    some = |group, x| group.reduce_some((x % 2 == 1).then_some(x), Max).unwrap_or(0);
    argmax = |group, x| group.reduce((x as f32, x + 1), ArgMax).1;
    elements = |group, x| {
        let [once, twice] = group.sum([x as f32, 2.0 * x as f32]);
        (once + twice) as u32
    };
    items = |group, x| group.reduce_items([x, x], Sum);
    to_first = |group, x| group.reduce_to_first(x, Sum).unwrap_or(7);
    broadcast = |group, x| group.broadcast(x, 30);
    count = |group, x| group.count(x % 2 == 1);
    all = |group, x| group.all(x > 0).into();
    any = |group, x| group.any(x == 0).into();
    inclusive_scan = |group, x| both_parts(group.inclusive_scan(x, Sum));
    exclusive_scan = |group, x| both_parts(group.exclusive_scan(x, Sum));
    prefix_count = |group, x| both_parts(group.prefix_count(x % 2 == 1));
    array = |group, x| {
        let (array, seat) = (SharedArray::<u32>::dynamic(), group.seat());
        let rank = thread::rank() as usize;
        array.write(rank, x);
        group.reduce_array(array.as_ptr().add(rank - seat.rank), seat.group_size, Sum)
    };
}

hazard_kernels! {
    block_integer_sums = |x, _| block_reduce_sum(x) + (block_reduce_sum(u64::from(x) << 27) >> 27) as u32;
    block_handle = |x, _| Block::<512>::new().max(x as f32) as u32;
    block_scratch_handle = |x, _| Block::<512>::new().with_scratch(scratch()).sum(x);
    warps_of_128 = |x, _| {
        let group = Block::<512>::new().split::<128>();
        group.sum(x as f32) as u32 + group.max(x)
    };
    block_barrier = |x, _| {
        let (array, rank) = (SharedArray::<u32>::dynamic(), thread::rank() as usize);
        array.write(rank, x);
        thread::sync_block();
        let opposite = array.read(511 - rank);
        thread::sync_block();
        opposite
    };
    warp_votes = |x, _| warp_ballot(x % 2 == 1);
    warp_lanes = |x, _| Lanes::<8>::new().sum(x);
    warp_masked = |x, _| MaskedLanes::new(0x5555_5555 << (thread::lane() % 2)).sum(x);
}

// Their results go to the sheet, and each thread keeps its value.
hazard_kernels! {
    grid = |x, sheet| {
        if let Some(sum) = grid_reduce(x, Sum, workspace(sheet)) {
            (*sheet).results[0] = sum;
        }
        x
    };
    grid_array = |x, sheet| {
        if let Some(sum) = grid_reduce_array(row(sheet), Sum, workspace(sheet)) {
            (*sheet).results[0] = sum;
        }
        x
    };
    rows = |x, sheet| {
        reduce_rows(row(sheet), one_row(), Sum, workspace(sheet), |_, sum| (*sheet).results[0] = sum);
        x
    };
    mapped_rows = |x, sheet| {
        let results = (&raw mut (*sheet).results).cast();
        map_rows(row(sheet), one_row(), Sum, results, |value, sum, _| value + sum);
        x
    };
}

#[inline(always)]
fn one_row() -> RowMajor {
    RowMajor::new(1, ROW_LENGTH as u64)
}

/// # Safety
/// The sheet is valid for as long as the row is used.
#[inline(always)]
unsafe fn row<'a>(sheet: *mut Sheet) -> &'a [u32] {
    // SAFETY: nothing writes the row.
    unsafe { &(*sheet).row }
}

/// # Safety
/// The sheet is valid for as long as the workspace is used.
#[inline(always)]
unsafe fn workspace(sheet: *mut Sheet) -> Workspace {
    let offset = core::mem::offset_of!(Sheet, workspace);
    // SAFETY: the field is the sheet's last, and only the call uses it.
    unsafe { Workspace::new(sheet.cast::<u8>().add(offset), size_of::<Sheet>() - offset) }
}
