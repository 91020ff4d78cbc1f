//! Warp and block scans. Each gives a thread `[prefix, total]`.

use cuda_reduce::{
    Block, Group, Lanes, MaskedLanes, Maximum, OrNone, Scan, Sum, WithIdentity, thread,
};

use crate::{Both, Interval, Matrix, Maybe, Record256, UNIT_MATRIX, join_adjacent, multiply};

#[inline(always)]
fn parts<T>(scan: Scan<T>) -> [T; 2] {
    [scan.prefix, scan.total]
}

macro_rules! both_scans {
    ($group:ident, $value:expr, $op:expr) => {
        [
            parts($group.inclusive_scan($value, $op)),
            parts($group.exclusive_scan($value, $op)),
        ]
    };
}

scoped_kernels! {
    sums<T in [u32, u64, f32, f64]>: T => [[T; 2]; 2] = |group, x| both_scans!(group, x, Sum);
    maxima_f32: f32 => [[f32; 2]; 2] = |group, x| both_scans!(group, x, Maximum);
    matrix_products: Matrix => [[Matrix; 2]; 2] =
        |group, matrix| both_scans!(group, matrix, WithIdentity(UNIT_MATRIX, multiply));

    /// So wide that a large block has one slot for each warp.
    sums_of_9: [u32; 9] => [[[u32; 9]; 2]; 2] = |group, array| both_scans!(group, array, Sum);

    /// With no identity.
    adjacent_ranges: Interval => Both<[Interval; 2], [Maybe<Interval>; 2]> = |group, interval| {
        let inclusive = group.inclusive_scan(interval, join_adjacent);
        let exclusive = group.exclusive_scan(interval, OrNone(join_adjacent));
        Both(parts(inclusive), [exclusive.prefix.into(), exclusive.total.into()])
    };

    /// The widest state that is allowed.
    spilling_merge: Record256 => [Record256; 2] = |group, record| parts(group.inclusive_scan(record, Record256::merge));

    prefix_count_u8: u8 => [u32; 2] = |group, vote| parts(group.prefix_count(vote != 0));
}

macro_rules! float_scans {
    ($($name:ident = $group:expr;)*) => {map_kernels! {$(
        $name: f32 => [[f32; 2]; 2] = inlined!(|x| {
            let group = $group;
            both_scans!(group, x, Sum)
        });
    )*}};
}

float_scans! {
    handle_of_1000 = Block::<1000>::new();
    warps_of_96_in_288 = Block::<288>::new().split::<96>();
    warp_lanes_of_8 = Lanes::<8>::new();
    warp_masks_of_16 = MaskedLanes::new(0xffff << (thread::lane() & 16));
}
