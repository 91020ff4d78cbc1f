//! `reduce_rows` and `map_rows`.

use bytemuck::Pod;
use cuda_reduce::{Max, MeanVariance, RawSlice, Rows, Sum, map_rows, reduce_rows};

use crate::Matrix;
use crate::reductions::*;

/// # Safety
/// The job's pointers are valid.
#[inline(always)]
unsafe fn reduce<R: Reduction>(job: Job<R::Value, R::Answer>, rows: impl Rows) {
    // SAFETY: passed on to the caller.
    unsafe {
        let emit = |row, output| job.deliver(row, R::answer(output));
        reduce_rows(
            R::input(job.slices()),
            rows,
            R::operator(),
            job.workspace(),
            emit,
        );
    }
}

/// # Safety
/// The job's pointers are valid. The output may be the values.
#[inline(always)]
unsafe fn map<R: Reduction<Item: Pod>, U: Pod>(job: Job<R::Value, U>, rows: impl Rows) {
    let epilogue = |item, output, at| stamp(item, R::answer(output), at);
    // SAFETY: passed on to the caller.
    unsafe {
        let input = R::input(Sources {
            values: RawSlice::new(job.values, job.len),
            weights: RawSlice::new(job.weights, job.weights_len),
            terms: job.terms,
        });
        map_rows(input, rows, R::operator(), job.output, epilogue);
    }
}

macro_rules! reducing {
    ($(|$job:ident| $rows:expr => { $($name:ident: $R:ty),* $(,)? })*) => {kernels! {$($(
        fn $name($job: Job<<$R as Reduction>::Value, <$R as Reduction>::Answer>) {
            reduce::<$R>($job, $rows)
        }
    )*)*}};
}

macro_rules! mapping {
    ($(|$job:ident| $rows:expr => { $($name:ident: $R:ty => $U:ty),* $(,)? })*) => {kernels! {$($(
        fn $name($job: Job<<$R as Reduction>::Value, $U>) {
            map::<$R, $U>($job, $rows)
        }
    )*)*}};
}

reducing! {
    |job| job.row_major() => {
        byte_sum: ByteSum, bitwise: Bitwise, float_sum: FloatSum, precise_sum: PreciseSum,
        statistics: Statistics, normaliser: Normaliser, extrema: Extrema, arg_extrema: ArgExtrema,
        dot: Dot, generated: Generated, readers: Readers, places: Places, energies: Energies,
        affine_maps: AffineMaps, loudest: Loudest, matrices: Matrices, length: Length,
    }
    |job| job.column_major() => { column_major_places: Places, column_major_affine_maps: AffineMaps, column_major_survey: Survey }
    |job| job.along_axis() => { along_axis_places: Places }
    |job| job.across_axis() => { across_axis_places: Places, across_axis_affine_maps: AffineMaps }
    |job| job.ragged(job.narrow_offsets) => { ragged_places: Places, ragged_readers: Readers }
    |job| job.ragged(job.narrow_offsets.cast::<i32>()) => { signed_ragged_survey: Survey }
    |job| job.ragged(job.wide_offsets) => { ragged_affine_maps: AffineMaps }
    |job| job.row_major().batch_invariant() => { invariant_sum: FloatSum, invariant_generated: Generated }
    |job| job.column_major().batch_invariant() => { invariant_column_major_sum: FloatSum }
    |job| job.ragged(job.narrow_offsets).batch_invariant() => { invariant_ragged_sum: FloatSum }
}

// Outputs as wide as the values, narrower and wider.
mapping! {
    |job| job.row_major() => {
        map_bytes: ByteSum => u8, map_dot: Dot => u16, map_places: Places => [u32; 3],
        map_affine_maps: AffineMaps => Affine, map_matrices: Matrices => Matrix,
    }
    |job| job.column_major() => { map_column_major_places: Places => u64 }
    |job| job.along_axis() => { map_along_axis_places: Places => u64 }
    |job| job.across_axis() => { map_across_axis_dot: Dot => u16 }
    |job| job.ragged(job.narrow_offsets) => { map_ragged_places: Places => u64 }
    |job| job.ragged(job.wide_offsets) => { map_ragged_affine_maps: AffineMaps => Affine }
    |job| job.row_major().batch_invariant() => { map_invariant_sum: FloatSum => u32 }
}

kernels! {
    fn map_column_major_to_mean(job: Job<f32, f32>) {
        map_rows(job.slices().values, job.column_major(), MeanVariance, job.output, |_, moments, _| moments.mean);
    }

    /// Each row's output is its sum and its maximum.
    fn two_calls_on_one_workspace(job: Job<u32, [u32; 2]>) {
        let (values, workspace) = (job.slices().values, job.workspace());
        reduce_rows(values, job.row_major(), Sum, workspace, |row, sum| (*job.output.add(row as usize))[0] = sum);
        reduce_rows(values, job.row_major(), Max, workspace, |row, max| (*job.output.add(row as usize))[1] = max);
    }
}
