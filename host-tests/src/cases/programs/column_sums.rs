//! The kernels that sum columns, against a scalar reference.

use std::array;

use cuda_reduce_kernels::Kernel;
use cuda_reduce_kernels::programs::{self as k, Element, Job, Step, Sums, mix, term};

use super::geometry::{Geometry, Order, random_launch};
use super::operand::Operand;
use super::trial::{Trial, for_each_geometry, sum, words};
use crate::case::Table;
use crate::expect::{about, expect_eq};

/// More than any of the plans needs.
const MEMORY_BYTES: usize = 4 << 20;

pub fn add(table: &mut Table) {
    summing_steps::<_, u16, 1>(table, k::one_column_sum, Order::RowMajor);
    summing_steps::<_, u8, 3>(table, k::three_column_sums, Order::RowMajor);
    summing_steps::<_, u32, 1>(table, k::column_major_sum, Order::ColumnMajor);
}

/// The state's type and the order must be the kernel's.
fn summing_steps<T: Element, S: Element, const SUMS: usize>(
    table: &mut Table,
    kernel: Kernel<(Job<T>, Sums<SUMS>)>,
    order: Order,
) {
    table.add(kernel, move |run, kernel| {
        // Each launch finds what the earlier ones have left.
        let memory = run.zeroed::<u8>(MEMORY_BYTES);
        let geometry = |rng: &mut _| {
            let mut geometry = Geometry::random::<T>(rng, order);
            // Only with more rows than the card has groups does a batch have several.
            if rng.bool() {
                let rows = geometry.lengths.len() * 4;
                (geometry.lengths, geometry.resources.multiprocessors) =
                    (vec![geometry.columns; rows], 1);
            }
            geometry
        };
        for_each_geometry(run, 100, geometry, |geometry| {
            let (mut trial, plan) = (Trial::<T, u8, S>::new(run, geometry), geometry.plan(true));
            let mut outputs: [_; SUMS] =
                array::from_fn(|_| Operand::vector(run, geometry, geometry.columns));
            let bytes = plan.workspace_bytes(SUMS);
            let past_the_end = || memory.read(bytes..bytes + 256);
            let before = past_the_end();
            let sums = Sums {
                outputs: outputs.each_ref().map(Operand::first),
                memory: memory.address(),
                bytes,
            };
            run.launch(
                kernel,
                random_launch(run, plan),
                (trial.job(run, plan), sums),
            );
            for (output, sums) in outputs
                .iter_mut()
                .zip(follow::<T, S, SUMS>(&mut trial, geometry))
            {
                output.set_row(0, sums);
                output.check("a column sum");
            }
            trial.check();
            about("past the memory", || expect_eq(&past_the_end(), &before));
        })
    });
}

/// Takes every row's steps, and gives the column sums.
fn follow<T: Element, S: Element, const SUMS: usize>(
    trial: &mut Trial<T, u8, S>,
    geometry: &Geometry,
) -> [Vec<f32>; SUMS] {
    let mut sums = array::from_fn(|_| vec![0.0; geometry.columns]);
    let mut add = |which: usize, words: &[u32], carry: &dyn Fn(u32) -> u32| {
        for (column, &word) in words.iter().enumerate() {
            sums[which][column] += term(word, carry(column as u32));
        }
    };
    for (row, recipe, x) in trial.rows(geometry) {
        let carry = if Step::Sum.is_in(recipe) {
            sum(x.clone())
        } else {
            recipe
        };
        add(0, &x, &|_| carry);
        trial.results.set(0, row, carry);
        if Step::Leave.is_in(recipe) {
            continue;
        }
        if Step::Update.is_in(recipe) {
            let old = words(&trial.state, row, x.len());
            trial
                .state
                .set_row(row, old.iter().map(|&old| S::of(mix(old, carry))));
            add(SUMS / 2, &words(&trial.state, row, x.len()), &|_| 0);
        }
        add(SUMS - 1, &x, &|column| column);
    }
    sums
}
