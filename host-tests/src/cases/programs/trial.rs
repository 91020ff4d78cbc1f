//! The operands of one random program.

use cuda_reduce::{Operator, RowPlan};
use cuda_reduce_kernels::programs::{Element, Job, Step};
use fastrand::Rng;

use super::geometry::Geometry;
use super::operand::Operand;
use crate::buffer::Buffer;
use crate::expect::about;
use crate::run::Run;

/// A matrix of `X`, weights of `W`, a state of `S` and an output of `U`.
pub struct Trial<X, W = u8, S = u8, U = u8> {
    recipes: Vec<u32>,
    uploaded_recipes: Buffer<u32>,
    pub x: Operand<X>,
    pub weights: Operand<W>,
    pub state: Operand<S>,
    pub out: Operand<U>,
    pub results: Operand<u32>,
}

/// Most steps are taken, and few rows return early.
fn random_recipe(rng: &mut Rng) -> u32 {
    (rng.u32(..) | rng.u32(..)) & !Step::RETURNS
        | rng.u32(..) & rng.u32(..) & rng.u32(..) & Step::RETURNS
}

impl<X: Element, W: Element, S: Element, U: Element> Trial<X, W, S, U> {
    pub fn new(run: &Run, geometry: &Geometry) -> Self {
        let (mut rng, rows) = (run.rng(), geometry.lengths.len());
        let common = (rng.u32(..3) == 0).then(|| random_recipe(&mut rng));
        let recipes = run.random(rows as u32, |rng| {
            common.unwrap_or_else(|| random_recipe(rng))
        });
        Self {
            uploaded_recipes: run.upload(&recipes),
            recipes,
            x: Operand::matrix(run, geometry),
            weights: Operand::vector(run, geometry, geometry.columns),
            state: Operand::matrix(run, geometry),
            out: Operand::matrix(run, geometry),
            results: Operand::vector(run, geometry, rows),
        }
    }

    /// The plan's rows are spaced as one of the matrices' are.
    pub fn job<T>(&self, run: &Run, plan: RowPlan<T>) -> Job<T> {
        let (x, state, out) = (self.x.view(), self.state.view(), self.out.view());
        Job {
            plan,
            spacing: [x, x, state, out][run.rng().usize(..4)].spacing,
            recipes: self.uploaded_recipes.address(),
            x,
            weights: self.weights.first().cast(),
            state,
            out,
            results: self.results.first(),
        }
    }

    /// The index, the recipe and the words of `x` of each row that is not skipped.
    pub fn rows(&self, geometry: &Geometry) -> Vec<(usize, u32, Vec<u32>)> {
        let taken = self
            .recipes
            .iter()
            .enumerate()
            .filter(|&(_, &recipe)| !Step::Skip.is_in(recipe));
        taken
            .map(|(row, &recipe)| (row, recipe, words(&self.x, row, geometry.lengths[row])))
            .collect()
    }

    pub fn check(&self) {
        self.results.check("the results");
        self.state.check("the state");
        self.out.check("the output");
        self.x.check("the input");
    }
}

/// Runs `trial` on so many geometries, or on a quarter as many in a light sweep.
pub fn for_each_geometry(
    run: &Run,
    count: u32,
    geometry: impl Fn(&mut Rng) -> Geometry,
    trial: impl Fn(&Geometry),
) {
    for _ in run.thinned(0..count) {
        let geometry = geometry(&mut run.rng());
        about(&geometry, || trial(&geometry));
    }
}

pub fn words<T: Element>(operand: &Operand<T>, row: usize, length: usize) -> Vec<u32> {
    operand.row(row, length).map(T::word).collect()
}

/// From left to right.
pub fn reduce<O: Operator<u32>>(op: O, words: impl IntoIterator<Item = u32>) -> O::Output {
    op.finish(words.into_iter().fold(op.identity(), |state, word| {
        op.combine(state, op.lift(word))
    }))
}

pub fn sum(words: impl IntoIterator<Item = u32>) -> u32 {
    words.into_iter().fold(0, u32::wrapping_add)
}
