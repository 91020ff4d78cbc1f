//! The ways to launch a plan, all of which must be right.

use bytemuck::{Pod, bytes_of};
use cuda_reduce::{Resources, RowPlan};
use cuda_reduce_kernels::Kernel;

use crate::device::Shape;
use crate::run::Run;

pub fn as_planned<T>(plan: RowPlan<T>) -> (RowPlan<T>, Shape) {
    let shape = Shape::new(plan.blocks, plan.threads).in_clusters(plan.cluster_size);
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
    let clustered = plan.tuned_for(Resources {
        cluster_size: 8,
        ..run.resources(kernel)
    });
    if run.device.has_clusters() {
        plans.push(clustered);
    }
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
        (
            clustered,
            Shape::new(clustered.blocks.min(5), clustered.threads),
        ),
        (plan, Shape::new(6, 40).in_clusters(3)),
        (small, Shape::new((4, 2), small.threads).in_clusters((2, 2))),
    ];
    let is_possible = |(_, shape): &(_, Shape)| run.device.has_clusters() || !shape.has_clusters();
    plans
        .into_iter()
        .map(as_planned)
        .chain(run.thinned(unrelated.into_iter().filter(is_possible)))
        .collect()
}
