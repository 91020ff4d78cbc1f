//! Each call of a cluster, with each size of slot.

#[path = "../../../../examples/kernels/cluster_softmax.rs"]
mod cluster_softmax;

use core::slice::from_raw_parts;

use cuda_reduce::{Cluster, Group, LogSumExp, OrNone, RawSlice, Sum, thread};

use crate::medley::{Operands, Results, second_round};
use crate::{Interval, Record128, Record256, join_adjacent, softmax_array};

map_kernels! {
    medley: Operands => Results = inlined!(|x| second_round(x, inlined!(|x| medley!(x, Cluster::new()))));

    /// It is the kernel's only call, so blocks exit while their peers are still in it.
    join: Interval => Interval = |x| Cluster::new().reduce(x, join_adjacent);
    join_to_first: Interval => Interval = |x| Cluster::new().reduce_to_first(x, join_adjacent).unwrap_or([0; 2]);
    merge_128: Record128 => Record128 = inlined!(|x| Cluster::new().reduce(x, Record128::merge));
    spilling_merge_256: Record256 => Record256 = inlined!(|x| Cluster::new().reduce(x, Record256::merge));
    log_sum_exp: f32 => [f32; 3] = |x| softmax_array(Cluster::new().reduce(x, LogSumExp));

    /// The inclusive prefix and total, and the exclusive ones.
    float_scans: f32 => [f32; 4] = |x| {
        let (inclusive, exclusive) = (Cluster::new().inclusive_scan(x, Sum), Cluster::new().exclusive_scan(x, Sum));
        [inclusive.prefix, inclusive.total, exclusive.prefix, exclusive.total]
    };
}

kernels! {
    /// Each cluster along x writes `len` neighbouring ranges to its part of `ranges`, joins them, and
    /// at once clears them.
    fn join_slice(ranges: *mut Interval, len: u32, output: *mut Interval) {
        let cluster = Cluster::new();
        let ranges = ranges.add((thread::block_idx()[0] / thread::cluster_size() * len) as usize);
        let fill = |range: fn(u32) -> Interval| {
            let mut index = cluster.size() - 1 - cluster.rank();
            while index < len {
                ranges.add(index as usize).write(range(index));
                index += cluster.size();
            }
        };
        fill(|index| [index, index + 1]);
        let all = cluster.reduce_slice(RawSlice::new(ranges, len as usize), OrNone(join_adjacent));
        fill(|_| [0; 2]);
        *output.add(thread::global_rank() as usize) = all.unwrap_or([0; 2]);
    }

    fn cluster_softmax(input: *const f32, len: u64, output: *mut f32) {
        cluster_softmax::cluster_softmax(from_raw_parts(input, len as usize), output)
    }
}
