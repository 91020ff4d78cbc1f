//! The folder through which xtask hands PTX to the harness and the benchmarks.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};

use crate::PtxBuild;

/// A folder that holds `BUILD/MODULE.ptx.gz`. The tests' PTX would not fit in a bundle otherwise.
/// A benchmark's is plain `BUILD/MODULE.ptx`, which ptxas and the profilers can read.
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
        let suffix = if is_benchmark(module) { "" } else { ".gz" };
        self.0.join(format!("{build}/{module}.ptx{suffix}"))
    }

    /// Adds or replaces a module.
    pub fn write(&self, build: PtxBuild, module: &str, ptx: &str) -> io::Result<()> {
        fs::create_dir_all(self.0.join(build.to_string()))?;
        let mut file = File::create(self.file(build, module))?;
        if is_benchmark(module) {
            return file.write_all(ptx.as_bytes());
        }
        let mut encoder = GzEncoder::new(file, Compression::new(3));
        encoder.write_all(ptx.as_bytes())?;
        encoder.try_finish()
    }

    /// A module's PTX.
    pub fn read(&self, build: PtxBuild, module: &str) -> io::Result<String> {
        let file = File::open(self.file(build, module))?;
        match is_benchmark(module) {
            true => io::read_to_string(file),
            false => io::read_to_string(GzDecoder::new(file)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modules_come_back_as_written() {
        let folder = tempfile::tempdir().unwrap();
        let (dir, build) = (PtxDir(folder.path().into()), "rustc-sm_90".parse().unwrap());
        for module in ["rows", "bench_rows"] {
            dir.write(build, module, ".version 7.0").unwrap();
            assert_eq!(dir.read(build, module).unwrap(), ".version 7.0");
        }
        assert_eq!(dir.builds().unwrap(), [build]);
    }
}
