//! The plan that the crate makes for a case, and the launch that follows it.

use anyhow::Result;
use bytemuck::{Pod, pod_collect_to_vec};
use cuda_reduce::{RowMajor, RowPlan, Rows};
use cust::function::Function;
use cust::memory::DeviceBuffer;
use half::bf16;

use super::cases::{Case, Workload};
use super::format::Format;
use crate::gpu::Gpu;

pub struct Launch<'a> {
    gpu: &'a Gpu,
    kernel: Function<'a>,
    blocks: u32,
    threads: u32,
    plan: Vec<u64>,
    /// The parameters after the plan.
    words: Vec<u64>,
    _workspace: Option<DeviceBuffer<u8>>,
}

impl<'a> Launch<'a> {
    pub fn new(gpu: &'a Gpu, kernel: Function<'a>, case: Case, addresses: &[u64]) -> Result<Self> {
        match case.format {
            Format::Bf16 => Self::planned::<bf16>(gpu, kernel, case, addresses),
            _ => Self::planned::<f32>(gpu, kernel, case, addresses),
        }
    }

    fn planned<T: Pod>(
        gpu: &'a Gpu,
        kernel: Function<'a>,
        case: Case,
        addresses: &[u64],
    ) -> Result<Self> {
        let sums_columns = case.workload == Workload::LayerNormBackward;
        let mut plan: RowPlan<T> = RowMajor::new(case.rows as u64, case.columns as u64).plan::<T>();
        if sums_columns {
            plan = plan.summing_columns();
        }
        let plan = plan.tuned_for(gpu.card.resources(&kernel)?);
        // The driver does not allocate nothing.
        let workspace =
            sums_columns.then(|| DeviceBuffer::<u8>::zeroed(plan.workspace_bytes(2).max(1)));
        let workspace = workspace.transpose()?;
        let mut words = addresses.to_vec();
        if let Some(workspace) = &workspace {
            words.extend([workspace.as_device_ptr().as_raw(), workspace.len() as u64]);
        }
        Ok(Self {
            gpu,
            kernel,
            blocks: plan.blocks,
            threads: plan.threads,
            plan: pod_collect_to_vec(&[plan]),
            words,
            _workspace: workspace,
        })
    }

    /// # Safety
    /// The kernel must be the case's, and the addresses those of its operands, still allocated.
    pub unsafe fn enqueue(&self) -> Result<()> {
        let parameters = std::iter::once(&self.plan[..]).chain(self.words.chunks(1));
        // SAFETY: passed on to the caller.
        unsafe {
            self.gpu
                .launch_wide(&self.kernel, self.blocks, self.threads, parameters)
        }
    }
}
