//! Launches the kernel, and checks its answer against the CPU's.

use std::error::Error;

use cust::prelude::*;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));
/// The block size that the kernel expects.
const THREADS: usize = 256;

fn main() -> Result<(), Box<dyn Error>> {
    // Whole numbers, so that a sum is exact in any order. The last block is partly filled.
    let input: Vec<f32> = (0..1000).map(|i| (i * 37 % 101 - i) as f32).collect();
    let blocks = input.len().div_ceil(THREADS);

    let _context = cust::quick_init()?;
    let module = Module::from_ptx(PTX, &[])?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let values = DeviceBuffer::from_slice(&input)?;
    let sums = DeviceBuffer::<f32>::zeroed(blocks)?;
    let peaks = DeviceBuffer::<f32>::zeroed(blocks)?;
    // SAFETY: the shape and the buffers are those that the kernel asks for.
    unsafe {
        launch!(module.sum_and_peak<<<blocks as u32, THREADS as u32, 0, stream>>>(
            values.as_device_ptr(),
            values.len(),
            sums.as_device_ptr(),
            peaks.as_device_ptr()
        ))?;
    }
    stream.synchronize()?;

    let (sums, peaks) = (sums.as_host_vec()?, peaks.as_host_vec()?);
    for (block, part) in input.chunks(THREADS).enumerate() {
        let (sum, peak) = (sums[block], peaks[block]);
        println!("block {block}: sum {sum}, peak {peak}");
        assert_eq!(sum, part.iter().sum::<f32>());
        assert_eq!(Some(peak), part.iter().copied().reduce(f32::max));
    }
    println!("all {blocks} blocks match the CPU");
    Ok(())
}
