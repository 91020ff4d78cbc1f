//! The GPU, the compiled kernels, and the clocks.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::c_void;
use std::path::PathBuf;
use std::ptr::null_mut;

use anyhow::{Context as _, Result, anyhow, ensure};
use cuda_reduce::Resources;
use cuda_reduce_suite::card::{Card, PtxDir};
use cuda_reduce_suite::watchdog::Watchdog;
use cuda_reduce_suite::{PtxBuild, launch_in_clusters, prune};
use cust::context::{Context, CurrentContext};
use cust::event::{Event, EventFlags};
use cust::function::Function;
use cust::memory::{DeviceCopy, DeviceSlice};
use cust::module::Module;
use cust::stream::{Stream, StreamFlags};
use cust::sys::{self, CUresult, CUstreamCaptureMode};
use rayon::prelude::*;

/// Launches in a graph, where each streams through hundreds of megabytes.
pub const LARGE_LAUNCHES: u32 = 5;
const MOST_CLUSTER_BLOCKS: u32 = 16;
const HANG_SECONDS: u64 = 60;
const SAMPLES: usize = 5;
const PEERS: [&str; 9] = [
    "cub",
    "cub_raking",
    "cub_commutative",
    "cub_memoize",
    "cub_warps",
    "cub_atomic",
    "cooperative_groups",
    "textbook",
    "intrinsic",
];

pub struct Gpu {
    pub card: Card,
    pub folder: PathBuf,
    /// For each compiler, the optimised build for the newest architecture that the card runs.
    pub builds: Vec<PtxBuild>,
    pub stream: Stream,
    modules: RefCell<HashMap<String, &'static Module>>,
    watchdog: Watchdog,
    context: Context,
}

pub fn checked(status: CUresult) -> Result<()> {
    ensure!(status == CUresult::CUDA_SUCCESS, "{status:?}");
    Ok(())
}

impl Gpu {
    pub fn open(folder: PathBuf) -> Result<Self> {
        let card = Card::find().context("the benchmarks need a GPU")?;
        let context = Context::new(card.device)?;
        let mut builds = PtxDir(folder.join("ptx")).builds()?;
        builds.retain(|build| build.optimized && card.runs(*build));
        builds.sort_by_key(|build| (build.backend, std::cmp::Reverse(build.arch)));
        builds.dedup_by_key(|build| build.backend);
        ensure!(!builds.is_empty(), "no build is old enough for {card}");
        Ok(Self {
            card,
            folder,
            builds,
            stream: Stream::new(StreamFlags::DEFAULT, None)?,
            modules: RefCell::default(),
            watchdog: Watchdog::start(HANG_SECONDS, |problem| println!("{problem}")),
            context,
        })
    }

