//! The same few jobs in each layout, named `JOB_LAYOUT_TYPE`.
//!
//! The host launches all alike, so each takes parameters that only some layouts use.

#![allow(unused_variables)]

use core::slice::from_raw_parts;
use cuda_reduce::{
    AcrossAxis, AlongAxis, ColumnMajor, Convert, LogSumExp, Matrix, MatrixMut, MeanVariance,
    Moments, Ragged, Row, RowMajor, RowPlan, Rows, Sum, SumAs, Workspace, for_each_row, map_rows,
    reduce_rows,
};
use half::bf16;

/// The layout that the host describes by three numbers, and by offsets if it is ragged.
macro_rules! layout {
    (row_major, $rows:ident, $columns:ident, $stride:ident, $offsets:ident) => {
        RowMajor::new($rows, $columns).with_stride($stride)
    };
    (column_major, $rows:ident, $columns:ident, $unused:ident, $offsets:ident) => {
        ColumnMajor::new($rows, $columns)
    };
    (along_axis, $outer:ident, $middle:ident, $inner:ident, $offsets:ident) => {
        AlongAxis::new($outer, $middle, $inner)
    };
    (across_axis, $outer:ident, $middle:ident, $inner:ident, $offsets:ident) => {
        AcrossAxis::new($outer, $middle, $inner)
    };
    (ragged, $rows:ident, $mean:ident, $unused:ident, $offsets:ident) => {
        Ragged::new(from_raw_parts($offsets, $rows as usize + 1))
    };
}

/// The host plans ragged rows as even ones.
macro_rules! plan {
    (ragged, $plan:ident, $offsets:ident) => {{
        let count = $plan.rows().count() as usize;
        $plan.with_rows(Ragged::new(from_raw_parts($offsets, count + 1)))
    }};
    ($layout:ident, $plan:ident, $offsets:ident) => {
        $plan
    };
}

macro_rules! reduction {
    ($name:ident, $layout:ident, $type:ty => $result:ty, $op:expr, $finish:expr) => {
        kernels! {
            fn $name(
                input: *const $type, length: u64, a: u64, b: u64, c: u64, offsets: *const u32,
                output: *mut $result, workspace: *mut u8, workspace_bytes: usize,
            ) {
                let (values, rows) = (from_raw_parts(input, length as usize), layout!($layout, a, b, c, offsets));
                let emit = |row, result| output.add(row as usize).write($finish(result));
                reduce_rows(values, rows, $op, Workspace::new(workspace, workspace_bytes), emit);
            }
        }
    };
}

macro_rules! softmax {
    ($name:ident, $layout:ident) => {
        kernels! {
            fn $name(input: *const f32, length: u64, a: u64, b: u64, c: u64, offsets: *const u32, output: *mut f32) {
                let (values, rows) = (from_raw_parts(input, length as usize), layout!($layout, a, b, c, offsets));
                map_rows(values, rows, LogSumExp, output, |x, softmax, _| softmax.probability(x));
            }
        }
    };
}

macro_rules! program {
    ($name:ident, $layout:ident, $plan:ty, $type:ty, $program:ident) => {
        kernels! {
            fn $name(plan: $plan, input: *const $type, offsets: *const u32, output: *mut $type) {
                let plan = plan!($layout, plan, offsets);
                $program(plan, Matrix::from_raw(input, plan.rows()), MatrixMut::new(output, plan.rows()))
            }
        }
    };
}

#[inline(always)]
fn subtract_max<T: Convert, L: Rows>(
    plan: RowPlan<T, L>,
    x: Matrix<&[T], L>,
    out: MatrixMut<T, L>,
) {
    for_each_row(
        plan,
        inlined!(|row: Row<T>| {
            let x = row.load(x).widen();
            row.store(&out, (x - row.max(x)).narrow());
        }),
    );
}

#[inline(always)]
fn wrapping_subtract_max<L: Rows>(
    plan: RowPlan<u8, L>,
    x: Matrix<&[u8], L>,
    out: MatrixMut<u8, L>,
) {
    for_each_row(
        plan,
        inlined!(|row: Row<u8>| {
            let x = row.load(x);
            let max = row.max(x);
            row.store(&out, x.map(move |x| x.wrapping_sub(max)));
        }),
    );
}

macro_rules! for_each_type {
    ($($layout:ident planned as $planned:ident),*) => {pastey::paste! {$(
        reduction!([<row_sum_ $layout _f32>], $layout, f32 => f32, Sum, |sum| sum);
        reduction!([<row_sum_ $layout _bf16>], $layout, bf16 => f32, SumAs::<f32>::new(), |sum| sum);
        reduction!([<row_sum_ $layout _u8>], $layout, u8 => f32, SumAs::<u32>::new(), |sum| sum as f32);
        program!([<subtract_max_ $layout _f32>], $layout, RowPlan<f32, $planned>, f32, subtract_max);
        program!([<subtract_max_ $layout _bf16>], $layout, RowPlan<bf16, $planned>, bf16, subtract_max);
        program!([<subtract_max_ $layout _u8>], $layout, RowPlan<u8, $planned>, u8, wrapping_subtract_max);
    )*}};
}

for_each_type!(
    row_major planned as RowMajor,
    column_major planned as ColumnMajor,
    along_axis planned as AlongAxis,
    across_axis planned as AcrossAxis,
    ragged planned as RowMajor
);

softmax!(softmax_column_major_f32, column_major);
softmax!(softmax_along_axis_f32, along_axis);
reduction!(
    mean_variance_across_axis_f32, across_axis, f32 => [f32; 2], MeanVariance,
    |moments: Moments<f32>| [moments.mean, moments.variance]
);
