//! Warp and block reductions of one value from each thread.

use cuda_reduce_kernels::collectives as k;

use crate::case::Table;
use crate::expect::expect_all;

pub fn add(table: &mut Table) {
    add_each!(table, k::block_sum<T in [u32, u64]>, |run, kernel| {
        for size in run.block_sizes() {
            let input = run.random(size, |rng| rng.u64(..) as T);
            let sum = input.iter().copied().fold(0, T::wrapping_add);
            expect_all(&run.map(kernel, size, &input), sum);
        }
    });
    table.add(k::block_max_f32, |run, kernel| {
        for size in run.block_sizes() {
            // All negative, so that a stray zero would win.
            let input = run.random(size, |rng| -1.0 - rng.f32());
            let max = input.iter().copied().fold(f32::NEG_INFINITY, f32::max);
            expect_all(&run.map(kernel, size, &input), max);
        }
    });
}
