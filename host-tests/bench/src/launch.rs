//! One of our kernels, with its shape, its parameters and its workspace.

use anyhow::Result;
use bytemuck::{Pod, pod_collect_to_vec};
use cuda_reduce::{LaunchShape, RowPlan, Rows};
use cust::function::Function;
use cust::memory::DeviceBuffer;

use crate::gpu::Gpu;

pub struct Launch<'a> {
    gpu: &'a Gpu,
    kernel: Function<'a>,
    pub blocks: u32,
    pub cluster_size: u32,
    pub threads: u32,
    /// The first parameter of a row program.
    plan: Option<Vec<u64>>,
    /// The other parameters.
    words: Vec<u64>,
    workspace: Option<DeviceBuffer<u8>>,
}

impl<'a> Launch<'a> {
    pub fn of_shape(gpu: &'a Gpu, kernel: Function<'a>, shape: LaunchShape, words: &[u64]) -> Self {
        Self {
            gpu,
            kernel,
            blocks: shape.blocks,
            cluster_size: 1,
            threads: shape.threads,
            plan: None,
            words: words.into(),
            workspace: None,
        }
    }

    pub fn of_plan<T: Pod, L: Rows + Pod>(
        gpu: &'a Gpu,
        kernel: Function<'a>,
        plan: RowPlan<T, L>,
        words: &[u64],
    ) -> Self {
        Self {
            gpu,
            kernel,
            blocks: plan.blocks,
            cluster_size: plan.cluster_size,
            threads: plan.threads,
            plan: Some(pod_collect_to_vec(&[plan])),
            words: words.into(),
            workspace: None,
        }
    }

    /// Adds the address and the size of a new workspace to the parameters.
    pub fn with_workspace(mut self, bytes: usize) -> Result<Self> {
        // The driver does not allocate nothing.
        let workspace = self.workspace.insert(DeviceBuffer::zeroed(bytes.max(1))?);
        self.words
            .extend([workspace.as_device_ptr().as_raw(), bytes as u64]);
        Ok(self)
    }

    /// # Safety
    /// The parameters must be the kernel's, and its buffers still allocated.
    pub unsafe fn enqueue(&self) -> Result<()> {
        let parameters = self.plan.as_deref().into_iter().chain(self.words.chunks(1));
        // SAFETY: passed on to the caller.
        unsafe {
            self.gpu.launch_wide(
                &self.kernel,
                self.blocks,
                self.cluster_size,
                self.threads,
                parameters,
            )
        }
    }
}
