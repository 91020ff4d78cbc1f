//! The device uses a suggested launch as the host meant it to.

use cuda_reduce::{LaunchShape, MinMax, RowMajor, Rows};
use cuda_reduce_kernels::reductions::Readers;
use cuda_reduce_kernels::rows as k;

use crate::case::Table;
use crate::cases::plan::Plan;
use crate::cases::sequences::{Layout, Order, Problem};
use crate::run::Run;

pub fn add(table: &mut Table) {
    table.add_named("suggested_blocks_all_work", k::readers, |run, kernel| {
        for (rows, columns) in [
            (5000, 4),
            (700, 33),
            (300, 512),
            (1100, 1100),
            (40, 5000),
            (7, 40_000),
            (2, 300_000),
        ] {
            let (problem, plan) = suggested(run, rows, columns);
            let blocks = reading_blocks(&problem.answers(run, kernel, plan), plan);
            let last = blocks.iter().map(|[_, last]| last + 1).max();
            assert_eq!(
                last,
                Some(plan.shape.grid.x),
                "{rows} x {columns} leaves blocks idle"
            );
            let shared = blocks.iter().any(|[first, last]| first != last);
            assert_eq!(
                shared,
                plan.workspace_bytes > 0,
                "whether blocks share {rows} x {columns}"
            );
        }
    });
    table.add_named("short_rows_take_few_threads", k::readers, |run, kernel| {
        for columns in [1, 4, 8, 33, 100] {
            let (problem, plan) = suggested(run, 2048, columns);
            // Nobody reads fewer than four values, unless the row is that short.
            let most_threads = columns.div_ceil(4) as usize;
            assert!(
                plan.shape.threads() <= 2048 * most_threads,
                "too many for {columns} columns"
            );
            for [first, last] in problem.answers(run, kernel, plan) {
                assert!(
                    ((last - first) as usize) < most_threads,
                    "threads {first} to {last}"
                );
            }
        }
    });
    table.add_named(
        "stray_bits_in_the_last_cell_traps",
        k::readers,
        |run, kernel| {
            let (problem, plan) = suggested(run, 2, 300_000);
            // So the whole suggested workspace is used. The last word may be spare, to align the cells.
            let workspace = run.zeroed(plan.workspace_bytes);
            workspace.write(plan.workspace_bytes - 5, &[1]);
            let (output, deliveries) = (run.poisoned(2), run.zeroed(2));
            run.expect_trap(
                kernel,
                plan.shape,
                (plan.equip(problem.job(), &output, &deliveries, &workspace),),
            );
        },
    );
    table.add_named(
        "blocks_share_rows_as_room_allows",
        k::readers,
        |run, kernel| {
            let (problem, plan) = suggested(run, 1, 300_000);
            for parts in [1, 2, 3] {
                // Not quite enough for another part.
                let one_more = LaunchShape::for_grid(parts + 1, 1);
                let plan = Plan {
                    workspace_bytes: one_more.workspace_bytes::<u32, MinMax>() - 1,
                    ..plan
                };
                let blocks = reading_blocks(&problem.answers(run, kernel, plan), plan);
                assert_eq!(blocks, [[0, parts - 1]]);
            }
        },
    );
}

fn suggested(run: &Run, rows: u64, columns: u64) -> (Problem<Readers>, Plan) {
    let layout = Layout::dense(Order::RowMajor, rows, columns);
    let values = vec![0; layout.extent()];
    let launch = RowMajor::new(rows, columns).launch_to_reduce::<u32>();
    (
        Problem::new(run, layout, values, [0; 3]),
        Plan::suggested::<u32, MinMax>(launch),
    )
}

/// The first and last block that read each row.
fn reading_blocks(readers: &[[u32; 2]], plan: Plan) -> Vec<[u32; 2]> {
    let blocks = |ranks: &[u32; 2]| ranks.map(|rank| rank / plan.shape.block.x);
    readers.iter().map(blocks).collect()
}
