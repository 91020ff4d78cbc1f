//! A kernel under test, with what a sweep must know to launch and check it.

use std::fmt::Debug;

use bytemuck::Pod;
use cuda_reduce::LaunchShape;
use cuda_reduce_kernels::reductions::Reduction;

use super::{JobKernel, Layout, Order, Problem, Reducer, Reference};
use crate::cases::plan::{Plan, shape_of};
use crate::device::Shape;
use crate::expect::about;
use crate::run::Run;

#[derive(Clone, Copy, PartialEq)]
enum Function {
    GridReduce,
    ReduceRows,
    MapRows,
}

type Launcher<R, U> = fn(&Problem<R>, &Run, JobKernel<R, U>, Plan) -> Vec<U>;

pub struct Subject<R: Reduction, U = <R as Reduction>::Answer> {
    pub kernel: JobKernel<R, U>,
    pub order: Order,
    function: Function,
    invariant: bool,
    launch: Launcher<R, U>,
    verify: fn(&Problem<R>, &[U]),
}

impl<R: Reduction, U: Copy> Copy for Subject<R, U> {}

impl<R: Reduction, U: Copy> Clone for Subject<R, U> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R: Reference> Subject<R> {
    pub fn rows(kernel: Reducer<R>, order: Order) -> Self {
        Self {
            kernel,
            order,
            function: Function::ReduceRows,
            invariant: false,
            launch: Problem::answers,
            verify: Problem::check_answers,
        }
    }

    pub fn grid(kernel: Reducer<R>) -> Self {
        Self {
            function: Function::GridReduce,
            ..Self::rows(kernel, Order::RowMajor)
        }
    }
}

impl<R: Reference<Item: Pod>, U: Pod + Debug> Subject<R, U> {
    pub fn map(kernel: JobKernel<R, U>, order: Order) -> Self {
        Self {
            kernel,
            order,
            function: Function::MapRows,
            invariant: false,
            launch: Problem::mapped,
            verify: Problem::check_mapped,
        }
    }
}

impl<R: Reference, U: Pod> Subject<R, U> {
    /// For a kernel whose rows are `batch_invariant`.
    pub fn invariant(self) -> Self {
        Self {
            invariant: true,
            ..self
        }
    }

    /// A whole array has one row, whatever `rows` is.
    pub fn random_problem(self, run: &Run, rows: u64, columns: u64) -> Problem<R> {
        let layout = match self.function {
            Function::GridReduce => Layout::dense(self.order, 1, columns),
            _ => Layout::random(&mut run.rng(), self.order, rows, columns),
        };
        Problem::random(run, layout)
    }

    pub fn suggested(self, layout: &Layout) -> Plan {
        let [to_reduce, to_map] = layout.suggestions::<R::Value>(self.invariant);
        let launch = match self.function {
            Function::GridReduce => LaunchShape::for_array::<R::Value>(layout.columns),
            Function::ReduceRows => to_reduce,
            Function::MapRows => to_map,
        };
        Plan {
            shape: shape_of(launch),
            workspace_bytes: R::workspace_bytes(launch),
        }
    }

    /// The shape with each interesting size of workspace that is allowed.
    pub fn plans(self, layout: &Layout, shape: Shape) -> Vec<Plan> {
        let for_parts =
            |parts| layout.rows as usize * R::workspace_bytes(LaunchShape::for_grid(parts, 1));
        let suggested = self.suggested(layout).workspace_bytes;
        let sizes = match self.function {
            Function::GridReduce => vec![for_parts(shape.grid.x * shape.grid.y * shape.grid.z)],
            Function::ReduceRows if !self.invariant => {
                vec![
                    0,
                    for_parts(2).saturating_sub(1),
                    for_parts(3),
                    for_parts(40) + 7,
                    suggested,
                ]
            }
            _ => vec![suggested],
        };
        let plan = |workspace_bytes| Plan {
            shape,
            workspace_bytes,
        };
        sizes.into_iter().map(plan).collect()
    }

    /// One of [`Subject::plans`].
    pub fn random_plan(self, run: &Run, layout: &Layout, shape: Shape) -> Plan {
        run.rng()
            .choice(self.plans(layout, shape))
            .expect("there is a plan")
    }

    /// What the kernel writes, unchecked.
    pub fn results(self, run: &Run, problem: &Problem<R>, plan: Plan) -> Vec<U> {
        (self.launch)(problem, run, self.kernel, plan)
    }

    /// What the kernel writes, which matches the reference.
    pub fn check(self, run: &Run, problem: &Problem<R>, plan: Plan) -> Vec<U> {
        let (layout, skews, bytes) = (&problem.layout, problem.skews, plan.workspace_bytes);
        about(
            format_args!("{layout}, skews {skews:?}, {bytes} bytes of workspace"),
            || {
                let results = self.results(run, problem, plan);
                (self.verify)(problem, &results);
                results
            },
        )
    }

    pub fn check_suggested(self, run: &Run, problem: &Problem<R>) -> Vec<U> {
        self.check(run, problem, self.suggested(&problem.layout))
    }

    /// With one of the workspaces that the shape allows.
    pub fn check_in(self, run: &Run, problem: &Problem<R>, shape: Shape) {
        self.check(run, problem, self.random_plan(run, &problem.layout, shape));
    }

    pub fn check_in_any_launch(self, run: &Run, problem: &Problem<R>) {
        self.check_suggested(run, problem);
        for shape in run.thinned(arbitrary_shapes()) {
            self.check_in(run, problem, shape);
        }
    }
}

/// Launches that nobody would suggest: tiny, odd, 3-D, and with far too few or too many blocks.
pub fn arbitrary_shapes() -> [Shape; 14] {
    let resident = |resident_blocks, shape| Shape {
        resident_blocks,
        ..shape
    };
    [
        Shape::new(1, 1),
        Shape::new(3, 1),
        Shape::new(300, 2),
        Shape::new(4, 7),
        Shape::new(1, 32),
        Shape::new(1, 33),
        resident(7, Shape::new(7, 33)),
        Shape::new(5, 48),
        Shape::new(3, (5, 4, 3)),
        Shape::new((2, 3, 2), (8, 2, 2)),
        resident(8, Shape::new(70, 64)),
        resident(1, Shape::new(9, 96)),
        Shape::new(2, 1000),
        Shape::new(3, 1024),
    ]
}
