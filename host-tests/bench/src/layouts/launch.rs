//! The suggested launch of a case, tuned for its kernel.

use anyhow::Result;
use bytemuck::Pod;
use cuda_reduce::{AcrossAxis, AlongAxis, ColumnMajor, MeanVariance, Ragged, RowMajor, Rows, Sum};
use cuda_reduce_suite::PtxBuild;
use cust::module::Module;
use half::bf16;

use super::case::{Case, Workload};
use super::layout::{Kind, Layout};
use crate::cub::Operands;
use crate::format::Format;
use crate::gpu::Gpu;
use crate::launch::Launch;

pub struct Planner<'a> {
    pub gpu: &'a Gpu,
    pub build: PtxBuild,
    /// It holds the case's kernel.
    pub module: &'a Module,
    pub case: Case,
    pub offsets: &'a [u32],
    pub operands: Operands,
}

impl<'a> Planner<'a> {
    pub fn launch(&self) -> Result<Launch<'a>> {
        match self.case.format {
            Format::Bf16 => self.of_type::<bf16>(),
            Format::F32 => self.of_type::<f32>(),
            _ => self.of_type::<u8>(),
        }
    }

    fn of_type<T: Pod>(&self) -> Result<Launch<'a>> {
        let Layout(kind, [a, b, c]) = self.case.layout;
        match kind {
            Kind::RowMajor => self.of_even::<T>(RowMajor::new(a, b).with_stride(c)),
            Kind::ColumnMajor => self.of_even::<T>(ColumnMajor::new(a, b)),
            Kind::AlongAxis => self.of_even::<T>(AlongAxis::new(a, b, c)),
            Kind::AcrossAxis => self.of_even::<T>(AcrossAxis::new(a, b, c)),
            Kind::Ragged(_) => self.of_rows::<T>(Ragged::new(self.offsets), RowMajor::new(a, b)),
        }
    }

    fn of_even<T: Pod>(&self, rows: impl Rows + Pod) -> Result<Launch<'a>> {
        self.of_rows::<T>(rows, rows)
    }

    /// A row program is planned for `even` rows.
    fn of_rows<T: Pod>(&self, rows: impl Rows, even: impl Rows + Pod) -> Result<Launch<'a>> {
        let Self {
            gpu, build, case, ..
        } = *self;
        let Operands {
            input,
            offsets,
            output,
            ..
        } = self.operands;
        let kernel = self.module.get_function(case.kernel())?;
        let resources = gpu.resources(build, &kernel)?;
        let [a, b, c] = case.layout.1;
        let words = [input, case.layout.extent(), a, b, c, offsets, output];
        match case.workload {
            Workload::RowSum | Workload::MeanVariance => {
                let shape = rows.launch_to_reduce::<T>().tuned_for(resources);
                // Every sum is held in one word.
                let bytes = match case.workload {
                    Workload::RowSum => shape.workspace_bytes::<f32, Sum>(),
                    _ => shape.workspace_bytes::<f32, MeanVariance>(),
                };
                Launch::of_shape(gpu, kernel, shape, &words).with_workspace(bytes)
            }
            Workload::Softmax => {
                let shape = rows.launch_to_map::<T>().tuned_for(resources);
                Ok(Launch::of_shape(gpu, kernel, shape, &words))
            }
            Workload::SubtractMax => {
                let plan = even.plan::<T>().tuned_for(resources);
                Ok(Launch::of_plan(
                    gpu,
                    kernel,
                    plan,
                    &[input, offsets, output],
                ))
            }
        }
    }
}
