use cuda_reduce::*;

fn main() {
    block_reduce(1_i64, SumAs::<i32>::new());
}
