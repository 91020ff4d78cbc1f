//! The examples that work on each row of a matrix.

use bytemuck::Pod;
use cuda_reduce::{ArgMax, Operator, RowMajor, Rows, Sum};
use cuda_reduce_kernels::Kernel;
use cuda_reduce_kernels::examples as k;
use num_complex::Complex32;

use crate::buffer::Buffer;
use crate::cases::plan::{Plan, shape_of};
use crate::device::Shape;
use crate::expect::{expect_close, expect_eq};
use crate::run::Run;

const ULP: f64 = f32::EPSILON as f64;

type RowKernel<In, Out> = Kernel<(*const In, u64, u64, *mut Out, *mut u8, usize)>;

/// Launches a kernel that applies `O` to items of type `T`, as its documentation says to.
fn reduce<In: Pod, Out: Pod, T, O: Operator<T>>(
    run: &Run,
    kernel: RowKernel<In, Out>,
    input: &[In],
    columns: u32,
) -> Vec<Out> {
    let (rows, columns) = (input.len() as u64 / u64::from(columns), u64::from(columns));
    let plan = Plan::suggested::<T, O>(RowMajor::new(rows, columns).launch_to_reduce::<In>());
    let output = run.poisoned(rows as usize);
    plan.with_workspace(run, |workspace, bytes| {
        let args = (&run.upload(input), rows, columns, &output, workspace, bytes);
        run.launch(kernel, plan.shape, args);
    });
    output.download()
}

pub fn complex_row_mean(run: &Run, rows: u32, columns: u32) -> String {
    let input = run.random(rows * columns, |rng| {
        Complex32::new(rng.i8(1..).into(), rng.i8(..0).into())
    });
    let means = reduce::<_, _, Complex32, Sum>(run, k::complex_row_mean, &input, columns);
    for (row, mean) in input.chunks(columns as usize).zip(&means) {
        // Sums of whole numbers below 2^24 are exact, so only the scale and its product round.
        let sum: Complex32 = row.iter().sum();
        for (got, sum) in [(mean.re, sum.re), (mean.im, sum.im)] {
            let expected = f64::from(sum) / f64::from(columns);
            expect_close(got, expected, 2.0 * ULP * expected.abs());
        }
    }
    let Complex32 { re, im } = means[0];
    format!("the first of {rows} rows of {columns} complex numbers has the mean {re:.3}{im:+.3}i")
}

pub fn row_argmax(run: &Run, rows: u32, columns: u32) -> String {
    // Long rows have many ties.
    let input = run.random(rows * columns, |rng| match rng.u8(..) {
        0 => f32::NAN,
        value => -f32::from(value),
    });
    let first_peak = |row: &[f32]| {
        let peak = row.iter().copied().fold(f32::NAN, f32::max);
        row.iter().position(|&value| value == peak).unwrap_or(0) as u32
    };
    let indices = reduce::<_, _, (f32, u32), ArgMax>(run, k::row_argmax, &input, columns);
    expect_eq(
        &indices,
        &Vec::from_iter(input.chunks(columns as usize).map(first_peak)),
    );
    format!(
        "the first of {rows} rows of {columns} peaks in column {}",
        indices[0]
    )
}

/// The suggestion as it is, tuned for the kernel, and with the largest block that the kernel can have.
fn map_shapes<P>(run: &Run, kernel: Kernel<P>, rows: u32, columns: u32) -> [Shape; 3] {
    let (plain, resources) = (
        RowMajor::new(rows.into(), columns.into()).launch_to_map::<f32>(),
        run.resources(kernel),
    );
    [
        shape_of(plain),
        shape_of(plain.tuned_for(resources)),
        Shape::new(2, resources.most_threads()),
    ]
}

pub fn softmax(run: &Run, rows: u32, columns: u32) -> String {
    let [line, ..] = map_shapes(run, k::softmax, rows, columns).map(|shape| {
        check_softmax(run, rows, columns, |input, output| {
            run.launch(
                k::softmax,
                shape,
                (input, u64::from(rows), u64::from(columns), output),
            )
        })
    });
    line
}

