//! What is built on the plain reductions and scans.

mod exact;
mod items;
mod partials;
mod segments;

use bytemuck::Pod;

use crate::case::Table;
use crate::launch::MapKernel;
use crate::sweep::{Check, Sample, Scope};

pub fn add(table: &mut Table) {
    exact::add(table);
    partials::add(table);
    items::add(table);
    segments::add(table);
}

/// Sweeps whole blocks. Wide states are slow on the simulator, so a light sweep has only a few sizes.
fn add_blocks<In: Pod, Out: Pod>(
    table: &mut Table,
    kernel: MapKernel<In, Out>,
    sample: Sample<In>,
    check: Check<In, Out>,
) {
    table.add(kernel, move |run, kernel| {
        if !run.options.light {
            return run.sweep(kernel, Scope::Block, sample, check);
        }
        for size in [1, 2, 3, 7, 33, 64, run.rng().u32(65..300)] {
            let input = sample(&mut run.rng(), size as usize);
            check(&input, &run.map(kernel, size, &input));
        }
    });
}
