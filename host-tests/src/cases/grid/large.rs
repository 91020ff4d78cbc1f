//! Arrays and grids that only a GPU can hold.

use cuda_reduce_kernels::grid as k;
use cuda_reduce_kernels::reductions::*;

use super::check;
use crate::buffer::Buffer;
use crate::case::Table;
use crate::cases::sequences::huge;
use crate::cases::sequences::{Layout, Order, Reducer, Reference, Subject, bare_job};
use crate::device::Shape;
use crate::expect::expect_eq;
use crate::run::Run;

pub fn add(table: &mut Table) {
    table
        .add_named("sum_past_4_gib", k::byte_sum, |run, kernel| {
            let len = huge::LEN - 3;
            let sum = reduce::<ByteSum>(run, kernel, &huge::bytes(run), len);
            expect_eq(&sum, &[huge::sum(0..len as u64)]);
        })
        .huge();
    table
        .add_named("argmin_past_4_gib", k::least_byte, |run, kernel| {
            let (input, index) = (huge::bytes(run), (1 << 32) + 77);
            input.write(index, &[0, 0]);
            expect_eq(
                &reduce::<LeastByte>(run, kernel, &input, huge::LEN),
                &[[0, index as u64]],
            );
        })
        .huge();
    table
        .add_named("argmax_past_2_gib", k::peak_byte, |run, kernel| {
            // The second is the longest that a `u32` can number.
            for len in [(1 << 31) + 1, u32::MAX as usize] {
                let input = run.zeroed(len);
                input.write(len - 1, &[1]);
                expect_eq(
                    &reduce::<PeakByte>(run, kernel, &input, len),
                    &[[1, len as u32 - 1]],
                );
            }
        })
        .huge();
    table
        .add_named("far_more_blocks_than_fit", k::affine_maps, |run, kernel| {
            // More than 2^24 threads, so not all of them read.
            check::<AffineMaps>(run, kernel, Shape::new(17_000, 1024), 1_000_003);
            check::<Places>(run, k::places, Shape::new((130, 131), 1000), 1_000_003);
            let shape = Shape::new(50_000, 33);
            check::<BareMatrices>(
                run,
                k::per_thread_bare_matrices,
                shape,
                shape.threads() as u64,
            );
        })
        .huge();
}

fn reduce<R: Reference>(
    run: &Run,
    kernel: Reducer<R>,
    input: &Buffer<R::Value>,
    len: usize,
) -> Vec<R::Answer> {
    let layout = Layout::dense(Order::RowMajor, 1, len as u64);
    let plan = Subject::<R>::grid(kernel).suggested(&layout);
    plan.reduce(run, kernel, bare_job(input, len, &layout))
}
