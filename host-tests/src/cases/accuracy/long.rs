//! Long sums, in launches that leave each thread a great many values.

use bytemuck::Pod;
use cuda_reduce::{LaunchShape, RowMajor, Rows, Sum};
use cuda_reduce_kernels::reductions::Job;
use cuda_reduce_kernels::{Kernel, grid, rows};

use crate::buffer::Buffer;
use crate::case::Table;
use crate::cases::plan::Plan;
use crate::cases::sequences::{Layout, Order, bare_job};
use crate::device::Shape;
use crate::expect::about;
use crate::reference::Exact;
use crate::run::Run;
use crate::samples::magnitudes;
use crate::sweep::agreed;

type JobKernel<U> = Kernel<(Job<f32, U>,)>;

/// Enough for every part of any launch here.
const WORKSPACE_BYTES: usize = 1 << 20;

pub fn add(table: &mut Table) {
    add_one_row(table, [grid::float_sum, rows::float_sum], Exact::expect_sum);
    add_one_row(
        table,
        [grid::statistics, rows::statistics],
        Exact::expect_moments,
    );
    add_one_row(
        table,
        [grid::normaliser, rows::normaliser],
        |exact, [log, ..]| exact.expect_log_sum_exp(log),
    );
    add_one_row(table, [grid::length, rows::length], Exact::expect_length);
    add_property(
        table,
        rows::column_major_survey,
        Order::ColumnMajor,
        Exact::expect_survey,
    );
    add_property(
        table,
        rows::signed_ragged_survey,
        Order::Ragged,
        Exact::expect_survey,
    );

    let means = |columns| move |run: &Run, kernel| column_means(run, kernel, columns);
    table.add_named("means_of_columns", rows::column_major_survey, means(4000));
    table
        .add_named(
            "means_of_long_columns",
            rows::column_major_survey,
            means(1_000_000),
        )
        .huge();
    let ragged = |length| move |run: &Run, kernel| one_long_row(run, kernel, length);
    table.add_named(
        "one_long_ragged_row",
        rows::signed_ragged_survey,
        ragged(1 << 14),
    );
    table
        .add_named(
            "one_huge_ragged_row",
            rows::signed_ragged_survey,
            ragged(1 << 24),
        )
        .huge();
    table.add_named(
        "negative_offset_traps",
        rows::signed_ragged_survey,
        |run, kernel| {
            let (input, offsets) = (run.zeroed(8), run.upload(&[-1_i32 as u32, 4, 8]));
            Plan::without_workspace(64).expect_trap(
                run,
                kernel,
                ragged_job(&input, 8, &offsets, 2),
            );
        },
    );
}

fn add_one_row<U: Pod>(table: &mut Table, kernels: [JobKernel<U>; 2], check: fn(&Exact, U)) {
    for kernel in kernels {
        add_property(table, kernel, Order::RowMajor, check);
        let name = format!("{}_of_2_to_the_28", kernel.name);
        table
            .add_named(&name, kernel, move |run, kernel| {
                huge_row(run, kernel, check)
            })
            .huge();
    }
}

/// A row of any length and magnitudes, in any launch.
fn add_property<U: Pod>(
    table: &mut Table,
    kernel: JobKernel<U>,
    order: Order,
    check: fn(&Exact, U),
) {
    table.add_named(
        &format!("{}_is_accurate", kernel.name),
        kernel,
        move |run, kernel| {
            let (mut rng, (trials, longest)) = (
                run.rng(),
                if run.options.light {
                    (40, 14.0)
                } else {
                    (300, 18.0)
                },
            );
            for _ in 0..trials {
                let len = (rng.f64() * longest).exp2() as usize - 1;
                let values = magnitudes(&mut rng, len);
                let threads = [1, 32, 256, rng.u32(1..=1024)][rng.usize(..4)];
                let shape = Shape::new([1, rng.u32(1..12)][rng.usize(..2)], threads);
                let workspace_bytes = if kernel.module() == "rows" && rng.bool() {
                    0
                } else {
                    WORKSPACE_BYTES / 16
                };
                let (input, offsets) = (run.upload(&values), run.upload(&[0, len as u32]));
                let job = match order {
                    Order::Ragged => ragged_job(&input, len, &offsets, 1),
                    _ => bare_job(&input, len, &Layout::dense(order, 1, len as u64)),
                };
                let got = Plan {
                    shape,
                    workspace_bytes,
                }
                .reduce(run, kernel, job)[0];
                about(
                    format_args!("{len} values from {:?}", &values[..len.min(4)]),
                    || check(&Exact::of(&values), got),
                );
            }
        },
    );
}

