//! Kernels that tempt a compiler to copy a reduction into the arms of a branch.

use cuda_reduce::{block_reduce_max, thread};

kernels! {
    fn guarded_max_f32(input: *const f32, output: *mut f32, len: usize) {
        let index = thread::global_rank() as usize;
        let value = if index < len { *input.add(index) } else { f32::NEG_INFINITY };
        let max = block_reduce_max(value);
        if index < len {
            *output.add(index) = max;
        }
    }
}
