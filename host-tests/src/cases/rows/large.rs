//! Very many rows, and very long ones.

use cuda_reduce_kernels::reductions::*;
use cuda_reduce_kernels::rows as k;

use super::row_major;
use crate::case::Table;
use crate::cases::sequences::Order::RowMajor;
use crate::cases::sequences::huge;
use crate::cases::sequences::{Layout, Subject, bare_job};
use crate::expect::{expect_all, expect_eq};
use crate::run::Run;

pub fn add(table: &mut Table) {
    table.add_named("ones_in_extreme_shapes", k::float_sum, |run, _| {
        sum_ones(run, 1 << 14, 4);
        sum_ones(run, 2, 1 << 18);
    });
    table
        .add_named("ones_in_more_extreme_shapes", k::float_sum, |run, _| {
            sum_ones(run, 1 << 20, 4);
            sum_ones(run, 2, 1 << 24);
            // More rows than the largest suggested launch has threads.
            sum_ones(run, (1 << 23) + 1, 3);
        })
        .huge();
    table
        .add_named("rows_past_4_gib", k::byte_sum, |run, kernel| {
            let input = huge::bytes(run);
            for columns in [huge::LEN as u64 - 3, (1 << 31) + 7, 4097] {
                let layout = Layout::dense(RowMajor, huge::LEN as u64 / columns, columns);
                let plan = row_major::<ByteSum>(kernel).suggested(&layout);
                let sums = plan.reduce(run, kernel, bare_job(&input, huge::LEN, &layout));
                let sum = |row| huge::sum(row * columns..(row + 1) * columns);
                expect_eq(&sums, &Vec::from_iter((0..layout.rows).map(sum)));
            }
        })
        .huge();
    table
        .add_named("mapped_rows_past_4_gib", k::map_bytes, |run, kernel| {
            let (input, columns) = (huge::bytes(run), 4096);
            let layout = Layout::dense(RowMajor, huge::LEN as u64 / columns, columns);
            let plan = Subject::<ByteSum, _>::map(kernel, RowMajor).suggested(&layout);
            let job = Job {
                output: input.address(),
                ..bare_job(&input, huge::LEN, &layout)
            };
            run.launch(kernel, plan.shape, (job,));
            for row in [0, 1, layout.rows / 2, layout.rows - 3, layout.rows - 1] {
                let (start, end) = (row * columns, (row + 1) * columns);
                let stamps = layout
                    .positions(row)
                    .map(|at| stamp(huge::byte_at(at.index), huge::sum(start..end), at));
                expect_eq(
                    &input.read(start as usize..end as usize),
                    &Vec::from_iter(stamps),
                );
            }
        })
        .huge();
}

fn sum_ones(run: &Run, rows: u64, columns: u64) {
    let layout = Layout::dense(RowMajor, rows, columns);
    let input = run.repeated(&[1.0], layout.extent());
    let plan = row_major::<FloatSum>(k::float_sum).suggested(&layout);
    let sums = plan.reduce(
        run,
        k::float_sum,
        bare_job(&input, layout.extent(), &layout),
    );
    expect_all(&sums, columns as f32);
}
