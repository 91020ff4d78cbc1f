//! What a host build without the simulator gets. Rust-CUDA's kernel crates must compile for the
//! host, but nothing calls their kernels there.

use super::Redux;
use core::sync::atomic::Ordering;

macro_rules! unavailable {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {$(
        pub fn $name($(_: $parameter),*) $(-> $result)? {
            panic!("cuda_reduce runs on a GPU, or on a CPU with its feature `sim`")
        }
    )*};
}

pub struct Collective;

unavailable! {
    thread_idx() -> [u32; 3];
    block_idx() -> [u32; 3];
    block_dim() -> [u32; 3];
    grid_dim() -> [u32; 3];
    has_redux() -> bool;
    enter(&'static str) -> Collective;
    barrier();
    sync_warp(u32);
    shuffle(u32, u32, u32) -> u32;
    ballot(u32, bool) -> u32;
    redux(u32, u32, Redux) -> u32;
    shared(&'static str, usize) -> *mut u8;
    dynamic_shared() -> (*mut u8, usize);
    read(*const u8, &mut [u8]);
    read_leftover(*const u8, &mut [u8]);
    write(*mut u8, &[u8]);
    merge(*mut u32, u32, Redux);
    read_global(*const u8, &mut [u8]);
    write_global(*mut u8, &[u8]);
    atomic_inc(*mut u32, u32, Ordering) -> u32;
    atomic_load(*const u64) -> u64;
    atomic_swap(*mut u64, u64) -> u64;
}

pub fn trap(reason: &'static str) -> ! {
    panic!("{reason}")
}
