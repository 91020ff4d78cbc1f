//! A GPU as a device, through `cust`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context as _, Result};
use cuda_reduce_suite::PtxBuild;
use cust::context::Context;
use cust::error::CudaError;
use cust::memory::{CopyDestination, DeviceBuffer};
use cust::module::{Module, ModuleJitOption};
use cust::stream::{Stream, StreamFlags};

use super::{Call, Card, Device, Ending, Memory, POISON, PtxDir};

/// What each of 1024 threads can have.
const REGISTERS_IN_A_FULL_BLOCK: u32 = 64;

/// A context on the calling thread, with the kernels of one build.
pub struct Gpu {
    ptx: PtxDir,
    build: PtxBuild,
    jit_options: Vec<ModuleJitOption>,
    modules: RefCell<HashMap<String, Rc<Module>>>,
    /// A blocking stream, so launches wait for the copies and fills on the default stream.
    stream: Stream,
    /// Keeps the driver's pool of small allocations mapped between launches.
    _anchor: DeviceBuffer<u8>,
    /// Last, so that it is dropped last.
    _context: Context,
}

impl Gpu {
    /// Limits the registers, so that every kernel launches at every block size, debug builds too.
    pub fn for_tests(ptx: &PtxDir, build: PtxBuild) -> Result<Self> {
        Self::open(
            ptx,
            build,
            vec![ModuleJitOption::MaxRegisters(REGISTERS_IN_A_FULL_BLOCK)],
        )
    }

    pub fn open(ptx: &PtxDir, build: PtxBuild, jit_options: Vec<ModuleJitOption>) -> Result<Self> {
        let context = Context::new(Card::find()?.device)?;
        Ok(Self {
            ptx: ptx.clone(),
            build,
            jit_options,
            modules: RefCell::default(),
            stream: Stream::new(StreamFlags::DEFAULT, None)?,
            _anchor: DeviceBuffer::from_slice(&[0])?,
            _context: context,
        })
    }

    /// Loads a module at its first use.
    pub fn module(&self, name: &str) -> Result<Rc<Module>> {
        if let Some(module) = self.modules.borrow().get(name) {
            return Ok(module.clone());
        }
        let file = self.ptx.file(self.build, name);
        let loading = || format!("loading {}", file.display());
        let ptx = std::fs::read_to_string(&file).with_context(loading)?;
        let module = Rc::new(Module::from_ptx(ptx, &self.jit_options).with_context(loading)?);
        self.modules
            .borrow_mut()
            .insert(name.into(), module.clone());
        Ok(module)
    }

    /// After a trap or a fault, every call in the process fails.
    pub fn is_usable(&self) -> bool {
        self.stream.synchronize().is_ok()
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

    fn load(&self, module: &str) -> Result<()> {
        self.module(module).map(drop)
    }

    fn launch(&self, call: &Call) -> Result<Ending> {
        let module = self.module(call.module)?;
        let function = module
            .get_function(call.name)
            .context("finding the kernel")?;
        let [grid, block] = [call.shape.grid, call.shape.block].map(|dim| (dim.x, dim.y, dim.z));
        let shared = call.shape.dynamic_shared;
        // SAFETY: `params` has the types of the declaration from which the PTX was compiled.
        let launched = unsafe {
            self.stream
                .launch(&function, grid, block, shared, call.params)
        };
        match launched.and_then(|()| self.stream.synchronize()) {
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
