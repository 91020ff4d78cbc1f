//! What a host build without the simulator gets. Rust-CUDA's kernel crates must compile for the
//! host, but nothing calls their kernels there.

use super::IntegerOp;
use core::ops::Range;

pub enum Arrival {
    Release,
    AfterReads,
}

macro_rules! unavailable {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {$(
        pub fn $name($(_: $parameter),*) $(-> $result)? {
            panic!("cuda_reduce runs on a GPU, or on a CPU with its feature `sim`")
        }
    )*};
}

unavailable! {
    thread_idx() -> [u32; 3];
    block_idx() -> [u32; 3];
    block_dim() -> [u32; 3];
    grid_dim() -> [u32; 3];
    has_redux() -> bool;
    has_clusters() -> bool;
    cluster_size() -> u32;
    cluster_rank() -> u32;
    cluster_idx() -> [u32; 3];
    cluster_grid_dim() -> [u32; 3];
    cluster_arrive(Arrival);
    cluster_wait();
    write_to_block(u32, *mut u8, &[u8]);
    barrier();
    named_barrier(u32, Range<u32>);
    sync_warp(u32);
    shuffle(u32, u32, u32) -> u32;
    ballot(u32, bool) -> u32;
    redux(u32, u32, IntegerOp) -> u32;
    shared_instance(&'static str, usize, usize) -> *mut u8;
    dynamic_shared() -> (*mut u8, usize);
    read(*const u8, &mut [u8]);
    read_uninit(*const u8, &mut [u8]);
    write(*mut u8, &[u8]);
    merge(*mut u32, u32, IntegerOp);
    atomic_add(*mut u64, u64) -> u64;
    atomic_swap(*mut u64, u64) -> u64;
}

pub fn trap(reason: &'static str) -> ! {
    panic!("{reason}")
}