fn ragged_job<U>(input: &Buffer<f32>, len: usize, offsets: &Buffer<u32>, rows: u64) -> Job<f32, U> {
    Job {
        narrow_offsets: offsets.address(),
        offsets_len: rows as usize + 1,
        ..bare_job(input, len, &Layout::dense(Order::RowMajor, rows, 0))
    }
}

fn huge_row<U: Pod>(run: &Run, kernel: JobKernel<U>, check: fn(&Exact, U)) {
    const LEN: usize = 1 << 28;
    let suggested = LaunchShape::for_array::<f32>(LEN as u64);
    let rising = Vec::from_iter((0..1 << 20).map(|index| 0.3 + index as f32 * 1e-6));
    for (pattern, threads) in [
        (vec![0.1], 32),
        (rising, 1024),
        (magnitudes(&mut run.rng(), 4096), 256),
    ] {
        let (input, exact) = (
            run.repeated(&pattern, LEN),
            Exact::repeated(&pattern, LEN / pattern.len()),
        );
        for shape in [
            threads.into(),
            Shape::new(suggested.blocks, suggested.threads),
        ] {
            let plan = Plan {
                shape,
                workspace_bytes: WORKSPACE_BYTES,
            };
            let job = bare_job(&input, LEN, &Layout::dense(Order::RowMajor, 1, LEN as u64));
            check(&exact, plan.reduce(run, kernel, job)[0]);
        }
    }
}

/// With no workspace, and by `map_rows`, a few lanes take each of the 64 rows.
fn column_means(run: &Run, kernel: JobKernel<[f32; 6]>, columns: usize) {
    let (len, layout) = (
        64 * columns,
        Layout::dense(Order::ColumnMajor, 64, columns as u64),
    );
    let (input, exact) = (run.repeated(&[0.7], len), Exact::repeated(&[0.7], columns));
    let plan = Plan::without_workspace(256);
    exact.expect_survey(agreed(&plan.reduce(
        run,
        kernel,
        bare_job(&input, len, &layout),
    )));

    let means = run.poisoned(len);
    let job = Job {
        output: means.address(),
        ..bare_job(&input, len, &layout)
    };
    run.launch(rows::map_column_major_to_mean, plan.shape, (job,));
    exact.expect_mean(agreed(&means.download()));
}

/// The short rows bring the mean length down to what one lane takes.
fn one_long_row(run: &Run, kernel: JobKernel<[f32; 6]>, length: u32) {
    let short_rows = length / 4;
    let offsets = Vec::from_iter([0].into_iter().chain(length..=length + short_rows));
    let (len, rows) = ((length + short_rows) as usize, u64::from(short_rows) + 1);
    let (input, offsets) = (run.repeated(&[0.1], len), run.upload(&offsets));
    let plan = Plan::suggested::<f32, Sum>(RowMajor::new(rows, 4).launch_to_reduce::<f32>());
    let got = plan.reduce(run, kernel, ragged_job(&input, len, &offsets, rows));
    Exact::repeated(&[0.1], length as usize).expect_survey(got[0]);
    Exact::of(&[0.1]).expect_survey(agreed(&got[1..]));
}
