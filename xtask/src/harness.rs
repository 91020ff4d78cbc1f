//! Builds and starts the harness binary.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cuda_reduce_suite::Report;
use xshell::{Cmd, Shell};

use crate::tools::Tools;
use crate::{run_silently, shell, workspace_root};

pub struct Harness {
    pub binary: PathBuf,
    library_path: OsString,
}

impl Harness {
    pub fn build(tools: &Tools) -> Result<Self> {
        let shell = shell()?;
        let command = tools
            .test_cargo(&shell)
            .args([
                "build",
                "--quiet",
                "--package=cuda_reduce_harness",
                "--features=cuda",
            ])
            .arg("--target-dir=target");
        Report::phase("building the harness", 0, || run_silently(command))?;
        Ok(Self {
            binary: workspace_root().join("target/debug/harness"),
            library_path: tools.library_path()?,
        })
    }

    pub fn command<'a>(&self, shell: &'a Shell, ptx_dir: &Path) -> Cmd<'a> {
        shell
            .cmd(&self.binary)
            .env("LD_LIBRARY_PATH", &self.library_path)
            .arg("--ptx")
            .arg(ptx_dir)
            .quiet()
    }
}
