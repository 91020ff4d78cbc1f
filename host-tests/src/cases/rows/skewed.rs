//! Ragged rows whose lengths differ a great deal.

use cuda_reduce::MinMax;
use cuda_reduce_kernels::reductions::{AffineMaps, Places, Readers};
use cuda_reduce_kernels::rows as k;
use fastrand::Rng;

use crate::case::Table;
use crate::cases::plan::Plan;
use crate::cases::sequences::Order::Ragged;
use crate::cases::sequences::{Layout, Problem, Subject};
use crate::device::Shape;

pub fn add(table: &mut Table) {
    table.add_named("skewed_rows", k::ragged_places, |run, kernel| {
        for layout in skewed_layouts(&mut run.rng()) {
            let problem = Problem::random(run, layout.clone());
            Subject::<Places>::rows(kernel, Ragged).check_suggested(run, &problem);
            Subject::rows(kernel, Ragged).check(
                run,
                &problem,
                Plan::without_workspace(Shape::new(5, 96)),
            );
            Subject::<Places, _>::map(k::map_ragged_places, Ragged).check_suggested(run, &problem);
            let ordered = Subject::<AffineMaps>::rows(k::ragged_affine_maps, Ragged);
            ordered.check_suggested(run, &Problem::random(run, layout));
        }
    });
    table.add_named(
        "a_huge_row_is_shared_out",
        k::ragged_readers,
        |run, kernel| {
            let layout = of_lengths((0..2000).map(|row| if row == 700 { 200_000 } else { 2 }));
            let plan = Plan::suggested::<u32, MinMax>(layout.suggestions::<u32>(false)[0]);
            let values = vec![0; layout.extent()];
            let readers =
                Problem::<Readers>::new(run, layout, values, [0; 3]).answers(run, kernel, plan);
            let [first, last] = readers[700];
            assert!(
                (last - first) as usize > plan.shape.threads() * 3 / 4,
                "threads {first} to {last}"
            );
        },
    );
    for (name, row) in [("an_early", 1), ("a_middle", 1234), ("a_late", 2999)] {
        let name = format!("{name}_offset_that_falls_traps");
        table.add_named(&name, k::ragged_places, move |run, kernel| {
            let mut layout = of_lengths((0..3000).map(|row| 5 + row % 7));
            let plan = Subject::<Places>::rows(kernel, Ragged).suggested(&layout);
            layout.offsets[row] = if row == 1 { 30_000 } else { 3 };
            let (output, deliveries) = (run.poisoned(3000), run.zeroed(3000));
            let (problem, workspace) = (
                Problem::<Places>::random(run, layout),
                run.zeroed(plan.workspace_bytes),
            );
            run.expect_trap(
                kernel,
                plan.shape,
                (plan.equip(problem.job(), &output, &deliveries, &workspace),),
            );
        });
    }
}

fn of_lengths(lengths: impl IntoIterator<Item = u64>) -> Layout {
    let ends = lengths.into_iter().scan(3, |end, length| {
        *end += length;
        Some(*end)
    });
    Layout::ragged([3].into_iter().chain(ends).collect())
}

/// A power law, shuffled and sorted; mostly empty rows; and huge rows first, last and side by side.
fn skewed_layouts(rng: &mut Rng) -> [Layout; 4] {
    let sorted = Vec::from_iter((1..600).map(|rank| 12_000 / rank));
    let mut shuffled = sorted.clone();
    rng.shuffle(&mut shuffled);
    let sparse = Vec::from_iter((0..3000).map(|_| if rng.u8(..) < 4 { rng.u64(..900) } else { 0 }));
    let huge = (0..500).map(|row| {
        if [0, 250, 251, 499].contains(&row) {
            9001
        } else {
            row % 3
        }
    });
    [sorted, shuffled, sparse, huge.collect()].map(of_lengths)
}
