//! Which GPU is there, and which PTX there is for it.

use std::fmt;
use std::path::PathBuf;

use crate::PtxBuild;
use anyhow::{Context, Result, ensure};
use cust::device::{Device, DeviceAttribute};
use cust::sys::{CUresult, cuInit};

/// The first GPU. `CUDA_VISIBLE_DEVICES` chooses another.
pub struct Card {
    /// For `cust`.
    pub device: Device,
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
            name: device.name()?,
            arch: (major * 10 + minor) as u32,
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

/// A folder that holds `BUILD/MODULE.ptx`.
#[derive(Clone)]
pub struct PtxDir(pub PathBuf);

impl PtxDir {
    /// The builds in it, sorted.
    pub fn builds(&self) -> Result<Vec<PtxBuild>> {
        let entries = self
            .0
            .read_dir()
            .with_context(|| format!("reading {}", self.0.display()))?;
        let builds = entries.map(|entry| entry?.file_name().to_string_lossy().parse());
        let mut builds = builds.collect::<Result<Vec<PtxBuild>>>()?;
        builds.sort();
        Ok(builds)
    }

    /// Where one module of one build is.
    pub fn file(&self, build: PtxBuild, module: &str) -> PathBuf {
        self.0.join(format!("{build}/{module}.ptx"))
    }
}
