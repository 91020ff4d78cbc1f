//! Times and checks cases, in buffers that they all share.

use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use cuda_reduce_suite::PtxBuild;
use cust::memory::{CopyDestination, DeviceBuffer, LockedBuffer};
use cust::module::Module;

use super::case::Case;
use super::check::{Coverage, Results};
use super::launch::Planner;
use crate::cub::{Cub, Operands};
use crate::gpu::{Gpu, LARGE_LAUNCHES, checked};
use crate::inputs::Inputs;
use crate::report::{COPY, Metric, Report};

const MODULE: &str = "bench_layouts";
/// The host's clock is good enough for a launch this long, and a graph of them is tedious.
const SLOW_SECONDS: f64 = 0.003;
/// No stall of the host explains a launch this long, so it is not tried again.
const VERY_SLOW_SECONDS: f64 = 0.1;

/// A case, and its name for each build that the filters select.
pub struct Wanted {
    pub case: Case,
    names: Vec<(PtxBuild, String)>,
}

impl Wanted {
    pub fn new(gpu: &Gpu, report: &Report, suite: &str, case: Case, name: &str) -> Option<Self> {
        let named = |&build: &PtxBuild| (build, format!("{name}/{}", build.backend));
        let mut names: Vec<_> = gpu.builds.iter().map(named).collect();
        names.retain(|(_, name)| report.wants(suite, name));
        (!names.is_empty()).then_some(Self { case, names })
    }
}

pub struct Outcome {
    /// With its launch.
    pub name: String,
    pub share_of_copy: f64,
}

pub struct Runner<'a> {
    gpu: &'a Gpu,
    suite: &'static str,
    coverage: Coverage,
    /// For each build and kernel.
    modules: Vec<((PtxBuild, String), Result<Module>)>,
    inputs: Vec<Inputs>,
    output: DeviceBuffer<u8>,
    download: LockedBuffer<u8>,
}

impl<'a> Runner<'a> {
    pub fn new(
        gpu: &'a Gpu,
        suite: &'static str,
        coverage: Coverage,
        wanted: &[Wanted],
    ) -> Result<Self> {
        let (mut inputs, mut bytes) = (Vec::<Inputs>::new(), 0);
        let cases = wanted.iter().map(|wanted| wanted.case);
        for case in cases.clone() {
            // The copy writes there too.
            bytes = bytes.max(case.output_bytes()).max(case.input_bytes());
            if inputs.iter().all(|inputs| inputs.format != case.format) {
                let alike = cases.clone().filter(|other| other.format == case.format);
                let count = alike.map(|case| case.layout.extent()).fold(0, u64::max);
                inputs.push(Inputs::new(case.format, count as usize)?);
            }
        }
        let mut kernels = Vec::new();
        for Wanted { case, names } in wanted {
            for kernel in names.iter().map(|&(build, _)| (build, case.kernel())) {
                if !kernels.contains(&kernel) {
                    kernels.push(kernel);
                }
            }
        }
        let modules = gpu.our_kernels_apart(MODULE, &kernels);
        Ok(Self {
            gpu,
            modules: kernels.into_iter().zip(modules).collect(),
            suite,
            coverage,
            inputs,
            output: DeviceBuffer::zeroed(bytes)?,
            download: LockedBuffer::new(&0, bytes)?,
        })
    }

    /// Reports each build beside a copy of the input, the `peers`, and CUB if it is given.
    pub fn run(
        &mut self,
        Wanted { case, names }: &Wanted,
        mut peers: Vec<(String, f64)>,
        cub: Option<&Cub>,
        report: &mut Report,
    ) -> Result<Vec<Outcome>> {
        let (gpu, case, offsets) = (self.gpu, *case, case.layout.offsets());
        // The driver does not allocate nothing.
        let device_offsets =
            DeviceBuffer::from_slice(if offsets.is_empty() { &[0] } else { &offsets })?;
        let input = self
            .inputs
            .iter()
            .find(|inputs| inputs.format == case.format);
        let input = input.context("no inputs")?;
        let (rows, columns) = case.layout.shape();
        let operands = Operands {
            input: input.device.as_device_ptr().as_raw(),
            rows,
            columns,
            offsets: device_offsets.as_device_ptr().as_raw(),
            output: self.output.as_device_ptr().as_raw(),
        };
        let copy_rate =
            gpu.copy_rate(&input.device.index(..case.input_bytes()), &self.output)? / 1e9;
        peers.push((COPY.into(), copy_rate));

        let mut measure = |name: &str, enqueue: &dyn Fn() -> Result<()>| {
            let (output, bytes) = (
                &mut self.download[..case.output_bytes()],
                case.output_bytes(),
            );
            let seconds = seconds(gpu, name, enqueue)?;
            // Checking a later launch shows a workspace that was left dirty.
            // SAFETY: the output is that long, and the launch is waited for.
            checked(unsafe {
                cust::sys::cuMemsetD8Async(operands.output, 0x7b, bytes, gpu.stream.as_inner())
            })?;
            gpu.run(name, enqueue)?;
            self.output.index(..bytes).copy_to(output)?;
            Results {
                case,
                input: &input.host,
                offsets: &offsets,
                output,
            }
            .check(self.coverage)?;
            anyhow::Ok(case.rate(seconds))
        };

        let calls = cub.map(|cub| cub.calls("ragged_sum", operands, gpu.stream.as_inner()));
        for (peer, call) in calls.into_iter().flatten() {
            match measure(&format!("{case}/{peer}"), &call) {
                Ok(rate) => peers.push((peer.into(), rate)),
                Err(error) => println!("LEFT OUT: {peer} on {case}: {error:#}"),
            }
        }

        let mut outcomes = Vec::new();
        for &(build, ref name) in names {
            let (_, module) = (self.modules.iter())
                .find(|(key, _)| *key == (build, case.kernel()))
                .context("no module")?;
            let module = module
                .as_ref()
                .map_err(|error| anyhow!("loading: {error:#}"));
            let measured = module.and_then(|module| {
                let launch = Planner {
                    gpu,
                    build,
                    module,
                    case,
                    offsets: &offsets,
                    operands,
                }
                .launch()?;
                let shape = format!(
                    "{} blocks of {}, in clusters of {}",
                    launch.blocks, launch.threads, launch.cluster_size
                );
                // SAFETY: the parameters are this kernel's, and the buffers fit the largest case.
                let rate = measure(name, &|| unsafe { launch.enqueue() });
                Ok((rate.context(shape.clone())?, shape))
            });
            match measured {
                Ok((rate, shape)) => {
                    report.add(self.suite, name, Metric::Throughput, rate, &peers)?;
                    outcomes.push(Outcome {
                        name: format!("{name} ({shape})"),
                        share_of_copy: rate / copy_rate,
                    });
                }
                Err(error) => report.add_wrong(self.suite, name, &error),
            }
        }
        Ok(outcomes)
    }
}

fn seconds(gpu: &Gpu, name: &str, enqueue: &dyn Fn() -> Result<()>) -> Result<f64> {
    let once = || {
        let start = Instant::now();
        gpu.run(name, enqueue)
            .map(|()| start.elapsed().as_secs_f64())
    };
    let mut seconds = once()?;
    if seconds < VERY_SLOW_SECONDS {
        seconds = seconds.min(once()?);
    }
    if seconds < SLOW_SECONDS {
        seconds = gpu.replay_seconds(name, LARGE_LAUNCHES, enqueue)?;
    }
    Ok(seconds)
}
