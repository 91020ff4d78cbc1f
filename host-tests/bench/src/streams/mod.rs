//! The suites `rows` and `grid`: whole kernels that stream through memory.

mod workloads;

use std::path::Path;

use anyhow::{Context, Result};
use cust::memory::{CopyDestination, DeviceBuffer, LockedBuffer};
use cust::sys;

use crate::cub::{Cub, Operands};
use crate::gpu::{Gpu, LARGE_LAUNCHES, checked};
use crate::item::random_values;
use crate::python::Timings;
use crate::report::{COPY, Metric, Report};
use workloads::{Buffers, Case, Timing, Workload};

/// 1 GiB of `f32`.
const VALUES: usize = 1 << 28;
const WORKSPACE_BYTES: usize = 64 << 20;
/// Launches in a row, where one is too short to time.
const BURST: u32 = 200;

struct Suite<'a> {
    gpu: &'a Gpu,
    values: Vec<f32>,
    input: DeviceBuffer<f32>,
    /// One longer than the input, for a count.
    output: DeviceBuffer<f32>,
    download: LockedBuffer<f32>,
    workspace: DeviceBuffer<u8>,
    cub: Cub,
    pytorch: Timings,
    copy_rate: f64,
}

pub fn run(gpu: &Gpu, python: &Path, report: &mut Report) -> Result<()> {
    let with_names = |case: Case| {
        let names = gpu
            .builds
            .iter()
            .map(|&build| (build, format!("{case}/{}", build.backend)));
        let names: Vec<_> = names
            .filter(|(_, name)| report.wants(case.suite(), name))
            .collect();
        (!names.is_empty()).then_some((case, names))
    };
    let wanted: Vec<_> = workloads::all()
        .into_iter()
        .filter_map(with_names)
        .collect();
    if wanted.is_empty() {
        return Ok(());
    }
    let requests: Vec<_> = wanted
        .iter()
        .filter_map(|(case, _)| case.request())
        .collect();
    let mut suite = Suite::new(gpu, Timings::measure(python, &gpu.folder, &requests))?;
    for (case, names) in wanted {
        let peers = suite.measure_peers(case)?;
        for (build, name) in names {
            let kernel = gpu
                .our_module(build, case.workload.module())?
                .get_function(case.workload.name())?;
            let (shape, words) = case.launch(suite.buffers(), gpu.resources(build, &kernel)?);
            let figure = suite.measure(case, &name, 1, || {
                if case.workload == Workload::Compact {
                    // SAFETY: the count is the last element of the output.
                    checked(unsafe {
                        sys::cuMemsetD32Async(words[3], 0, 1, gpu.stream.as_inner())
                    })?;
                }
                // SAFETY: the words are this kernel's, and the buffers fit the largest case.
                unsafe { gpu.launch_wide(&kernel, shape.blocks, 1, shape.threads, words.chunks(1)) }
            });
            let metric = if case.timing == Timing::Rate {
                Metric::Throughput
            } else {
                Metric::Latency
            };
            match figure {
                Ok(figure) => report.add(case.suite(), &name, metric, figure, &peers)?,
                Err(error) => report.add_wrong(case.suite(), &name, &error),
            }
        }
    }
    Ok(())
}

impl<'a> Suite<'a> {
    fn new(gpu: &'a Gpu, pytorch: Timings) -> Result<Self> {
        let values = random_values::<f32>(VALUES);
        let (input, output) = (
            DeviceBuffer::from_slice(&values)?,
            DeviceBuffer::<f32>::zeroed(VALUES + 1)?,
        );
        Ok(Self {
            gpu,
            values,
            copy_rate: gpu.copy_rate(&input, &output)? / 1e9,
            input,
            output,
            download: LockedBuffer::new(&0.0, VALUES + 1)?,
            workspace: DeviceBuffer::zeroed(WORKSPACE_BYTES)?,
            cub: Cub::load(&gpu.folder)?,
            pytorch,
        })
    }

    fn buffers(&self) -> Buffers {
        Buffers {
            input: self.input.as_device_ptr().as_raw(),
            output: self.output.as_device_ptr().as_raw(),
            workspace: self.workspace.as_device_ptr().as_raw(),
        }
    }

    fn measure_peers(&mut self, case: Case) -> Result<Vec<(String, f64)>> {
        let mut peers = Vec::new();
        let Buffers { input, output, .. } = self.buffers();
        let operands = Operands {
            input,
            rows: case.rows,
            columns: case.columns,
            offsets: 0,
            output,
        };
        for (name, call) in
            self.cub
                .calls(case.workload.name(), operands, self.gpu.stream.as_inner())
        {
            // CUB's argmax writes each value beside its index.
            let spacing = if case.workload == Workload::RowArgmax {
                2
            } else {
                1
            };
            peers.push((
                name.into(),
                self.measure(case, &format!("{case}/{name}"), spacing, call)?,
            ));
        }
        if case.timing == Timing::Rate && case.workload != Workload::SeriesSum {
            peers.push((COPY.into(), self.copy_rate));
        }
        let pytorch = self.pytorch.of(&case.to_string());
        peers.extend(pytorch.map(|(name, seconds)| (name, case.work() / seconds / 1e9)));
        Ok(peers)
    }

    /// Times `call`, and checks all that it wrote. Its results are `spacing` words apart.
    fn measure(
        &mut self,
        case: Case,
        name: &str,
        spacing: usize,
        call: impl Fn() -> Result<()>,
    ) -> Result<f64> {
        self.output.set_32(0x7b7b_7b7b)?;
        let burst = || (0..BURST).try_for_each(|_| call());
        let figure = match case.timing {
            // As PyTorch is timed.
            Timing::Rate if case.suite() == "rows" => {
                case.work() / self.gpu.replay_seconds(name, LARGE_LAUNCHES, &call)? / 1e9
            }
            Timing::Rate => case.work() / self.gpu.seconds(name, &call)? / 1e9,
            Timing::Launches => self.gpu.seconds(name, burst)? * 1e6 / f64::from(BURST),
            Timing::Graph => self.gpu.replay_seconds(name, BURST, &call)? * 1e6,
        };
        let written = &mut self.download[..case.output_words() * spacing];
        self.output.index(..written.len()).copy_to(written)?;
        case.check(&self.values, written, spacing)
            .with_context(|| format!("checking {name}"))?;
        Ok(figure)
    }
}
