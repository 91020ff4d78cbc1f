//! A softmax over more threads than a block has, on sm_90 and newer.

use cuda_reduce::{Cluster, Group, LogSumExp, thread};

/// Writes the softmax of each row of `input`. A cluster takes a row, and a thread a value.
///
/// Launch it with a thread for each value, and clusters along x that have a row's worth of threads:
/// see `examples/launch_in_clusters.rs`.
///
/// # Safety
/// `output` must have room for as many values as `input` has.
pub unsafe fn cluster_softmax(input: &[f32], output: *mut f32) {
    let index = thread::global_rank() as usize;
    let x = input[index];
    let row = Cluster::new().reduce(x, LogSumExp);
    // SAFETY: the index is within `input`, and no other thread has it.
    unsafe { output.add(index).write(row.probability(x)) };
}
