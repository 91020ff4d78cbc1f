use cuda_reduce::*;

fn main() {
    Lanes::<7>::new();
}
