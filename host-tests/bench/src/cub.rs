//! CUB's device-wide functions.

use std::path::Path;

use anyhow::{Result, ensure};
use cust::memory::DeviceBuffer;
use cust::sys::CUstream;
use libloading::Library;

const STORAGE_BYTES: usize = 64 << 20;

/// The start of a [`Job`]. Addresses are the device's.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Operands {
    pub input: u64,
    pub rows: u64,
    pub columns: u64,
    /// Of ragged rows.
    pub offsets: u64,
    pub output: u64,
}

/// `Job` in `peers/device_wide.cu`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Job {
    operands: Operands,
    storage: u64,
    storage_bytes: usize,
    stream: CUstream,
}

pub struct Cub {
    library: &'static Library,
    storage: DeviceBuffer<u8>,
}

impl Cub {
    pub fn load(folder: &Path) -> Result<Self> {
        // SAFETY: its initialisers only register its kernels, and it is never unloaded.
        let library =
            unsafe { Library::new(std::path::absolute(folder.join("peers/device_wide.so"))?) }?;
        Ok(Self {
            library: Box::leak(Box::new(library)),
            storage: DeviceBuffer::zeroed(STORAGE_BYTES)?,
        })
    }

    /// Each form that CUB has for the workload, with its storage allocated beforehand.
    pub fn calls(
        &self,
        workload: &str,
        operands: Operands,
        stream: CUstream,
    ) -> Vec<(&'static str, impl Fn() -> Result<()> + use<>)> {
        let job = Job {
            operands,
            storage: self.storage.as_device_ptr().as_raw(),
            storage_bytes: STORAGE_BYTES,
            stream,
        };
        let find = |form| {
            let name = format!("{workload}_{form}");
            // SAFETY: all of the library's functions have this type.
            let function = *unsafe {
                self.library
                    .get::<unsafe extern "C" fn(Job) -> i32>(name.as_bytes())
            }
            .ok()?;
            let call = move || {
                // SAFETY: the buffers fit the largest case.
                let status = unsafe { function(job) };
                ensure!(status == 0, "{name} gave CUDA error {status}");
                Ok(())
            };
            Some((form, call))
        };
        ["cub", "cub_fixed", "cub_offsets"]
            .into_iter()
            .filter_map(find)
            .collect()
    }
}
