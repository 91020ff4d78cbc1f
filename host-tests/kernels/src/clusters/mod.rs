//! Clusters. A build for a chip without them has only the kernel that asks for its place.

#![allow(
    unexpected_cfgs,
    reason = "only rustc_codegen_nvvm has `compute_` features"
)]

use cuda_reduce::thread;

map_kernels! {
    place: u32 => [u32; 2] = |_| [thread::cluster_rank(), thread::cluster_size()];
}

macro_rules! with_clusters {
    ($($item:item)*) => {$(
        #[cfg(not(any(
            all(target_feature = "sm_70", not(target_feature = "sm_90")),
            all(target_feature = "compute_70", not(target_feature = "compute_90")),
        )))]
        $item
    )*};
}

with_clusters! {
    // A debug build is slow to assemble, so it has only the hazards.
    #[cfg(not(all(target_arch = "nvptx64", debug_assertions)))]
    pub mod calls;
    pub mod hazards;
    #[cfg(not(all(target_arch = "nvptx64", debug_assertions)))]
    pub mod stress;
}
