//! The forward passes of the norms.

use std::fmt::Debug;

use cuda_reduce::{Convert, RowMajor, RowPlan, Rows};
use cuda_reduce_kernels::{Kernel, fused as k};

use super::inputs::{activations, by_column, exact, exact_rows};
use super::launches::launches;
use crate::expect::{about, expect_eq};
use crate::reference::{Bounded, expect_bounded};
use crate::run::Run;

type AddRmsNorm<T> = Kernel<(RowPlan<T>, *const T, *mut T, *const T, *mut T)>;
type LayerNorm<T> = Kernel<(
    RowPlan<T>,
    *const T,
    *const T,
    *const T,
    *mut T,
    *mut f32,
    *mut f32,
)>;

fn inverse_rms(row: &[Bounded], epsilon: f32) -> Bounded {
    (Bounded::mean(row.iter().map(|&x| x * x)) + Bounded::exact(epsilon)).rsqrt()
}

/// A row's mean, and the scale that brings its variance to 1.
pub fn mean_and_scale(row: &[Bounded]) -> (Bounded, Bounded) {
    let mean = Bounded::mean(row.iter().copied());
    let centred = Vec::from_iter(row.iter().map(|&x| x - mean));
    (mean, inverse_rms(&centred, k::layer_norm::EPSILON))
}

pub fn add_rms_norm<T: Convert + Debug>(
    run: &Run,
    kernel: AddRmsNorm<T>,
    matrix: RowMajor,
) -> String {
    let [x, residual] = [(); 2].map(|()| activations::<T>(run, matrix));
    let weight = by_column::<T>(run, matrix);
    // The norm is of the sums as they are stored.
    let sums = Vec::from_iter(
        x.iter()
            .zip(&residual)
            .map(|(x, old)| T::narrow(old.widen() + x.widen())),
    );
    let mut expected = Vec::new();
    for row in exact_rows(&sums, matrix) {
        let scale = inverse_rms(&row, k::add_rms_norm::EPSILON);
        expected.extend(
            row.iter()
                .zip(exact(&weight))
                .map(|(&x, weight)| x * scale * weight),
        );
    }

    let (x, weight) = (run.upload(&x), run.upload(&weight));
    for (plan, shape) in launches(run, kernel, matrix.plan()) {
        let (residual, out) = (run.upload(&residual), run.poisoned::<T>(sums.len()));
        run.launch(kernel, shape, (plan, &x, &residual, &weight, &out));
        about("the residual", || expect_eq(&residual.download(), &sums));
        expect_bounded("the norm", &out.download(), &expected);
    }
    format!(
        "add + RMS norm of {} x {}: the residual is exact",
        matrix.count(),
        matrix.columns()
    )
}

pub fn layer_norm<T: Convert>(run: &Run, kernel: LayerNorm<T>, matrix: RowMajor) -> String {
    let x = activations::<T>(run, matrix);
    let [weight, bias] = [(); 2].map(|()| by_column::<T>(run, matrix));
    let rows = exact_rows(&x, matrix);
    let (means, scales): (Vec<_>, Vec<_>) = rows.iter().map(|row| mean_and_scale(row)).unzip();
    let mut expected = Vec::new();
    for (row, (&mean, &scale)) in rows.iter().zip(means.iter().zip(&scales)) {
        let affine = exact(&weight).into_iter().zip(exact(&bias));
        expected.extend(
            row.iter()
                .zip(affine)
                .map(|(&x, (weight, bias))| (x - mean) * scale * weight + bias),
        );
    }

    let [x, weight, bias] = [x, weight, bias].map(|values| run.upload(&values));
    for (plan, shape) in launches(run, kernel, matrix.plan()) {
        let out = run.poisoned::<T>(expected.len());
        let saved = [(); 2].map(|()| run.poisoned::<f32>(rows.len()));
        run.launch(
            kernel,
            shape,
            (plan, &x, &weight, &bias, &out, &saved[0], &saved[1]),
        );
        expect_bounded("the means", &saved[0].download(), &means);
        expect_bounded("the scales", &saved[1].download(), &scales);
        expect_bounded("the norm", &out.download(), &expected);
    }
    format!(
        "layer norm of {} x {}, with each row's mean and scale",
        matrix.count(),
        matrix.columns()
    )
}
