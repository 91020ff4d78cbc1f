//! Kernels with no reduction in them, which test the harness itself.

use cuda_reduce::thread;

map_kernels! {
    copy<T in [u8, u64]>: T => T = |value| value;
}

kernels! {
    fn write_ranks(output: *mut u64) {
        *output.add(thread::global_rank() as usize) = thread::global_rank();
    }

    /// Parameters of mixed sizes, so that a fault in their layout shows.
    fn echo_parameters(byte: u8, output: *mut f64, float: f32, long: u64, short: i16) {
        *output.cast() = [byte as f64, float as f64, long as f64, short as f64];
    }

    fn panic_if(condition: u32) {
        assert!(condition == 0, "asked to panic");
    }
}
