use cuda_reduce::*;

#[repr(C)]
#[derive(Clone, Copy)]
struct Padded(u8, u32);

fn main() {
    block_reduce(Padded(1, 2), |a: Padded, _: Padded| a);
}
