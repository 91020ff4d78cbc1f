use cuda_reduce::*;

fn main() {
    block_reduce((1.0_f32, 5_i32), ArgMax);
}