pub fn spilling_softmax(run: &Run, rows: u32, columns: u32) {
    assert!(run.resources(k::spilling_softmax).registers > 128);
    for shape in map_shapes(run, k::spilling_softmax, rows, columns) {
        check_softmax(run, rows, columns, |input, output| {
            let held = run.zeroed(shape.threads());
            run.launch(
                k::spilling_softmax,
                shape,
                (input, u64::from(rows), u64::from(columns), output, &held),
            )
        });
    }
}

fn check_softmax(
    run: &Run,
    rows: u32,
    columns: u32,
    launch: impl Fn(&Buffer<f32>, &Buffer<f32>),
) -> String {
    const SPREAD: f32 = 16.0;
    // The plain `exp` of these overflows. Some are masked out, but never a whole row.
    let mut input = run.random(rows * columns, |rng| 100.0 + SPREAD * rng.f32());
    for row in input.chunks_mut(columns as usize) {
        row.iter_mut()
            .skip(1)
            .step_by(5)
            .for_each(|x| *x = f32::NEG_INFINITY);
    }
    let output = run.poisoned(input.len());
    launch(&run.upload(&input), &output);

    // `exp(d)` is within 2 + 1.5 |d| ulp. The numerator has one. A term of the sum has one, and a
    // rounding, at each of its at most `columns` merges, and their `d` add up to at most the spread.
    let relative_bound = (3.0 * f64::from(SPREAD) + 3.0 * f64::from(columns) + 6.0) * ULP;
    let (output, width) = (output.download(), columns as usize);
    for (row, got) in input.chunks(width).zip(output.chunks(width)) {
        let total: f64 = row.iter().map(|&x| f64::from(x).exp()).sum();
        for (&x, &got) in row.iter().zip(got) {
            let expected = f64::from(x).exp() / total;
            expect_close(got, expected, expected * relative_bound);
        }
    }
    let sum: f64 = output[..width].iter().copied().map(f64::from).sum();
    format!("the softmax of the first of {rows} rows of {columns} sums to {sum:.6}")
}

pub fn layer_norm(run: &Run, rows: u32, columns: u32) -> String {
    let [line, ..] = map_shapes(run, k::layer_norm, rows, columns)
        .map(|shape| check_layer_norm(run, rows, columns, shape));
    line
}

fn check_layer_norm(run: &Run, rows: u32, columns: u32, shape: Shape) -> String {
    const PEAK: f32 = 3.0;
    let input = run.random(rows * columns, |rng| PEAK * rng.f32());
    let [weight, bias] = [(); 2].map(|()| run.random(columns, |rng| 0.5 + rng.f32()));
    let (output, [height, width]) = (run.poisoned(input.len()), [rows, columns].map(u64::from));
    let [values, weights, biases] = [&input, &weight, &bias].map(|values| run.upload(values));
    run.launch(
        k::layer_norm,
        shape,
        (&values, height, width, &weights, &biases, &output),
    );

    let (output, width, count) = (output.download(), columns as usize, f64::from(columns));
    for (row, got) in input.chunks(width).zip(output.chunks(width)) {
        let row = row.iter().copied().map(f64::from);
        let mean = row.clone().sum::<f64>() / count;
        let variance = row.clone().map(|x| (x - mean).powi(2)).sum::<f64>() / count;
        let deviation = (variance + f64::from(k::EPSILON)).sqrt();
        // Each of at most `count` merges moves the mean by up to 3 ulp of the peak. That error, in
        // deviations, also bounds the deviation's own. The epilogue adds a few roundings.
        let error = (3.0 * count + 4.0) * ULP * f64::from(PEAK) / deviation;
        for (column, x) in row.enumerate() {
            let (score, weight) = ((x - mean) / deviation, f64::from(weight[column]));
            let expected = score * weight + f64::from(bias[column]);
            expect_close(got[column], expected, weight * (1.0 + score.abs()) * error);
        }
    }
    format!(
        "the layer norm of {rows} rows of {columns} starts with {:.4}",
        output[0]
    )
}
