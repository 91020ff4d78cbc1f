//! Layer norm's backward pass, whose blocks meet to sum the columns.

use cuda_reduce::{Convert, RowMajor, RowPlan, Rows};
use cuda_reduce_kernels::{Kernel, fused as k};

use super::inputs::{activations, by_column, exact, exact_rows};
use super::launches::{as_planned, for_small_card, launches};
use super::norms::mean_and_scale;
use crate::buffer::Buffer;
use crate::case::Table;
use crate::device::Shape;
use crate::expect::{about, expect_eq};
use crate::reference::{Bounded, expect_bounded};
use crate::run::Run;

type Backward<T> = Kernel<(
    RowPlan<T>,
    *const T,
    *const T,
    *const T,
    *const f32,
    *const f32,
    *mut T,
    *mut f32,
    *mut f32,
    *mut u8,
    usize,
)>;

/// The rows repeat after so many, which keeps a large reference quick. No plan's batches are in step with a prime.
const PERIOD: u64 = 211;
/// The most rows that a batch adds up one after another.
const MOST_BATCH_ROWS: u32 = 128;
/// Of more rows than twice this, only about so many have their `dx` checked.
const SAMPLED_ROWS: usize = 1000;

pub fn add(table: &mut Table) {
    table.add_named(
        "backward_batches_share_memory_bf16",
        k::layer_norm_backward_bf16,
        batches_share_memory,
    );
    table.add_named(
        "backward_batches_share_memory_f32",
        k::layer_norm_backward_f32,
        batches_share_memory,
    );
    table.add_named(
        "backward_same_bits",
        k::layer_norm_backward_f32,
        |run, kernel| {
            let problem = Problem::new(run, kernel, RowMajor::new(90, 77));
            let (plan, shape) = as_planned(problem.plan());
            let memory = Memory::new(run, [plan]);
            // The blocks finish in other orders, and so other blocks add up the batches.
            let sums = |resident_blocks| {
                problem.check(
                    run,
                    (
                        plan,
                        Shape {
                            resident_blocks,
                            ..shape
                        },
                    ),
                    &memory,
                )
            };
            let first = sums(1);
            for resident_blocks in run.thinned((1..=8).cycle().take(24)) {
                expect_eq(&sums(resident_blocks), &first);
            }
        },
    );
    table.add_named(
        "backward_one_resident_block",
        k::layer_norm_backward_bf16,
        |run, kernel| {
            in_grids(
                run,
                kernel,
                RowMajor::new(40, 300),
                &[(2, 256), (7, 64), (50, 33)],
            )
        },
    );
    table
        .add_named(
            "backward_more_blocks_than_fit",
            k::layer_norm_backward_bf16,
            |run, kernel| {
                in_grids(
                    run,
                    kernel,
                    RowMajor::new(6000, 1000),
                    &[(5000, 256), (20_000, 32), (100_000, 96)],
                )
            },
        )
        .huge();
    table
        .add_named(
            "backward_large",
            k::layer_norm_backward_bf16,
            |run, kernel| {
                let problem = Problem::new(run, kernel, RowMajor::new(16_384, 4096));
                let plans = [
                    problem.plan(),
                    problem.plan().tuned_for(run.resources(kernel)),
                ];
                let memory = Memory::new(run, plans);
                for launch in plans.map(as_planned) {
                    let [first, second] = [(); 2].map(|()| problem.check(run, launch, &memory));
                    expect_eq(&second, &first);
                }
            },
        )
        .huge();
}

pub fn layer_norm_backward<T: Convert>(run: &Run, kernel: Backward<T>, matrix: RowMajor) -> String {
    let problem = Problem::new(run, kernel, matrix);
    let launches = launches(run, kernel, problem.plan());
    let memory = Memory::new(run, launches.iter().map(|launch| launch.0));
    for launch in launches {
        problem.check(run, launch, &memory);
    }
    format!(
        "the gradients of a layer norm of {} x {}",
        matrix.count(),
        matrix.columns()
    )
}

/// One batch, a few, and many, of one row and of several, all in memory that is zeroed once.
fn batches_share_memory<T: Convert>(run: &Run, kernel: Backward<T>) {
    let problems = [
        (150, 40),
        (1, 300),
        (3, 77),
        (45, 1001),
        (1100, 7),
        (70, 264),
        (19, 4500),
        (0, 9),
    ]
    .map(|(rows, columns)| Problem::new(run, kernel, RowMajor::new(rows, columns)));
    let plans =
        |problem: &Problem<T>| [problem.plan(), for_small_card(run, kernel, problem.plan())];
    let memory = Memory::new(run, problems.iter().flat_map(plans));
    for problem in &problems {
        for plan in plans(problem) {
            about(format!("{:?}", plan.rows()), || {
                problem.check(run, as_planned(plan), &memory)
            });
        }
    }
}

