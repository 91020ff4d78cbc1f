//! The suites `kernels` and `groups`: whole kernels that load a value in each thread, call once, and
//! store.

use anyhow::{Result, bail};
use cust::function::Function;
use cust::memory::{CopyDestination, DeviceBuffer};
use rayon::prelude::*;

use crate::gpu::Gpu;
use crate::item::{Item, Scored, random_values};
use crate::reference::{argmax, max, prefix_sums, sum, total, wrapping_sum};
use crate::report::{Metric, Report};

const VALUES: usize = 1 << 26;
const BLOCK_SIZES: [u32; 5] = [128, 256, 384, 512, 1024];
/// As in the kernels: groups of 128 in blocks of 256, beside CUB's blocks of 128.
const GROUP_AND_BLOCK: (u32, u32) = (128, 256);
const LAUNCHES_PER_SAMPLE: u32 = 8;

pub fn run(gpu: &Gpu, report: &mut Report) -> Result<()> {
    let mut suite = Suite { gpu, report };
    suite.add("f32_sum", |x| vec![sum(x)])?;
    suite.add("f64_sum", |x: &[f64]| vec![x.iter().sum::<f64>()])?;
    suite.add("i32_sum", |x: &[i32]| vec![wrapping_sum(x.iter().copied())])?;
    suite.add("f32_max", |x| vec![max(x)])?;
    suite.add("f32_argmax", |x: &[f32]| {
        vec![argmax(&Vec::from_iter(
            x.iter().zip(0..).map(|(&x, rank)| Scored(x, rank)),
        ))]
    })?;
    suite.add("count", |x: &[f32]| {
        vec![x.iter().filter(|&&x| x > 0.0).count() as i32]
    })?;
    suite.add("softmax", |x: &[f32]| {
        let weights = total(x.iter().map(|x| x.exp()));
        x.iter().map(|x| x.exp() / weights).collect()
    })?;
    suite.add("rms_norm", |x: &[f32]| {
        let root = (total(x.iter().map(|x| x * x)) / x.len() as f32).sqrt();
        x.iter().map(|x| x / root).collect()
    })?;
    suite.add("scan", |x| prefix_sums(0.0, x))?;
    suite.add("tile_max", |x| vec![max(x)])
}

struct Suite<'a, 'b> {
    gpu: &'a Gpu,
    report: &'a mut Report<'b>,
}

impl Suite<'_, '_> {
    /// `reference` gives all that a group writes.
    fn add<In: Item, Out: Item>(
        &mut self,
        workload: &str,
        reference: impl Fn(&[In]) -> Vec<Out> + Sync,
    ) -> Result<()> {
        let (gpu, mut values) = (self.gpu, None);
        for group in BLOCK_SIZES {
            let mut interfaces = vec![
                ("kernels", "plain", "plain".into(), group),
                ("kernels", "handle", format!("handle{group}"), group),
            ];
            if group == GROUP_AND_BLOCK.0 {
                interfaces.push(("groups", "split", "groups".into(), GROUP_AND_BLOCK.1));
            }
            let mut ours = Vec::new();
            for (suite, interface, suffix, threads) in interfaces {
                for &build in &gpu.builds {
                    let case = format!("{workload}/{group}/{interface}/{}", build.backend);
                    if self.report.wants(suite, &case) {
                        let kernel = gpu
                            .our_module(build, "bench_kernels")?
                            .get_function(format!("{workload}_{suffix}"))?;
                        ours.push((suite, case, kernel, threads));
                    }
                }
            }
            if ours.is_empty() {
                continue;
            }

            let values = values.get_or_insert_with(|| random_values::<In>(VALUES));
            let mut cell = Cell::new(
                &values[..VALUES - VALUES % group as usize],
                group,
                &reference,
            )?;
            let peers = gpu.measure_peers("kernels", workload, group, |name, kernel| {
                cell.measure(gpu, name, kernel, group)
            })?;
            for (suite, case, kernel, threads) in ours {
                let figure = cell.measure(gpu, &case, &kernel, threads)?;
                self.report
                    .add(suite, &case, Metric::Throughput, figure, &peers)?;
            }
        }
        Ok(())
    }
}

/// One workload at one size of group.
struct Cell<Out> {
    values: u32,
    input: DeviceBuffer<u8>,
    output: DeviceBuffer<u8>,
    download: Vec<Out>,
    expected: Vec<Out>,
}

impl<Out: Item> Cell<Out> {
    fn new<In: Item>(
        values: &[In],
        group: u32,
        reference: &(impl Fn(&[In]) -> Vec<Out> + Sync),
    ) -> Result<Self> {
        let expected: Vec<Out> = values
            .par_chunks(group as usize)
            .flat_map_iter(reference)
            .collect();
        Ok(Self {
            values: values.len() as u32,
            input: DeviceBuffer::from_slice(bytemuck::cast_slice(values))?,
            output: DeviceBuffer::zeroed(size_of_val(&expected[..]))?,
            download: expected.clone(),
            expected,
        })
    }

    /// Runs the kernel, and checks all that it wrote.
    fn measure(&mut self, gpu: &Gpu, name: &str, kernel: &Function, threads: u32) -> Result<f64> {
        self.output.set_8(0x7b)?;
        let words = [&self.input, &self.output].map(|buffer| buffer.as_device_ptr().as_raw());
        // SAFETY: all of these kernels take those two buffers, which have room for this grid.
        let launch = |_| unsafe { gpu.launch(kernel, self.values / threads, threads, &words) };
        let seconds = gpu.seconds(name, || (0..LAUNCHES_PER_SAMPLE).try_for_each(launch))?;

        self.output
            .copy_to(bytemuck::cast_slice_mut::<_, u8>(&mut self.download))?;
        let wrong = self
            .download
            .par_iter()
            .zip(&self.expected)
            .position_first(|(got, expected)| !got.matches(expected));
        if let Some(index) = wrong {
            bail!(
                "{name}: result {index} is {:?}, not {:?}",
                self.download[index],
                self.expected[index]
            );
        }
        Ok(f64::from(self.values) * f64::from(LAUNCHES_PER_SAMPLE) / seconds / 1e9)
    }
}
