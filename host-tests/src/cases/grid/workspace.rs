//! Reusing the workspace, and the launches that must trap.

use cuda_reduce::LaunchShape;
use cuda_reduce_kernels::reductions::*;
use cuda_reduce_kernels::{Record256, grid as k};

use crate::case::Table;
use crate::cases::plan::{Plan, expect_zeroed};
use crate::cases::sequences::{
    Layout, Order, Reducer, Reference, Subject, arbitrary_shapes, bare_job,
};
use crate::device::Shape;
use crate::expect::{expect_all, expect_eq};
use crate::reference::fold;
use crate::run::Run;
use crate::samples::noise;

pub fn add(table: &mut Table) {
    table.add_named("one_workspace_serves_all", k::places, |run, _| {
        let sums = Subject::<Places>::grid(k::places).random_problem(run, 1, 5000);
        let products = Subject::<Matrices>::grid(k::matrices).random_problem(run, 1, 5000);
        let workspace = run.zeroed(16_384);
        for shape in run.thinned(arbitrary_shapes()) {
            let plan = Plan {
                shape,
                workspace_bytes: 16_384,
            };
            sums.check_answers(&plan.reduce_in(run, k::places, sums.job(), &workspace));
            products.check_answers(&plan.reduce_in(run, k::matrices, products.job(), &workspace));
        }
        expect_zeroed(&workspace);
    });
    table.add_named("workspace_at_any_word", k::matrices, |run, kernel| {
        let subject = Subject::<Matrices>::grid(kernel);
        let problem = subject.random_problem(run, 1, 5000);
        let plan = subject.random_plan(run, &problem.layout, Shape::new(9, 40));
        for offset in [0, 4] {
            let workspace = run.upload_at(offset, &vec![0_u8; plan.workspace_bytes]);
            problem.check_answers(&plan.reduce_in(run, kernel, problem.job(), &workspace));
            expect_zeroed(&workspace);
        }
    });
    table.add_named("same_bits_every_launch", k::float_sum, |run, _| {
        repeat(run, 60_000, 20)
    });
    table
        .add_named("same_bits_in_100000_launches", k::float_sum, |run, _| {
            repeat(run, 1 << 20, 100_000);
        })
        .huge();

    table.add(k::spilling_records, |run, kernel| {
        let shape = LaunchShape::for_grid(5, 70);
        let records = noise::<Record256>(&mut run.rng(), 350);
        let (input, layout) = (run.upload(&records), Layout::dense(Order::RowMajor, 1, 350));
        let plan = Plan::suggested::<Record256, fn(Record256, Record256) -> Record256>(shape);
        expect_all(
            &plan.reduce(run, kernel, bare_job(&input, 350, &layout)),
            fold(&records, Record256::merge),
        );
    });

    table.add_named("small_workspace_traps", k::places, one_byte_short::<Places>);
    table.add_named("unzeroed_workspace_traps", k::places, |run, kernel| {
        let subject = Subject::<Places>::grid(kernel);
        let problem = subject.random_problem(run, 1, 5000);
        let plan = subject.random_plan(run, &problem.layout, Shape::new(9, 40));
        let (output, deliveries) = (run.poisoned(1), run.zeroed(1));
        let workspace = run.poisoned(plan.workspace_bytes);
        let job = plan.equip(problem.job(), &output, &deliveries, &workspace);
        run.expect_trap(kernel, plan.shape, (job,));
    });
    // An operator with no identity needs room for a flag too.
    table.add_named(
        "workspace_without_flags_traps",
        k::per_thread_bare_matrices,
        one_byte_short::<BareMatrices>,
    );
    table.add_named("unequal_zip_traps", k::dot, |run, kernel| {
        let subject = Subject::<Dot>::grid(kernel);
        let problem = subject.random_problem(run, 1, 100);
        let job = Job {
            len: 99,
            ..problem.job()
        };
        subject
            .suggested(&problem.layout)
            .expect_trap(run, kernel, job);
    });
    table.add_named("short_index_traps", k::generated, |run, kernel| {
        let subject = Subject::<Generated>::grid(kernel);
        let problem = subject.random_problem(run, 1, 1);
        let job = Job {
            terms: 1 << 32,
            ..problem.job()
        };
        subject
            .suggested(&problem.layout)
            .expect_trap(run, kernel, job);
    });
}

/// The blocks finish in another order each time, and nothing resets the workspace.
fn repeat(run: &Run, len: u64, launches: usize) {
    let subject = Subject::<FloatSum>::grid(k::float_sum);
    let problem = subject.random_problem(run, 1, len);
    let plan = subject.suggested(&problem.layout);
    let (sums, deliveries) = (run.poisoned::<f32>(launches), run.zeroed(1));
    plan.with_workspace(run, |workspace, _| {
        let job = plan.equip(problem.job(), &sums, &deliveries, workspace);
        for launch in 0..launches {
            let output = job.output.wrapping_add(launch);
            run.launch(k::float_sum, plan.shape, (Job { output, ..job },));
        }
    });
    expect_eq(&deliveries.download(), &[launches as u32]);
    expect_all(&sums.download(), subject.check(run, &problem, plan)[0]);
}

fn one_byte_short<R: Reference>(run: &Run, kernel: Reducer<R>) {
    let (subject, shape) = (Subject::<R>::grid(kernel), Shape::new(9, 40));
    let problem = subject.random_problem(run, 1, shape.threads() as u64);
    let mut plan = subject.random_plan(run, &problem.layout, shape);
    plan.workspace_bytes -= 1;
    plan.expect_trap(run, kernel, problem.job());
}
