//! The ways to launch a plan, all of which must be right.

use bytemuck::{Pod, bytes_of};
use cuda_reduce::{Resources, RowPlan};
use cuda_reduce_kernels::Kernel;

use crate::device::Shape;
use crate::run::Run;

pub fn as_planned<T>(plan: RowPlan<T>) -> (RowPlan<T>, Shape) {
    let shape = Shape::new(plan.blocks, plan.threads);
    (plan, shape)
}

/// Tuned for a card so small that a few rows are a large batch.
pub fn for_small_card<T: Pod, P>(run: &Run, kernel: Kernel<P>, plan: RowPlan<T>) -> RowPlan<T> {
    plan.tuned_for(Resources {
        multiprocessors: 2,
        ..run.resources(kernel)
    })
}

/// The plan as it is, tuned, and in shapes that have nothing to do with it.
pub fn launches<T: Pod, P: Copy>(
    run: &Run,
    kernel: Kernel<P>,
    plan: RowPlan<T>,
) -> Vec<(RowPlan<T>, Shape)> {
    let small = for_small_card(run, kernel, plan);
    let mut plans = vec![plan, plan.tuned_for(run.resources(kernel)), small];
    plans.dedup_by_key(|plan| bytes_of(plan).to_vec());
    // No kernel has too many registers for 256 threads.
    let unrelated = [
        (plan, Shape::new(3, 45)),
        (small, Shape::new(2, 255)),
        (plan, Shape::new((2, 2), (16, 6))),
        (small, Shape::new(1, small.threads)),
        (small, Shape::new(2, (small.threads / 2, 2))),
        (plan, Shape::new(1, 1)),
        (small, Shape::new(plan.rows().count() as u32 + 3, 34)),
    ];
    plans
        .into_iter()
        .map(as_planned)
        .chain(run.thinned(unrelated))
        .collect()
}
