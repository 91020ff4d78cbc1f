//! Segmented calls. Each thread has a value, and a head flag or a key.

use cuda_reduce::{Block, Group, Lanes, MaskedLanes, Sum, thread};

use crate::{Both, Interval, join_adjacent};

/// The inclusive and the exclusive prefix, and the segment's sum.
#[inline(always)]
fn sums(group: &impl Group, Both(x, head): Both<f32, u32>) -> [f32; 3] {
    [
        group.segmented_inclusive_scan(x, head != 0, Sum),
        group.segmented_exclusive_scan(x, head != 0, Sum),
        group.segmented_reduce(x, head != 0, Sum),
    ]
}

/// The inclusive prefix and the result of each run of keys, with no identity.
#[inline(always)]
fn ranges(group: &impl Group, Both(range, key): Both<Interval, u32>) -> [Interval; 2] {
    let is_head = group.starts_run(key);
    [
        group.segmented_inclusive_scan(range, is_head, join_adjacent),
        group.segmented_reduce(range, is_head, join_adjacent),
    ]
}

map_kernels! {
    block_segment_sums: Both<f32, u32> => [f32; 3] = inlined!(|x| sums(&Block::any_size(), x));
    warp_segment_sums_in_8: Both<f32, u32> => [f32; 3] = inlined!(|x| sums(&Lanes::<8>::new(), x));
    warp_segment_sums_in_masks: Both<f32, u32> => [f32; 3] =
        inlined!(|x| sums(&MaskedLanes::new(0xffff << (thread::lane() & 16)), x));

    block_runs: Both<Interval, u32> => [Interval; 2] = inlined!(|x| ranges(&Block::any_size(), x));
    warp_runs: Both<Interval, u32> => [Interval; 2] = inlined!(|x| ranges(&Lanes::<32>::new(), x));
    warps_runs_of_96_in_288: Both<Interval, u32> => [Interval; 2] =
        inlined!(|x| ranges(&Block::<288>::new().split::<96>(), x));
}
