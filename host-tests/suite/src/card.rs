//! Which GPU is there.

use std::fmt;

use crate::PtxBuild;
pub use crate::PtxDir;
use anyhow::{Context, Result, ensure};
use cuda_reduce::Resources;
use cust::device::{Device, DeviceAttribute};
use cust::function::{Function, FunctionAttribute};
use cust::sys::{CUresult, cuInit};

/// The first GPU. `CUDA_VISIBLE_DEVICES` chooses another.
pub struct Card {
    /// For `cust`.
    pub device: Device,
    /// How many it has.
    pub multiprocessors: u32,
    name: String,
    arch: u32,
}

impl Card {
    /// Fails if there is no driver or no GPU.
    pub fn find() -> Result<Self> {
        // Not `cust::init`, which has no name for the stub's error.
        // SAFETY: it takes no pointer, and may be called any number of times.
        let status = unsafe { cuInit(0) };
        ensure!(status == CUresult::CUDA_SUCCESS, "no GPU ({status:?})");
        let device = Device::get_device(0).context("no GPU")?;
        let major = device.get_attribute(DeviceAttribute::ComputeCapabilityMajor)?;
        let minor = device.get_attribute(DeviceAttribute::ComputeCapabilityMinor)?;
        Ok(Self {
            device,
            multiprocessors: device.get_attribute(DeviceAttribute::MultiprocessorCount)? as u32,
            name: device.name()?,
            arch: (major * 10 + minor) as u32,
        })
    }

    /// What a launch of the kernel has to work with, without clusters.
    pub fn resources(&self, kernel: &Function) -> Result<Resources> {
        Ok(Resources {
            multiprocessors: self.multiprocessors,
            registers: kernel.get_attribute(FunctionAttribute::NumRegisters)? as u32,
            cluster_size: 1,
        })
    }

    /// The driver compiles PTX for any older architecture.
    pub fn runs(&self, build: PtxBuild) -> bool {
        build.arch <= self.arch
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} (sm_{})", self.name, self.arch)
    }
}
