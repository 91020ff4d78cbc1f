//! CUB's device-wide functions.

use std::path::Path;

use anyhow::{Result, ensure};
use cust::memory::DeviceBuffer;
use cust::sys::CUstream;
use libloading::Library;

use super::WORKSPACE_BYTES;
use super::workloads::{Buffers, Case};

/// `Job` in `peers/device_wide.cu`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Job {
    input: u64,
    rows: u64,
    columns: u64,
    output: u64,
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
            storage: DeviceBuffer::zeroed(WORKSPACE_BYTES)?,
        })
    }

    /// Each form that CUB has for the case, with its storage allocated beforehand.
    pub fn calls(
        &self,
        case: Case,
        buffers: Buffers,
        stream: CUstream,
    ) -> Vec<(&'static str, impl Fn() -> Result<()> + use<>)> {
        let (Case { rows, columns, .. }, Buffers { input, output, .. }) = (case, buffers);
        let job = Job {
            input,
            rows,
            columns,
            output,
            storage: self.storage.as_device_ptr().as_raw(),
            storage_bytes: WORKSPACE_BYTES,
            stream,
        };
        let find = |form| {
            let name = format!("{}_{form}", case.workload.name());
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
