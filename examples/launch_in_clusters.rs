//! Launches a kernel in clusters, for which `cust` 0.3.2 has no call. It needs a driver for CUDA 12.

use std::ffi::{c_int, c_void};
use std::ptr;

use cust::function::Function;
use cust::stream::Stream;
use cust::sys::{CUfunction, CUstream};

const CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION: c_int = 4;
const CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED: c_int = 14;
const MOST_PORTABLE_BLOCKS: u32 = 8;

/// `CUlaunchAttribute`, whose value is a union of 64 bytes.
#[repr(C, align(8))]
struct Attribute {
    id: c_int,
    padding: u32,
    value: [u32; 16],
}

/// `CUlaunchConfig`.
#[repr(C)]
struct Config {
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    stream: CUstream,
    attributes: *const Attribute,
    attribute_count: u32,
}

// `cust`'s enums are older than these attributes, and than the errors of clusters.
unsafe extern "C" {
    fn cuFuncSetAttribute(kernel: CUfunction, attribute: c_int, value: c_int) -> c_int;
    fn cuLaunchKernelEx(
        config: *const Config,
        kernel: CUfunction,
        params: *const *mut c_void,
        extra: *mut *mut c_void,
    ) -> c_int;
}

/// As `Stream::launch`, in clusters of up to 16 blocks that fill the `grid`, which is in blocks too.
/// An error is the number of the driver's `CUresult`.
///
/// # Safety
/// `params` must have the address of each of the kernel's parameters, and the kernel must be sound
/// with them.
pub unsafe fn launch_in_clusters(
    stream: &Stream,
    kernel: &Function,
    grid: [u32; 3],
    cluster: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    params: &[*mut c_void],
) -> Result<(), c_int> {
    let check = |status| if status == 0 { Ok(()) } else { Err(status) };
    if cluster.iter().product::<u32>() > MOST_PORTABLE_BLOCKS {
        let allowed = CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED;
        // SAFETY: the kernel is loaded.
        check(unsafe { cuFuncSetAttribute(kernel.to_raw(), allowed, 1) })?;
    }
    let mut dimensions = Attribute {
        id: CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
        padding: 0,
        value: [0; 16],
    };
    dimensions.value[..3].copy_from_slice(&cluster);
    let config = Config {
        grid,
        block,
        shared_bytes,
        stream: stream.as_inner(),
        attributes: &dimensions,
        attribute_count: 1,
    };
    // SAFETY: the structs have the driver's layout, and the caller vouches for the rest.
    check(unsafe { cuLaunchKernelEx(&config, kernel.to_raw(), params.as_ptr(), ptr::null_mut()) })
}
