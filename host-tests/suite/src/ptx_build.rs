//! The ways in which a kernel module is compiled, and their names.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, anyhow};
use clap::ValueEnum;

/// A compiler from Rust to PTX.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Backend {
    /// rustc's own nvptx64-nvidia-cuda target.
    Rustc,
    /// Rust-CUDA's rustc_codegen_nvvm, through cuda_builder.
    Nvvm,
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Rustc => "rustc",
            Self::Nvvm => "nvvm",
        })
    }
}

/// One way to compile the kernels. Its name, like `rustc-sm_90` or `nvvm-sm_75-debug`, is that of
/// the folder that holds its PTX, and part of the name of each test that uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PtxBuild {
    /// The compiler.
    pub backend: Backend,
    /// The compute capability: 90 for sm_90.
    pub arch: u32,
    /// False for a debug build.
    pub optimized: bool,
}

impl PtxBuild {
    /// Whether its kernels can work in clusters. Any card that runs it then has them too.
    pub fn has_clusters(self) -> bool {
        self.arch >= 90
    }
}

impl fmt::Display for PtxBuild {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let suffix = if self.optimized { "" } else { "-debug" };
        write!(f, "{}-sm_{}{suffix}", self.backend, self.arch)
    }
}

impl FromStr for PtxBuild {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> anyhow::Result<Self> {
        let (backend, arch) = name
            .trim_end_matches("-debug")
            .split_once("-sm_")
            .with_context(|| format!("{name:?} is not a build name like rustc-sm_90"))?;
        Ok(Self {
            backend: Backend::from_str(backend, false).map_err(|error| anyhow!(error))?,
            arch: arch.parse()?,
            optimized: !name.ends_with("-debug"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_round_trip() {
        for name in ["rustc-sm_70", "nvvm-sm_90-debug"] {
            assert_eq!(name.parse::<PtxBuild>().unwrap().to_string(), name);
        }
        assert!("gcc-sm_90".parse::<PtxBuild>().is_err());
    }
}