    /// Loads a module at its first use, for good.
    fn module(
        &self,
        name: String,
        load: impl FnOnce() -> Result<Module>,
    ) -> Result<&'static Module> {
        if let Some(module) = self.modules.borrow().get(&name) {
            return Ok(module);
        }
        let module = Box::leak(Box::new(load().with_context(|| format!("loading {name}"))?));
        Ok(*self.modules.borrow_mut().entry(name).or_insert(module))
    }

    pub fn our_module(&self, build: PtxBuild, name: &str) -> Result<&'static Module> {
        self.module(format!("{build}/{name}"), || {
            let ptx = PtxDir(self.folder.join("ptx")).read(build, name)?;
            Ok(Module::from_ptx(ptx, &[])?)
        })
    }

    /// Some kernels of a large module, each as a module of its own, so that the driver compiles them
    /// side by side.
    pub fn our_kernels_apart(
        &self,
        module: &str,
        kernels: &[(PtxBuild, String)],
    ) -> Vec<Result<Module>> {
        let (folder, context) = (PtxDir(self.folder.join("ptx")), &self.context);
        let load = |(build, name): &(PtxBuild, String)| {
            CurrentContext::set_current(context)?;
            let ptx = prune::reachable(&folder.read(*build, module)?, |kernel| kernel == name);
            Ok(Module::from_ptx(ptx, &[])?)
        };
        kernels.par_iter().map(load).collect()
    }

    /// What a launch of one of our kernels is tuned for.
    pub fn resources(&self, build: PtxBuild, kernel: &Function) -> Result<Resources> {
        Ok(Resources {
            cluster_size: if build.has_clusters() {
                MOST_CLUSTER_BLOCKS
            } else {
                1
            },
            ..self.card.resources(kernel)?
        })
    }

    /// The figure of each peer that has a kernel `WORKLOAD_PEER_THREADS` in a fat binary.
    pub fn measure_peers(
        &self,
        fatbin: &str,
        workload: &str,
        threads: u32,
        mut measure: impl FnMut(&str, &Function) -> Result<f64>,
    ) -> Result<Vec<(String, f64)>> {
        let file = format!("peers/{fatbin}.fatbin");
        let module = self.module(file.clone(), || {
            Ok(Module::from_file(self.folder.join(file))?)
        })?;
        let mut figures = Vec::new();
        for peer in PEERS {
            let name = format!("{workload}_{peer}_{threads}");
            if let Ok(kernel) = module.get_function(&name) {
                figures.push((peer.into(), measure(&name, &kernel)?));
            }
        }
        Ok(figures)
    }

    /// # Safety
    /// `words` must be the kernel's parameters, and its buffers as long as it expects.
    pub unsafe fn launch(
        &self,
        kernel: &Function,
        blocks: u32,
        threads: u32,
        words: &[u64],
    ) -> Result<()> {
        // A parameter of fewer than 64 bits is the low end of its word.
        let parameters = words.chunks(1);
        // SAFETY: passed on to the caller.
        unsafe { self.launch_wide(kernel, blocks, 1, threads, parameters) }
    }

    /// As [`Gpu::launch`], in clusters, and with any number of words in each parameter.
    ///
    /// # Safety
    /// They must be the kernel's parameters, and its buffers as long as it expects.
    pub unsafe fn launch_wide<'a>(
        &self,
        kernel: &Function,
        blocks: u32,
        cluster_size: u32,
        threads: u32,
        parameters: impl Iterator<Item = &'a [u64]>,
    ) -> Result<()> {
        let pointers: Vec<*mut c_void> = parameters
            .map(|words| words.as_ptr().cast_mut().cast())
            .collect();
        if cluster_size > 1 {
            let [grid, cluster, block] = [blocks, cluster_size, threads].map(|x| [x, 1, 1]);
            // SAFETY: passed on to the caller.
            return unsafe {
                launch_in_clusters(&self.stream, kernel, grid, cluster, block, 0, &pointers)
            }
            .map_err(|status| {
                anyhow!("CUDA error {status}, in clusters of {cluster_size} blocks of {threads}")
            });
        }
        // SAFETY: passed on to the caller.
        Ok(unsafe { self.stream.launch(kernel, blocks, threads, 0, &pointers) }?)
    }

    /// Waits for what `enqueue` puts on the stream.
    pub fn run(&self, name: &str, enqueue: impl Fn() -> Result<()>) -> Result<()> {
        let result = self.watchdog.watch(name.into(), || {
            enqueue()?;
            anyhow::Ok(self.stream.synchronize()?)
        });
        result.with_context(|| format!("running {name}"))
    }

    /// The median time of what `enqueue` puts on the stream, after one run to warm up.
    pub fn seconds(&self, name: &str, enqueue: impl Fn() -> Result<()>) -> Result<f64> {
        let events = self.watchdog.watch(name.into(), || {
            let record = |_| {
                enqueue()?;
                let event = Event::new(EventFlags::DEFAULT)?;
                event.record(&self.stream)?;
                Ok(event)
            };
            let events: Vec<Event> = (0..=SAMPLES).map(record).collect::<Result<_>>()?;
            self.stream.synchronize()?;
            anyhow::Ok(events)
        });
        let events = events.with_context(|| format!("running {name}"))?;
        let gaps = events
            .windows(2)
            .map(|pair| pair[1].elapsed_time_f32(&pair[0]));
        let mut milliseconds = gaps.collect::<Result<Vec<_>, _>>()?;
        milliseconds.sort_by(f32::total_cmp);
        Ok(f64::from(milliseconds[SAMPLES / 2]) / 1000.0)
    }

    /// The time of one launch, by replaying a graph of `launches` of them.
    pub fn replay_seconds(
        &self,
        name: &str,
        launches: u32,
        enqueue: impl Fn() -> Result<()>,
    ) -> Result<f64> {
        // A first call may load code, which is best done outside a capture.
        self.run(name, &enqueue)?;
        let (stream, mut graph, mut executable) = (self.stream.as_inner(), null_mut(), null_mut());
        // SAFETY: the stream is live, and each handle is used between its creation and destruction.
        unsafe {
            checked(sys::cuStreamBeginCapture_v2(
                stream,
                CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED,
            ))?;
            (0..launches).try_for_each(|_| enqueue())?;
            checked(sys::cuStreamEndCapture(stream, &mut graph))?;
            checked(sys::cuGraphInstantiateWithFlags(&mut executable, graph, 0))?;
            let seconds = self.seconds(name, || checked(sys::cuGraphLaunch(executable, stream)));
            checked(sys::cuGraphExecDestroy(executable))?;
            checked(sys::cuGraphDestroy(graph))?;
            Ok(seconds? / f64::from(launches))
        }
    }

    /// The bytes a second that are read and written in filling `to` from the start of `from`.
    pub fn copy_rate<T: DeviceCopy>(
        &self,
        from: &DeviceSlice<T>,
        to: &DeviceSlice<T>,
    ) -> Result<f64> {
        let bytes = size_of::<T>() * from.len().min(to.len());
        let [from, to] = [from, to].map(|slice| slice.as_device_ptr().as_raw());
        let copy = || {
            // SAFETY: both are that long, and the timings wait for their copies.
            checked(unsafe { sys::cuMemcpyDtoDAsync_v2(to, from, bytes, self.stream.as_inner()) })
        };
        // The driver may copy by other means in a graph, so it gets the better of the two.
        let replayed = self.replay_seconds("the copy", LARGE_LAUNCHES, copy)?;
        Ok(2.0 * bytes as f64 / self.seconds("the copy", copy)?.min(replayed))
    }
}
