//! `grid_reduce` and `grid_reduce_array`.

use cuda_reduce::{grid_reduce, grid_reduce_array, thread};

use crate::reductions::*;

/// # Safety
/// The job's pointers are valid.
#[inline(always)]
unsafe fn deliver<R: Reduction>(job: Job<R::Value, R::Answer>, output: Option<R::Output>) {
    if let Some(output) = output {
        assert!(
            thread::rank() == 0,
            "the result goes to a block's first thread"
        );
        // SAFETY: passed on to the caller.
        unsafe { job.deliver(0, R::answer(output)) };
    }
}

macro_rules! reducing {
    ($(|$job:ident, $operator:ident, $R:ident| $call:expr => { $($name:ident: $type:ty),* $(,)? })*) => {kernels! {$($(
        fn $name($job: Job<<$type as Reduction>::Value, <$type as Reduction>::Answer>) {
            type $R = $type;
            let $operator = $R::operator();
            deliver::<$R>($job, $call)
        }
    )*)*}};
}

reducing! {
    |job, op, R| grid_reduce_array(R::input(job.slices()), op, job.workspace()) => {
        byte_sum: ByteSum, peak_byte: PeakByte, least_byte: LeastByte, bitwise: Bitwise,
        float_sum: FloatSum, statistics: Statistics, normaliser: Normaliser, extrema: Extrema,
        arg_extrema: ArgExtrema, dot: Dot, generated: Generated, places: Places,
        affine_maps: AffineMaps, loudest: Loudest, matrices: Matrices,
        length: Length, double_statistics: DoubleStatistics,
    }
    |job, op, R| grid_reduce(*job.values.add(thread::global_rank() as usize), op, job.workspace()) => {
        per_thread_float_sum: FloatSum, per_thread_energies: Energies,
        per_thread_bare_matrices: BareMatrices, spilling_records: Records,
    }
}
