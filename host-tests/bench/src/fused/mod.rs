//! The suite `fused`: the row programs that models use, beside Triton and PyTorch.

mod buffers;
mod cases;
mod inputs;
mod launch;
mod reference;

use std::path::Path;

use anyhow::{Context, Result};
use cuda_reduce_suite::PtxBuild;
use cust::function::Function;
use cust::memory::DeviceBuffer;

use crate::format::Format;
use crate::gpu::Gpu;
use crate::inputs::Inputs;
use crate::python::Timings;
use crate::report::{COPY, Metric, Report};
use buffers::Buffers;
use cases::Case;

const SUITE: &str = "fused";

pub fn run(gpu: &Gpu, python: &Path, report: &mut Report) -> Result<()> {
    let name = |case: Case, build: PtxBuild| format!("{case}/{}", build.backend);
    let with_builds = |case: Case| {
        let mut builds = gpu.builds.clone();
        let metric = case.metric().name();
        builds.retain(|&build| report.wants(SUITE, &format!("{}/{metric}", name(case, build))));
        (!builds.is_empty()).then_some((case, builds))
    };
    let wanted: Vec<_> = cases::all().into_iter().filter_map(with_builds).collect();
    // A missing kernel should end the run before the peers have taken minutes.
    for (case, builds) in &wanted {
        builds
            .iter()
            .try_for_each(|&build| kernel(gpu, build, *case).map(drop))?;
    }
    let requests: Vec<_> = wanted.iter().map(|(case, _)| case.request()).collect();
    let timings = Timings::measure(python, &gpu.folder, &requests);

    let mut all_inputs = Vec::new();
    for format in [Format::Bf16, Format::F32] {
        let cases = wanted.iter().map(|(case, _)| *case);
        let cases = cases.filter(|case| case.format == format);
        if cases.clone().next().is_some() {
            all_inputs.push(Inputs::new(format, inputs::count(cases))?);
        }
    }

    for (case, builds) in wanted {
        let inputs = all_inputs
            .iter()
            .find(|inputs| inputs.format == case.format);
        let inputs = inputs.context("no inputs")?;
        let mut peers: Vec<_> = timings.of(&case.to_string()).collect();
        if case.metric() == Metric::Throughput {
            peers.push((COPY.into(), copy_seconds(gpu, case, inputs)?));
        }
        for (_, figure) in &mut peers {
            *figure = case.figure(*figure);
        }
        let mut buffers = Buffers::new(case, inputs)?;
        for build in builds {
            let name = name(case, build);
            match seconds(gpu, build, case, &name, &mut buffers) {
                Ok(seconds) => {
                    report.add(SUITE, &name, case.metric(), case.figure(seconds), &peers)?
                }
                Err(error) => report.add_wrong(SUITE, &name, &error),
            }
        }
    }
    Ok(())
}

/// The time of a launch that is right.
fn seconds(
    gpu: &Gpu,
    build: PtxBuild,
    case: Case,
    name: &str,
    buffers: &mut Buffers,
) -> Result<f64> {
    let launch = launch::planned(
        gpu,
        build,
        kernel(gpu, build, case)?,
        case,
        &buffers.addresses,
    )?;
    // SAFETY: the kernel and the buffers are this case's.
    let enqueue = || unsafe { launch.enqueue() };
    let mut launch_and_check = || {
        buffers.reset()?;
        gpu.run(name, enqueue)?;
        buffers.check()
    };
    launch_and_check()?;
    // A residual grows by only a few units a launch, so it stays finite.
    let seconds = gpu.replay_seconds(name, case.launches(), enqueue)?;
    // Checking again shows a workspace that was left dirty.
    launch_and_check()?;
    Ok(seconds)
}

fn kernel(gpu: &Gpu, build: PtxBuild, case: Case) -> Result<Function<'static>> {
    let (module, name) = (gpu.our_module(build, SUITE)?, case.kernel());
    (module.get_function(&name)).with_context(|| format!("finding {name} in {build}"))
}

/// The time that a device copy takes to read and write as many bytes as the case.
fn copy_seconds(gpu: &Gpu, case: Case, inputs: &Inputs) -> Result<f64> {
    let length = (case.bytes() / 2).min(inputs.device.len()) & !255;
    let destination = DeviceBuffer::<u8>::zeroed(length)?;
    Ok(case.bytes() as f64 / gpu.copy_rate(&inputs.device, &destination)?)
}
