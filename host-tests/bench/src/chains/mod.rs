//! The suites `block` and `warp`: chains of dependent calls, in one block for latency and on the
//! whole chip for throughput.

mod workloads;

use anyhow::{Context, Result};
use cust::function::Function;
use cust::memory::DeviceBuffer;

use crate::gpu::Gpu;
use crate::item::Item;
use crate::report::{Metric, Report};

const ROUNDS: u32 = 512;
/// Each multiprocessor is filled this many times over.
const WAVES: u32 = 2;
const BLOCK_SIZES: [u32; 7] = [64, 96, 128, 256, 512, 1000, 1024];

pub fn run(gpu: &Gpu, report: &mut Report) -> Result<()> {
    workloads::all(&mut Suite { gpu, report })
}

struct Suite<'a, 'b> {
    gpu: &'a Gpu,
    report: &'a mut Report<'b>,
}

/// One block's inputs and expected results. All blocks get the same.
struct Chain<T> {
    seeds: DeviceBuffer<u8>,
    expected: Vec<T>,
    calls_per_block: u32,
}

impl Suite<'_, '_> {
    /// Times whichever kernels exist for a workload. `call` gives a group's results, sequentially.
    fn add<T: Item>(
        &mut self,
        module: &str,
        workload: &str,
        call: impl Fn(&[T]) -> Vec<T>,
    ) -> Result<()> {
        let metrics = [Metric::Latency, Metric::Throughput];
        for threads in BLOCK_SIZES {
            let interfaces = [
                ("plain", "plain".into()),
                ("handle", format!("handle{threads}")),
                ("scratch", format!("scratch{threads}")),
            ];
            if module == "bench_table" || threads == 256 {
                self.cell(
                    (module, workload),
                    ("block", threads, threads),
                    &interfaces,
                    &metrics,
                    &call,
                )?;
            }
        }
        // One warp's latency, but blocks of several for throughput, or the chip could not fill.
        for (metric, threads) in metrics.into_iter().zip([32, 256]) {
            let interfaces = [
                ("plain", "warp".into()),
                ("handle", format!("warphandle{threads}")),
            ];
            self.cell(
                (module, workload),
                ("warp", threads, 32),
                &interfaces,
                &[metric],
                &call,
            )?;
        }
        Ok(())
    }

    fn cell<T: Item>(
        &mut self,
        (module, workload): (&str, &str),
        (suite, threads, group): (&'static str, u32, u32),
        interfaces: &[(&str, String)],
        metrics: &[Metric],
        call: impl Fn(&[T]) -> Vec<T>,
    ) -> Result<()> {
        let mut ours = Vec::new();
        for (interface, suffix) in interfaces {
            for &build in &self.gpu.builds {
                let case = format!("{workload}/{group}/{interface}/{}", build.backend);
                if self.report.wants(suite, &case)
                    && let Ok(kernel) = self
                        .gpu
                        .our_module(build, module)?
                        .get_function(format!("{workload}_{suffix}"))
                {
                    ours.push((case, kernel));
                }
            }
        }
        if ours.is_empty() {
            return Ok(());
        }

        let chain = Chain::new(threads, group, call)?;
        let scope = if suite == "warp" { "_warp" } else { "" };
        for &metric in metrics {
            let figures = self.gpu.measure_peers(
                "chains",
                &format!("{workload}{scope}"),
                threads,
                |name, kernel| chain.measure(self.gpu, name, kernel, metric),
            )?;
            for (case, kernel) in &ours {
                self.report.add(
                    suite,
                    case,
                    metric,
                    chain.measure(self.gpu, case, kernel, metric)?,
                    &figures,
                )?;
            }
        }
        Ok(())
    }
}

impl<T: Item> Chain<T> {
    fn new(threads: u32, group: u32, call: impl Fn(&[T]) -> Vec<T>) -> Result<Self> {
        let mut rng = fastrand::Rng::with_seed(threads.into());
        let seeds: Vec<T> = (0..threads).map(|rank| T::seed(rank, &mut rng)).collect();
        let (mut inputs, mut expected) = (seeds.clone(), Vec::new());
        for _ in 0..ROUNDS {
            expected = inputs.chunks(group as usize).flat_map(&call).collect();
            inputs = expected
                .iter()
                .zip(&seeds)
                .map(|(&result, &seed)| T::link(result, seed))
                .collect();
        }
        Ok(Self {
            seeds: DeviceBuffer::from_slice(bytemuck::cast_slice(&seeds))?,
            expected,
            calls_per_block: threads / group,
        })
    }

    /// Runs the kernel, and checks every thread's last result.
    fn measure(&self, gpu: &Gpu, name: &str, kernel: &Function, metric: Metric) -> Result<f64> {
        let threads = self.expected.len() as u32;
        let blocks = match metric {
            Metric::Latency => 1,
            Metric::Throughput => {
                WAVES
                    * gpu.card.multiprocessors
                    * kernel.max_active_blocks_per_multiprocessor(threads.into(), 0)?
            }
        };
        let mut results = DeviceBuffer::<u8>::zeroed((blocks * threads) as usize * size_of::<T>())?;
        results.set_8(0x7b)?;
        let cycles = DeviceBuffer::<u64>::zeroed(blocks as usize)?;
        let words = [
            self.seeds.as_device_ptr().as_raw(),
            results.as_device_ptr().as_raw(),
            cycles.as_device_ptr().as_raw(),
            ROUNDS.into(),
        ];
        // SAFETY: all chain kernels take these, for a block and a grid of this size.
        let seconds = gpu.seconds(name, || unsafe {
            gpu.launch(kernel, blocks, threads, &words)
        })?;

        let results: Vec<T> = bytemuck::pod_collect_to_vec(&results.as_host_vec()?);
        let wrong = results
            .iter()
            .zip(self.expected.iter().cycle())
            .enumerate()
            .find(|(_, (got, expected))| !got.matches(expected));
        if let Some((thread, (got, expected))) = wrong {
            anyhow::bail!("{name}: thread {thread} got {got:?}, not {expected:?}");
        }
        Ok(match metric {
            Metric::Latency => {
                *cycles.as_host_vec()?.first().context("no block")? as f64 / f64::from(ROUNDS)
            }
            Metric::Throughput => f64::from(blocks * self.calls_per_block * ROUNDS) / seconds / 1e9,
        })
    }
}
