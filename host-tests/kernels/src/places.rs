//! The calls that treat a group's threads differently, made back to back by every kind of group.

use bytemuck::{Pod, Zeroable};
use cuda_reduce::{ArgMax, Block, Group, Lanes, MaskedLanes, Max, Sum, from_fn, thread};

use crate::{Matrix, multiply};

/// The length of the computed input that each group reduces.
pub const TERMS: u32 = 777;

/// What a thread learns of its place, and of its group's matrices. All but the first thread keep
/// zeros where only that gets a result.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[allow(missing_docs)]
pub struct Place {
    pub rank: u32,
    pub size: u32,
    pub of_last_thread: Matrix,
    /// Of the first elements, of their low bytes as `f32` and as `f64`, and of their squares.
    pub sums: [u32; 4],
    /// The largest second element, and the third's with the first rank that has it.
    pub peaks: [u32; 3],
    pub product: Matrix,
    /// The sum of each index below `TERMS` times the last thread's first element.
    pub series: u32,
}

macro_rules! place {
    ($group:expr, $matrix:expr) => {{
        let (group, matrix @ [a, b, c, _]): (_, Matrix) = ($group, $matrix);
        let (rank, size) = (group.rank(), group.size());
        let sum = group.reduce_to_first(a, Sum).unwrap_or(0);
        let product = group.reduce_to_first(matrix, multiply).unwrap_or([0; 4]);
        let of_last_thread = group.broadcast(matrix, size - 1);
        let single = group
            .reduce_to_first(f32::from(a as u8), Sum)
            .unwrap_or(0.0);
        let double = group
            .reduce_to_first(f64::from(a as u8), Sum)
            .unwrap_or(0.0);
        let terms = from_fn(TERMS.into(), move |index| {
            of_last_thread[0].wrapping_mul(index as u32)
        });
        let series = group.reduce_slice(terms, Sum);
        let (peak, at) = group.reduce_to_first((c, rank), ArgMax).unwrap_or((0, 0));
        let squares = group.reduce_to_first(u64::from(a).pow(2), Sum).unwrap_or(0);
        let max = group.reduce_to_first(b, Max).unwrap_or(0);
        Place {
            rank,
            size,
            of_last_thread,
            sums: [sum, single as u32, double as u32, (squares >> 32) as u32],
            peaks: [max, peak, at],
            product,
            series,
        }
    }};
}

scoped_kernels! {
    place: Matrix => Place = |group, matrix| place!(group, matrix);
}

map_kernels! {
    handle_of_100: Matrix => Place = inlined!(|matrix| place!(Block::<100>::new(), matrix));
    handle_of_256: Matrix => Place = inlined!(|matrix| place!(Block::<256>::new(), matrix));
    handle_of_1024: Matrix => Place = inlined!(|matrix| place!(Block::<1024>::new(), matrix));
    warps_of_64_in_256: Matrix => Place = inlined!(|matrix| place!(Block::<256>::new().split::<64>(), matrix));
    warps_of_96_in_960: Matrix => Place = inlined!(|matrix| place!(Block::any_size().split::<96>(), matrix));
    warp_lanes_of_8: Matrix => Place = inlined!(|matrix| place!(Lanes::<8>::new(), matrix));
    warp_masks_of_16: Matrix => Place = inlined!(|matrix| place!(MaskedLanes::new(0xffff << (thread::lane() & 16)), matrix));
}
