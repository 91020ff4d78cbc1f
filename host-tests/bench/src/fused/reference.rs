//! What each kernel should write, in `f64`.

use std::iter::zip;

use rayon::prelude::*;

use super::cases::{Case, Input, Workload};
use super::inputs::offset;

const RMS_NORM_EPSILON: f64 = 1e-6;
const LAYER_NORM_EPSILON: f64 = 1e-5;
const LEAST_MAGNITUDE: f64 = 1e-12;

#[derive(Clone, Copy)]
pub struct Reference<'a> {
    pub case: Case,
    /// The host's copy of the inputs.
    pub values: &'a [u8],
}

fn map(values: &[f64], function: impl Fn(f64) -> f64) -> Vec<f64> {
    values.iter().copied().map(function).collect()
}

fn pairwise(left: &[f64], right: &[f64], function: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    zip(left, right).map(|(&a, &b)| function(a, b)).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The normalised row, its mean and its scale.
fn normalize(x: &[f64]) -> (Vec<f64>, f64, f64) {
    let centre = mean(x);
    let scale = 1.0 / (mean(&map(x, |x| (x - centre).powi(2))) + LAYER_NORM_EPSILON).sqrt();
    (map(x, |x| (x - centre) * scale), centre, scale)
}

fn softmax(x: &[f64]) -> Vec<f64> {
    let powers = map(x, f64::exp);
    let total: f64 = powers.iter().sum();
    map(&powers, |power| power / total)
}

fn quantize(x: &[f64], largest: f64) -> Vec<Vec<f64>> {
    let scale = x.iter().map(|x| x.abs()).fold(LEAST_MAGNITUDE, f64::max) / largest;
    vec![map(x, |x| x / scale), vec![scale]]
}

impl Reference<'_> {
    fn read(self, input: Input, row: usize) -> Vec<f64> {
        let format = self.case.format;
        let length = self.case.columns * format.size();
        format.decode(&self.values[offset(input, format) + row * length..][..length])
    }

    pub fn target(self, row: usize) -> usize {
        fastrand::Rng::with_seed(row as u64).usize(..self.case.columns)
    }

    /// The mean and the scale that the forward pass saves.
    pub fn statistics(self, row: usize) -> (f64, f64) {
        let (_, mean, scale) = normalize(&self.read(Input::X, row));
        (mean, scale)
    }

    /// A row's part of each result by element or by row, in the order of the parameters.
    pub fn row(self, row: usize) -> Vec<Vec<f64>> {
        let x = self.read(Input::X, row);
        let weighted =
            |values: &[f64]| pairwise(values, &self.read(Input::Weight, 0), |a, b| a * b);
        match self.case.workload {
            // Rounding the sum moves the output by less than its tolerance.
            Workload::AddRmsNorm => {
                let sum = pairwise(&x, &self.read(Input::Y, row), |a, b| a + b);
                let size = (mean(&map(&sum, |x| x * x)) + RMS_NORM_EPSILON).sqrt();
                let out = weighted(&map(&sum, |x| x / size));
                vec![sum, out]
            }
            Workload::LayerNorm => {
                let (normal, mean, scale) = normalize(&x);
                let out = pairwise(&weighted(&normal), &self.read(Input::Bias, 0), |a, b| a + b);
                vec![out, vec![mean], vec![scale]]
            }
            Workload::LayerNormBackward => {
                let (normal, _, scale) = normalize(&x);
                let dy = weighted(&self.read(Input::Y, row));
                let (shift, slope) = (mean(&dy), mean(&pairwise(&dy, &normal, |a, b| a * b)));
                let dx = |dy, normal| scale * (dy - shift - normal * slope);
                vec![pairwise(&dy, &normal, dx)]
            }
            Workload::Softmax => vec![softmax(&x)],
            Workload::CrossEntropy => {
                let (mut gradient, target) = (softmax(&x), self.target(row));
                let loss = -gradient[target].ln();
                gradient[target] -= 1.0;
                vec![vec![loss], gradient]
            }
            Workload::QuantizeI8 => quantize(&x, 127.0),
            Workload::QuantizeE4m3 => quantize(&x, 448.0),
        }
    }

    /// The results by column, which follow the others among the parameters.
    pub fn column_sums(self) -> Vec<Vec<f64>> {
        if self.case.workload != Workload::LayerNormBackward {
            return Vec::new();
        }
        let terms = |row| {
            let (normal, dy) = (
                normalize(&self.read(Input::X, row)).0,
                self.read(Input::Y, row),
            );
            vec![pairwise(&dy, &normal, |a, b| a * b), dy]
        };
        let add = |left, right| {
            let add = |(left, right): (Vec<_>, Vec<_>)| pairwise(&left, &right, |a, b| a + b);
            zip(left, right).map(add).collect()
        };
        let rows = (0..self.case.rows).into_par_iter();
        rows.map(terms).reduce_with(add).unwrap_or_default()
    }
}
