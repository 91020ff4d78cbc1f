//! A GPU as a device, through `cust`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, ThreadId};

use anyhow::{Context as _, Result, anyhow, ensure};
use cuda_reduce::Resources;
use cuda_reduce_suite::{PtxBuild, launch_in_clusters, prune};
use cust::context::{Context, CurrentContext};
use cust::error::CudaError;
use cust::memory::{CopyDestination, DeviceBuffer};
use cust::module::{Module, ModuleJitOption};
use cust::stream::{Stream, StreamFlags};

use super::{Call, Card, Device, Ending, Memory, POISON, PtxDir};

/// What each of 1024 threads can have.
const REGISTERS_IN_A_FULL_BLOCK: u32 = 64;

/// The driver takes minutes over a debug build, so that is cut into parts that compile side by side.
pub fn parts(build: PtxBuild) -> u32 {
    if build.optimized { 1 } else { 8 }
}

/// A context with the kernels of one build. Threads may share it, and take turns to launch.
pub struct Gpu {
    ptx: PtxDir,
    build: PtxBuild,
    card: Card,
    modules: Mutex<HashMap<(String, u32), Arc<Module>>>,
    turn: Mutex<()>,
    /// The thread whose kernel trapped or faulted.
    killer: OnceLock<ThreadId>,
    /// A blocking stream, so launches wait for the copies and fills on the default stream.
    stream: Stream,
    /// Keeps the driver's pool of small allocations mapped between launches.
    _anchor: DeviceBuffer<u8>,
    /// Last, so that it is dropped last.
    context: Context,
}

impl Gpu {
    pub fn open(ptx: &PtxDir, build: PtxBuild) -> Result<Self> {
        let card = Card::find()?;
        let context = Context::new(card.device)?;
        Ok(Self {
            ptx: ptx.clone(),
            build,
            card,
            modules: Mutex::default(),
            turn: Mutex::default(),
            killer: OnceLock::new(),
            stream: Stream::new(StreamFlags::DEFAULT, None)?,
            _anchor: DeviceBuffer::from_slice(&[0])?,
            context,
        })
    }

    /// A thread that did not open it must call this first.
    pub fn bind_to_thread(&self) -> Result<()> {
        Ok(CurrentContext::set_current(&self.context)?)
    }

    fn part_of(&self, kernel: &str) -> u32 {
        kernel.bytes().map(u32::from).sum::<u32>() % parts(self.build)
    }

    fn module_of(&self, call: &Call) -> Result<Arc<Module>> {
        self.module(call.module, self.part_of(call.name))
    }

    /// Loads one of a module's [`parts`] at its first use.
    pub fn module(&self, name: &str, part: u32) -> Result<Arc<Module>> {
        let mut modules = self.modules.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(module) = modules.get(&(name.into(), part)) {
            return Ok(module.clone());
        }
        let loading = || format!("loading {}", self.ptx.file(self.build, name).display());
        let mut ptx = self.ptx.read(self.build, name).with_context(loading)?;
        if parts(self.build) > 1 {
            ptx = prune::reachable(&ptx, |kernel| self.part_of(kernel) == part);
        }
        // The examples load as a user's would. All other kernels must launch at every block size.
        let limit = (!["examples", "fused"].contains(&name))
            .then_some(ModuleJitOption::MaxRegisters(REGISTERS_IN_A_FULL_BLOCK));
        let module = Arc::new(Module::from_ptx(ptx, limit.as_slice()).with_context(loading)?);
        modules.insert((name.into(), part), module.clone());
        Ok(module)
    }

    /// After a trap or a fault, every call in the process fails.
    pub fn is_usable(&self) -> bool {
        self.killer.get().is_none()
    }

    /// Whether a failure on this thread may be the fault of another thread's kernel.
    pub fn was_killed_by_another(&self) -> bool {
        // A copy can fail before the launch that killed the context has returned.
        let _turn = self.take_turn();
        self.killer
            .get()
            .is_some_and(|&killer| killer != thread::current().id())
    }
}

impl Device for Gpu {
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        // No guard bytes, so that memcheck sees a stray access. An empty buffer would be null.
        // SAFETY: the next line initialises it.
        let mut buffer = unsafe { DeviceBuffer::<u8>::uninitialized(bytes.max(1)) }
            .with_context(|| format!("allocating {bytes} bytes"))?;
        buffer.set_8(POISON)?;
        Ok(Box::new(buffer))
    }

    fn load(&self, call: &Call) -> Result<()> {
        self.module_of(call).map(drop)
    }

    fn resources(&self, module: &str, kernel: &str) -> Result<Resources> {
        self.card.resources(
            &self
                .module(module, self.part_of(kernel))?
                .get_function(kernel)?,
        )
    }

    fn has_clusters(&self) -> bool {
        self.build.has_clusters()
    }

    fn take_turn(&self) -> Option<MutexGuard<'_, ()>> {
        Some(self.turn.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn launch(&self, call: &Call) -> Result<Ending> {
        ensure!(self.is_usable(), "an earlier kernel killed the context");
        let module = self.module_of(call)?;
        let function = module
            .get_function(call.name)
            .context("finding the kernel")?;
        let (shape, shared) = (call.shape, call.shape.dynamic_shared);
        let launched = if shape.has_clusters() {
            let [grid, cluster, block] = [shape.grid, shape.cluster, shape.block].map(Into::into);
            // SAFETY: `params` has the types of the declaration from which the PTX was compiled.
            unsafe {
                launch_in_clusters(
                    &self.stream,
                    &function,
                    grid,
                    cluster,
                    block,
                    shared,
                    call.params,
                )
            }
            .map_err(|status| anyhow!("the driver refused the launch, with error {status}"))?;
            Ok(())
        } else {
            let [grid, block] = [shape.grid, shape.block].map(|dim| (dim.x, dim.y, dim.z));
            // SAFETY: as above.
            unsafe {
                self.stream
                    .launch(&function, grid, block, shared, call.params)
            }
        };
        let finished = launched.and_then(|()| self.stream.synchronize());
        // A launch that was refused leaves the context alive.
        if finished.is_err() && self.stream.synchronize().is_err() {
            self.killer.get_or_init(|| thread::current().id());
        }
        match finished {
            Ok(()) => Ok(Ending::Returned),
            // Which of the two a trap gives depends on the chip.
            Err(error @ (CudaError::LaunchFailed | CudaError::IllegalInstruction)) => {
                Ok(Ending::Trapped(format!("the kernel trapped: {error}")))
            }
            Err(error) => Err(error).context("the launch failed"),
        }
    }
}

impl Memory for DeviceBuffer<u8> {
    fn address(&self) -> *mut u8 {
        self.as_device_ptr().as_mut_ptr()
    }

    fn write(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        Ok(self.index(offset..offset + bytes.len()).copy_from(bytes)?)
    }

    fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        Ok(self.index(offset..offset + bytes.len()).copy_to(bytes)?)
    }

    fn copy_prefix(&self, bytes: usize, offset: usize) -> Result<()> {
        Ok(self
            .index(offset..offset + bytes)
            .copy_from(&self.index(0..bytes))?)
    }
}
