//! The plan that the crate makes for a case, and the launch that follows it.

use anyhow::Result;
use bytemuck::Pod;
use cuda_reduce::{RowMajor, Rows};
use cuda_reduce_suite::PtxBuild;
use cust::function::Function;
use half::bf16;

use super::cases::{Case, Workload};
use crate::format::Format;
use crate::gpu::Gpu;
use crate::launch::Launch;

pub fn planned<'a>(
    gpu: &'a Gpu,
    build: PtxBuild,
    kernel: Function<'a>,
    case: Case,
    addresses: &[u64],
) -> Result<Launch<'a>> {
    match case.format {
        Format::Bf16 => planned_as::<bf16>(gpu, build, kernel, case, addresses),
        _ => planned_as::<f32>(gpu, build, kernel, case, addresses),
    }
}

fn planned_as<'a, T: Pod>(
    gpu: &'a Gpu,
    build: PtxBuild,
    kernel: Function<'a>,
    case: Case,
    addresses: &[u64],
) -> Result<Launch<'a>> {
    let resources = gpu.resources(build, &kernel)?;
    let plan = RowMajor::new(case.rows as u64, case.columns as u64).plan::<T>();
    if case.workload == Workload::LayerNormBackward {
        let plan = plan.summing_columns().tuned_for(resources);
        Launch::of_plan(gpu, kernel, plan, addresses).with_workspace(plan.workspace_bytes(2))
    } else {
        Ok(Launch::of_plan(
            gpu,
            kernel,
            plan.tuned_for(resources),
            addresses,
        ))
    }
}
