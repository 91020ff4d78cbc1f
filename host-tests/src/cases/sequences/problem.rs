//! Rows of values on the device, and the launches that work on them.

use std::cell::OnceCell;
use std::fmt::Debug;
use std::ptr;

use bytemuck::Pod;
use cuda_reduce::Position;
use cuda_reduce_kernels::Kernel;
use cuda_reduce_kernels::reductions::{Job, NO_GAPS, Reduction, stamp};

use super::Layout;
use super::expectations::{Expectation, Reference};
use crate::buffer::{Buffer, poison};
use crate::cases::plan::Plan;
use crate::expect::expect_eq;
use crate::run::Run;

pub type JobKernel<R, U> = Kernel<(Job<<R as Reduction>::Value, U>,)>;
pub type Reducer<R> = JobKernel<R, <R as Reduction>::Answer>;

/// How far the values, the weights and a mapped output start past a 256-byte boundary, in units
/// of their own alignment.
pub type Skews = [usize; 3];

pub struct Problem<R: Reduction> {
    pub layout: Layout,
    pub skews: Skews,
    pub values: Vec<R::Value>,
    weights: Vec<i16>,
    pub input: Buffer<R::Value>,
    weight_input: Buffer<i16>,
    narrow_offsets: Buffer<u32>,
    wide_offsets: Buffer<u64>,
    expectations: OnceCell<Vec<Expectation<R::Answer>>>,
}

/// A job with a matrix of `len` values, and no weights, output or workspace yet.
pub fn bare_job<V: Pod, U>(input: &Buffer<V>, len: usize, layout: &Layout) -> Job<V, U> {
    Job {
        values: input.address(),
        len,
        weights: ptr::dangling(),
        weights_len: 0,
        terms: len as u64,
        rows: layout.rows,
        columns: layout.columns,
        stride: layout.stride.unwrap_or(NO_GAPS),
        extents: layout.axes.extents,
        strides: layout.axes.strides,
        narrow_offsets: ptr::dangling(),
        wide_offsets: ptr::dangling(),
        offsets_len: 0,
        output: ptr::null_mut(),
        deliveries: ptr::null_mut(),
        workspace: ptr::null_mut(),
        workspace_bytes: 0,
    }
}

impl<R: Reduction> Problem<R> {
    /// The first eight weights are 1.
    pub fn new(run: &Run, layout: Layout, values: Vec<R::Value>, skews: Skews) -> Self {
        let weights = Vec::from_iter((0..values.len()).map(|i| ((i / 8 * i) as i16) | 1));
        let narrow_offsets = Vec::from_iter(layout.offsets.iter().map(|&offset| offset as u32));
        Self {
            input: run.upload_at(skews[0] * align_of::<R::Value>(), &values),
            weight_input: run.upload_at(skews[1] * align_of::<i16>(), &weights),
            narrow_offsets: run.upload(&narrow_offsets),
            wide_offsets: run.upload(&layout.offsets),
            layout,
            skews,
            values,
            weights,
            expectations: OnceCell::new(),
        }
    }

    /// A job with no output or workspace yet.
    pub fn job<U>(&self) -> Job<R::Value, U> {
        Job {
            weights: self.weight_input.address(),
            weights_len: self.weights.len(),
            narrow_offsets: self.narrow_offsets.address(),
            wide_offsets: self.wide_offsets.address(),
            offsets_len: self.layout.offsets.len(),
            ..bare_job(&self.input, self.values.len(), &self.layout)
        }
    }

    /// Each row's answer, unchecked.
    pub fn answers(&self, run: &Run, kernel: Reducer<R>, plan: Plan) -> Vec<R::Answer> {
        plan.reduce(run, kernel, self.job())
    }

    /// What a mapping kernel writes, unchecked.
    pub fn mapped<U: Pod>(&self, run: &Run, kernel: JobKernel<R, U>, plan: Plan) -> Vec<U> {
        let output = run.poisoned_at(self.skews[2] * align_of::<U>(), self.values.len());
        let job = Job {
            output: output.address(),
            ..self.job()
        };
        run.launch(kernel, plan.shape, (job,));
        output.download()
    }
}

impl<R: Reference> Problem<R> {
    /// Half of these are well aligned.
    pub fn random(run: &Run, layout: Layout) -> Self {
        let mut rng = run.rng();
        let skews = if rng.bool() {
            [0; 3]
        } else {
            [(); 3].map(|()| rng.usize(..16))
        };
        let values = run.random(layout.extent() as u32, R::random);
        Self::new(run, layout, values, skews)
    }

    fn item(&self, at: Position) -> R::Item {
        let index = at.index as usize;
        R::item(self.values[index], self.weights[index], at)
    }

    fn expectations(&self) -> &[Expectation<R::Answer>] {
        let of_row = |row| {
            R::expectation(&Vec::from_iter(
                self.layout.positions(row).map(|at| self.item(at)),
            ))
        };
        self.expectations
            .get_or_init(|| (0..self.layout.rows).map(of_row).collect())
    }

    pub fn check_answers(&self, answers: &[R::Answer]) {
        assert_eq!(answers.len() as u64, self.layout.rows);
        for (expectation, &answer) in self.expectations().iter().zip(answers) {
            expectation.check(answer);
        }
    }
}

impl<R: Reference<Item: Pod>> Problem<R> {
    /// Each value has its stamp, and the gaps are as they were `before`.
    pub fn check_mapped_over<U: Pod + Debug>(&self, mut before: Vec<U>, output: &[U]) {
        for (row, expectation) in (0..).zip(self.expectations()) {
            let Expectation::Bits(answer) = *expectation else {
                panic!("a stamp needs an exact answer");
            };
            for at in self.layout.positions(row) {
                before[at.index as usize] = stamp(self.item(at), answer, at);
            }
        }
        expect_eq(output, &before);
    }

    pub fn check_mapped<U: Pod + Debug>(&self, output: &[U]) {
        self.check_mapped_over(vec![poison(); self.values.len()], output);
    }
}
