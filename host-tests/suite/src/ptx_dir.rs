//! The folder through which xtask hands PTX to the harness and the benchmarks.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};

use crate::PtxBuild;

/// A folder that holds `BUILD/MODULE.ptx.gz`. Plain PTX would not fit in a bundle.
#[derive(Clone)]
pub struct PtxDir(pub PathBuf);

/// Whether a module holds benchmarks, and so has no cases.
pub fn is_benchmark(module: &str) -> bool {
    module.starts_with("bench_")
}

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
        self.0.join(format!("{build}/{module}.ptx.gz"))
    }

    /// Adds or replaces a module.
    pub fn write(&self, build: PtxBuild, module: &str, ptx: &str) -> io::Result<()> {
        fs::create_dir_all(self.0.join(build.to_string()))?;
        let file = File::create(self.file(build, module))?;
        let mut encoder = GzEncoder::new(file, Compression::new(3));
        encoder.write_all(ptx.as_bytes())?;
        encoder.try_finish()
    }

    /// A module's PTX.
    pub fn read(&self, build: PtxBuild, module: &str) -> io::Result<String> {
        io::read_to_string(GzDecoder::new(File::open(self.file(build, module))?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modules_come_back_as_written() {
        let folder = tempfile::tempdir().unwrap();
        let (dir, build) = (PtxDir(folder.path().into()), "rustc-sm_90".parse().unwrap());
        dir.write(build, "rows", ".version 7.0").unwrap();
        assert_eq!(dir.read(build, "rows").unwrap(), ".version 7.0");
        assert_eq!(dir.builds().unwrap(), [build]);
    }
}
