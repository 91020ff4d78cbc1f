//! Scans of three values a thread. Each gives a thread its prefixes, and then the total.

use cuda_reduce::{Group, ItemScan, MaskedLanes, Sum, thread};

use crate::{Interval, join_adjacent};

#[inline(always)]
fn parts<T>(
    ItemScan {
        prefixes: [a, b, c],
        total,
    }: ItemScan<T, 3>,
) -> [T; 4] {
    [a, b, c, total]
}

macro_rules! both_sums {
    ($group:ident, $items:expr) => {
        [
            parts($group.inclusive_scan_items($items, Sum)),
            parts($group.exclusive_scan_items($items, Sum)),
        ]
    };
}

scoped_kernels! {
    item_sums<T in [u32, f32]>: [T; 3] => [[T; 4]; 2] = |group, items| both_sums!(group, items);

    /// With no identity.
    item_ranges: [Interval; 3] => [Interval; 4] = |group, items| parts(group.inclusive_scan_items(items, join_adjacent));
}

map_kernels! {
    warp_item_sums_in_masks: [f32; 3] => [[f32; 4]; 2] = inlined!(|items| {
        let group = MaskedLanes::new(0xffff << (thread::lane() & 16));
        both_sums!(group, items)
    });
}
