//! The kernels that follow a recipe, against a scalar reference.

use cuda_reduce_kernels::Kernel;
use cuda_reduce_kernels::programs::{self as k, Element, HASH, Job, Program, Step, link, mix};

use super::geometry::{Geometry, Order, random_launch};
use super::trial::{Trial, for_each_geometry, reduce, sum, words};
use crate::case::Table;

pub fn add(table: &mut Table) {
    add_program::<k::Bytes>(table, k::bytes, Order::RowMajor);
    add_program::<k::Halves>(table, k::halves, Order::RowMajor);
    add_program::<k::Words>(table, k::words, Order::RowMajor);
    add_program::<k::Longs>(table, k::longs, Order::RowMajor);
    add_program::<k::Triples>(table, k::triples, Order::RowMajor);
    add_program::<k::ColumnMajor>(table, k::column_major, Order::ColumnMajor);
    add_program::<k::Ragged>(table, k::ragged, Order::Ragged);
}

fn add_program<P: Program>(table: &mut Table, kernel: Kernel<(Job<P::Plan>,)>, order: Order) {
    table.add(kernel, move |run, kernel| {
        for_each_geometry(
            run,
            100,
            |rng| Geometry::random::<P::Plan>(rng, order),
            |geometry| {
                let (mut trial, plan) = (
                    Trial::<P::X, P::Weight, P::State, P::Out>::new(run, geometry),
                    geometry.plan(false),
                );
                run.launch(kernel, random_launch(run, plan), (trial.job(run, plan),));
                for (row, recipe, x) in trial.rows(geometry) {
                    let result = follow(&mut trial, row, recipe & P::STEPS, &x);
                    trial.results.set(0, row, result);
                }
                trial.check();
            },
        )
    });
}

/// Takes one row's steps, and gives its result.
fn follow<X, W: Element, S: Element, U: Element>(
    trial: &mut Trial<X, W, S, U>,
    row: usize,
    recipe: u32,
    x: &[u32],
) -> u32 {
    let mut carry = row as u32;
    if Step::Sum.is_in(recipe) {
        let weights = words(&trial.weights, 0, x.len());
        carry = mix(
            carry,
            sum(x.iter().zip(weights).map(|(x, weight)| mix(x ^ weight, 0))),
        );
    }
    if Step::Pick.is_in(recipe) && !x.is_empty() {
        carry = mix(carry, x[carry as usize % x.len()]);
    }
    if Step::Hash.is_in(recipe) {
        carry = mix(
            carry,
            reduce(HASH, x.iter().map(|x| x ^ link(recipe, carry))),
        );
    }
    if Step::Leave.is_in(recipe) {
        return carry;
    }
    let state = &mut trial.state;
    if Step::Update.is_in(recipe) {
        let old = words(state, row, x.len());
        state.set_row(
            row,
            old.iter()
                .zip(x)
                .map(|(&old, x)| S::of(mix(old, x ^ carry))),
        );
        if Step::HashUpdated.is_in(recipe) {
            carry = mix(carry, reduce(HASH, words(state, row, x.len())));
        }
    }
    if Step::UpdateAgain.is_in(recipe) {
        let old = words(state, row, x.len());
        let hash = if Step::HashOld.is_in(recipe) {
            reduce(HASH, old.clone())
        } else {
            1
        };
        state.set_row(row, old.iter().map(|&old| S::of(mix(old, hash))));
        if Step::MaxUpdated.is_in(recipe) {
            let new = words(state, row, x.len());
            carry = mix(
                carry,
                new.iter()
                    .map(|new| new ^ link(recipe, carry))
                    .fold(0, u32::max),
            );
        }
    }
    if Step::Store.is_in(recipe) {
        trial.out.set_row(
            row,
            (0..)
                .zip(x)
                .map(|(column, x)| U::of(mix(x ^ carry, column))),
        );
    }
    carry
}
