//! Rows that cannot be reduced.

use std::fmt::Debug;

use bytemuck::Pod;
use cuda_reduce::Sum;
use cuda_reduce_kernels::reductions::*;
use cuda_reduce_kernels::rows as k;

use super::row_major;
use crate::case::Table;
use crate::cases::plan::Plan;
use crate::cases::sequences::Order::{ColumnMajor, RowMajor};
use crate::cases::sequences::{JobKernel, Layout, Problem, bare_job};
use crate::device::Ending;
use crate::expect::expect_eq;
use crate::reference::fold;

/// The length of the input that the bad layouts are given.
const LEN: usize = 23;

pub fn add(table: &mut Table) {
    // Each needs 24 values.
    let by_rows = || Layout::strided(RowMajor, 3, 4, 10);
    outside(table, "rows_past_the_end", k::places, by_rows());
    outside(table, "mapped_rows_past_the_end", k::map_places, by_rows());
    let by_columns = Layout::strided(ColumnMajor, 4, 3, 10);
    outside(
        table,
        "columns_past_the_end",
        k::column_major_places,
        by_columns,
    );

    let wrapping_product = Layout::strided(RowMajor, 3, 4, 1 << 63);
    outside(table, "stride_overflows", k::places, wrapping_product);
    let wrapping_sum = Layout::strided(RowMajor, 2, 4, u64::MAX - 1);
    outside(table, "extent_overflows", k::places, wrapping_sum);

    for (name, offsets) in [
        ("last_offset_past_the_end", vec![0, 5, 24]),
        ("only_offset_past_the_end", vec![24]),
        ("inner_offset_past_the_end", vec![0, 24, 23]),
        ("offsets_decrease", vec![9, 8]),
    ] {
        outside(table, name, k::ragged_places, Layout::ragged(offsets));
    }

    table.add_named("overlapping_output_traps", k::map_places, |run, kernel| {
        let problem = Problem::<Places>::new(
            run,
            Layout::strided(RowMajor, 3, 4, 3),
            vec![0; LEN],
            [0; 3],
        );
        Plan::without_workspace(64).expect_trap(run, kernel, problem.job());
    });
    table.add_named(
        "second_call_is_right_or_traps",
        k::two_calls_on_one_workspace,
        |run, kernel| {
            let (layout, values) = (
                Layout::dense(RowMajor, 4, 32_768),
                run.random(4 << 15, |rng| rng.u32(..1 << 16)),
            );
            let plan = Plan::suggested::<u32, Sum>(layout.suggestions::<u32>(false)[0]);
            let (input, output, workspace) = (
                run.upload(&values),
                run.poisoned(4),
                run.zeroed(plan.workspace_bytes),
            );
            let job = plan.equip(
                bare_job(&input, values.len(), &layout),
                &output,
                &run.zeroed(0),
                &workspace,
            );
            if let Ending::Returned = run.launch_or_trap(kernel, plan.shape, (job,)) {
                let of_row = |row: &[u32]| [row.iter().sum(), fold(row, u32::max)];
                expect_eq(
                    &output.download(),
                    &Vec::from_iter(values.chunks(32_768).map(of_row)),
                );
            }
        },
    );
    table.add_named("unequal_zip_traps", k::dot, |run, kernel| {
        let problem = row_major::<Dot>(kernel).random_problem(run, 3, 40);
        let job = Job {
            weights_len: problem.values.len() - 1,
            ..problem.job()
        };
        Plan::without_workspace(64).expect_trap(run, kernel, job);
    });
    table.add_named("short_index_traps", k::generated, |run, kernel| {
        let problem = Problem::<Generated>::random(run, Layout::dense(RowMajor, 1, 1));
        let job = Job {
            terms: 1 << 32,
            columns: 1 << 32,
            ..problem.job()
        };
        Plan::without_workspace(64).expect_trap(run, kernel, job);
    });
    table.add_named(
        "small_invariant_workspace_traps",
        k::invariant_sum,
        |run, kernel| {
            let subject = row_major::<FloatSum>(kernel).invariant();
            let problem = subject.random_problem(run, 2, 300_000);
            let mut plan = subject.suggested(&problem.layout);
            plan.workspace_bytes -= 1;
            plan.expect_trap(run, kernel, problem.job());
        },
    );
}

/// Adds a case in which the layout does not lie within the input.
fn outside<U: Pod + Debug>(
    table: &mut Table,
    name: &str,
    kernel: JobKernel<Places, U>,
    layout: Layout,
) {
    table.add_named(&format!("{name}_traps"), kernel, move |run, kernel| {
        let problem = Problem::<Places>::new(run, layout.clone(), vec![0; LEN], [0; 3]);
        Plan::without_workspace(64).expect_trap(run, kernel, problem.job());
    });
}
