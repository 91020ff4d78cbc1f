//! Quantisation, by row and by groups.

use cuda_reduce::{Convert, RowMajor, RowPlan, Rows};
use cuda_reduce_kernels::{Kernel, fused as k};
use float8::F8E4M3;

use super::inputs::{activations, exact_rows};
use super::launches::launches;
use crate::case::Table;
use crate::reference::{Bounded, expect_bounded};
use crate::run::Run;

type Quantize<T, Q> = Kernel<(RowPlan<T>, *const T, *mut Q, *mut f32)>;

/// Seven rows of 2,688 values, as more groups of 128 than an H100 has multiprocessors.
const GROUPS: RowMajor = RowMajor::new(7 * 2688 / 128, 128);

pub fn add(table: &mut Table) {
    table.add_named(
        "quantize_groups_i8_bf16",
        k::quantize_i8_bf16,
        |run, kernel| drop(to_i8(run, kernel, GROUPS)),
    );
    table.add_named(
        "quantize_groups_i8_f32",
        k::quantize_i8_f32,
        |run, kernel| drop(to_i8(run, kernel, GROUPS)),
    );
    table.add_named(
        "quantize_groups_e4m3_bf16",
        k::quantize_e4m3_bf16,
        |run, kernel| drop(to_e4m3(run, kernel, GROUPS)),
    );
    table.add_named(
        "quantize_groups_e4m3_f32",
        k::quantize_e4m3_f32,
        |run, kernel| drop(to_e4m3(run, kernel, GROUPS)),
    );
}

pub fn to_i8<T: Convert>(run: &Run, kernel: Quantize<T, i8>, matrix: RowMajor) -> String {
    quantize(run, kernel, matrix, 127.0)
}

pub fn to_e4m3<T: Convert>(run: &Run, kernel: Quantize<T, F8E4M3>, matrix: RowMajor) -> String {
    quantize(run, kernel, matrix, 448.0)
}

fn quantize<T: Convert, Q: Convert>(
    run: &Run,
    kernel: Quantize<T, Q>,
    matrix: RowMajor,
    limit: f32,
) -> String {
    let x = activations::<T>(run, matrix);
    let (mut scales, mut expected) = (Vec::new(), Vec::new());
    for row in exact_rows(&x, matrix) {
        let peak = row
            .iter()
            .map(|x| x.value.abs() as f32)
            .fold(k::quantize::LEAST_PEAK, f32::max);
        let scale = Bounded::exact(peak) * Bounded::exact(limit).recip();
        scales.push(scale);
        expected.extend(row.iter().map(|&x| x * scale.recip()));
    }

    let x = run.upload(&x);
    for (plan, shape) in launches(run, kernel, matrix.plan()) {
        let outputs = (
            run.poisoned::<Q>(expected.len()),
            run.poisoned::<f32>(scales.len()),
        );
        run.launch(kernel, shape, (plan, &x, &outputs.0, &outputs.1));
        expect_bounded("the scales", &outputs.1.download(), &scales);
        expect_bounded("the values", &outputs.0.download(), &expected);
    }
    format!(
        "{} groups of {}, each scaled to ±{limit}",
        matrix.count(),
        matrix.columns()
    )
}
