//! The right form of each call in `rejected`, so that those fail for the reason intended.

use cuda_reduce::*;

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Unpadded(u32, u32);

fn main() {
    let results = sim::run_block(8, |_| {
        (
            block_reduce(Unpadded(1, 2), |a: Unpadded, _: Unpadded| a).1,
            block_reduce(1_u32, Xor),
            block_reduce(1_i32, SumAs::<i64>::new()),
            block_reduce((1.0_f32, 5_u32), ArgMax).1,
            Lanes::<8>::new().sum(1),
        )
    });
    assert_eq!(results.unwrap(), [(2, 0, 8, 5, 8); 8]);
}
