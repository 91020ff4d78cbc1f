//! Layouts and uses that the random sweeps do not reach.

use std::fmt::Debug;

use bytemuck::Pod;
use cuda_reduce_kernels::reductions::*;
use cuda_reduce_kernels::rows as k;

use super::row_major;
use crate::case::Table;
use crate::cases::plan::{Plan, expect_zeroed};
use crate::cases::sequences::Order::{ColumnMajor, Ragged, RowMajor};
use crate::cases::sequences::sweeps::{LONG, chunk};
use crate::cases::sequences::{Layout, Problem, Reference, Subject, arbitrary_shapes};
use crate::device::Shape;
use crate::run::Run;

pub fn add(table: &mut Table) {
    table.add_named("overlapping_rows", k::places, |run, kernel| {
        for stride in [0, 1, 6] {
            check(
                run,
                row_major::<Places>(kernel),
                Layout::strided(RowMajor, 40, 50, stride),
            );
        }
    });
    table.add_named("short_dense_rows", k::places, |run, kernel| {
        short_dense_rows(run, row_major::<Places>(kernel));
        short_dense_rows(run, row_major::<Dot>(k::dot));
        short_dense_rows(run, row_major::<AffineMaps>(k::affine_maps));
        short_dense_rows(run, Subject::<Places, _>::map(k::map_places, RowMajor));
        short_dense_rows(run, Subject::<ByteSum, _>::map(k::map_bytes, RowMajor));
    });
    table.add_named(
        "tall_column_major",
        k::column_major_affine_maps,
        |run, kernel| {
            let subject = Subject::<AffineMaps>::rows(kernel, ColumnMajor);
            let problem = subject.random_problem(run, 66_001, 19);
            subject.check(run, &problem, Plan::without_workspace(Shape::new(3, 96)));
        },
    );
    table.add_named(
        "lopsided_ragged_rows",
        k::ragged_affine_maps,
        |run, kernel| {
            let one_long_row = [vec![3; 50], vec![20_000; 50]].concat();
            for offsets in [
                vec![],
                vec![4],
                vec![9; 70],
                vec![0, 0, 200_001, 200_002],
                one_long_row,
            ] {
                check(
                    run,
                    Subject::<AffineMaps>::rows(kernel, Ragged),
                    Layout::ragged(offsets),
                );
            }
        },
    );
    table.add_named("bytes_in_place", k::map_bytes, |run, kernel| {
        in_place::<ByteSum>(run, Subject::map(kernel, RowMajor));
    });
    table.add_named(
        "ragged_in_place",
        k::map_ragged_affine_maps,
        |run, kernel| {
            in_place::<AffineMaps>(run, Subject::map(kernel, Ragged));
        },
    );
    table.add_named(
        "column_major_in_place",
        k::map_column_major_places,
        |run, kernel| {
            in_place::<Places>(run, Subject::map(kernel, ColumnMajor));
        },
    );
    table.add_named("one_workspace_serves_all", k::places, |run, _| {
        let workspace = run.zeroed(1000);
        for (rows, shape) in [
            (2, Shape::new(9, 64)),
            (1, Shape::new(20, 33)),
            (5, Shape::new(30, 32)),
        ] {
            let plan = Plan {
                shape,
                workspace_bytes: 1000,
            };
            let sums = row_major::<Places>(k::places).random_problem(run, rows, LONG);
            sums.check_answers(&plan.reduce_in(run, k::places, sums.job(), &workspace));
            let products = row_major::<Matrices>(k::matrices).random_problem(run, rows + 1, LONG);
            products.check_answers(&plan.reduce_in(run, k::matrices, products.job(), &workspace));
        }
        expect_zeroed(&workspace);
    });
}

fn check<R: Reference>(run: &Run, subject: Subject<R>, layout: Layout) {
    subject.check_in_any_launch(run, &Problem::random(run, layout));
}

fn in_place<R: Reference<Item: Pod, Value: Debug>>(run: &Run, subject: Subject<R, R::Value>) {
    for (rows, chunks) in [(50, 1), (9, 70), (3, 1500)] {
        for shape in run.thinned(arbitrary_shapes()) {
            let problem = subject.random_problem(run, rows, (chunks + 1) * chunk::<R>() - 1);
            let job = Job {
                output: problem.input.address(),
                ..problem.job()
            };
            run.launch(subject.kernel, shape, (job,));
            problem.check_mapped_over(problem.values.clone(), &problem.input.download());
        }
    }
}

/// Rows at every alignment, of lengths where a lane has a row to itself, or several edges.
fn short_dense_rows<R: Reference, U: Pod>(run: &Run, subject: Subject<R, U>) {
    for (chunks, tail) in [
        (3, 0),
        (4, 0),
        (4, 1),
        (8, 1),
        (9, 1),
        (10, 1),
        (14, 1),
        (19, 1),
        (80, 1),
    ] {
        let layout = Layout::dense(RowMajor, 101, chunks * chunk::<R>() + tail);
        subject.check_in_any_launch(run, &Problem::random(run, layout));
    }
}
