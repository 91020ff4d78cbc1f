//! Runs the kernel on the CPU, where a race or a missed call is an error.

use cuda_reduce::sim::{Error, Launch};
use rustc_nvptx_kernels::{THREADS, sum_and_peak};

#[test]
fn a_partly_filled_block_ignores_its_spare_threads() -> Result<(), Error> {
    // All negative, so that a spare thread's zero would show as the peak.
    let input: Vec<f32> = (1..=300).map(|i| -i as f32).collect();
    let (mut sums, mut peaks) = ([f32::NAN; 2], [f32::NAN; 2]);
    let (sums_out, peaks_out) = (sums.as_mut_ptr(), peaks.as_mut_ptr());

    Launch::new(2, THREADS as u32).run(|| {
        // SAFETY: there is a place for each of the two blocks.
        unsafe { sum_and_peak(&input, sums_out, peaks_out) }
    })?;

    assert_eq!(sums, [-32_896.0, -12_254.0]);
    assert_eq!(peaks, [-1.0, -257.0]);
    Ok(())
}