/// A block that waited for one that has yet to start would hang.
fn in_grids<T: Convert>(run: &Run, kernel: Backward<T>, matrix: RowMajor, grids: &[(u32, u32)]) {
    let problem = Problem::new(run, kernel, matrix);
    let memory = Memory::new(run, [problem.plan()]);
    for &(blocks, threads) in grids {
        let shape = Shape {
            resident_blocks: 1,
            ..Shape::new(blocks, threads)
        };
        problem.check(run, (problem.plan(), shape), &memory);
    }
}

/// Memory for the partial sums of any of some plans.
struct Memory(Buffer<u8>, usize);

impl Memory {
    fn new<T: Convert>(run: &Run, plans: impl IntoIterator<Item = RowPlan<T>>) -> Self {
        let bytes = plans
            .into_iter()
            .map(|plan| plan.workspace_bytes(2))
            .max()
            .expect("a plan");
        Self(run.zeroed(bytes), bytes)
    }
}

struct Problem<T> {
    kernel: Backward<T>,
    matrix: RowMajor,
    x: Buffer<T>,
    dy: Buffer<T>,
    weight: Buffer<T>,
    means: Buffer<f32>,
    scales: Buffer<f32>,
    /// For one period of the rows.
    dx: Vec<Vec<Bounded>>,
    dweight: Vec<Bounded>,
    dbias: Vec<Bounded>,
}

impl<T: Convert> Problem<T> {
    fn new(run: &Run, kernel: Backward<T>, matrix: RowMajor) -> Self {
        let (rows, columns) = (matrix.count() as usize, matrix.columns() as usize);
        let period = RowMajor::new(matrix.count().clamp(1, PERIOD), matrix.columns());
        let [x, dy] = [(); 2].map(|()| activations::<T>(run, period));
        let (weight, dy_rows) = (by_column::<T>(run, matrix), exact_rows(&dy, period));
        let (mut means, mut scales, mut dx, mut products) = (vec![], vec![], vec![], vec![]);
        for (x, dy) in exact_rows(&x, period).iter().zip(&dy_rows) {
            let (mean, scale) = mean_and_scale(x);
            let saved = [mean.value as f32, scale.value as f32];
            means.push(saved[0]);
            scales.push(saved[1]);
            let [mean, scale] = saved.map(Bounded::exact);
            let normal = Vec::from_iter(x.iter().map(|&x| (x - mean) * scale));
            let slope = times(dy, &exact(&weight));
            let (along, total) = (
                Bounded::sum(times(&normal, &slope)),
                Bounded::sum(slope.clone()),
            );
            let share = Bounded::exact(columns as f32).recip();
            let gradient =
                |column: usize| (slope[column] - (normal[column] * along + total) * share) * scale;
            dx.push((0..columns).map(gradient).collect());
            products.push(times(dy, &normal));
        }
        let column_sums = |terms: &[Vec<Bounded>]| {
            let down = |column: usize| terms.iter().cycle().take(rows).map(move |row| row[column]);
            (0..columns)
                .map(|column| Bounded::sum_of_runs(down(column), MOST_BATCH_ROWS))
                .collect()
        };
        Self {
            kernel,
            matrix,
            x: run.repeated(&x, rows * columns),
            dy: run.repeated(&dy, rows * columns),
            weight: run.upload(&weight),
            means: run.repeated(&means, rows),
            scales: run.repeated(&scales, rows),
            dx,
            dweight: column_sums(&products),
            dbias: column_sums(&dy_rows),
        }
    }

    fn plan(&self) -> RowPlan<T> {
        self.matrix.plan().summing_columns()
    }

    /// Gives the column sums.
    fn check(
        &self,
        run: &Run,
        (plan, shape): (RowPlan<T>, Shape),
        Memory(memory, bytes): &Memory,
    ) -> Vec<f32> {
        let (rows, columns) = (self.matrix.count() as usize, self.matrix.columns() as usize);
        let dx = run.poisoned::<T>(rows * columns);
        let [dweight, dbias] = [(); 2].map(|()| run.poisoned::<f32>(columns));
        let Self {
            x,
            dy,
            weight,
            means,
            scales,
            ..
        } = self;
        run.launch(
            self.kernel,
            shape,
            (
                plan, x, dy, weight, means, scales, &dx, &dweight, &dbias, memory, *bytes,
            ),
        );
        for row in (0..rows).rev().step_by((rows / SAMPLED_ROWS) | 1) {
            let got = dx.read(row * columns..(row + 1) * columns);
            expect_bounded(
                &format!("row {row} of dx"),
                &got,
                &self.dx[row % self.dx.len()],
            );
        }
        let sums = [dweight.download(), dbias.download()];
        expect_bounded("dweight", &sums[0], &self.dweight);
        expect_bounded("dbias", &sums[1], &self.dbias);
        sums.concat()
    }
}

fn times(left: &[Bounded], right: &[Bounded]) -> Vec<Bounded> {
    left.iter().zip(right).map(|(&a, &b)| a * b).collect()
}
