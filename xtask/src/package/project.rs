//! A copy of an example project outside the checkout.

use anyhow::{Result, ensure};
use cuda_reduce_suite::Backend;
use tempfile::TempDir;
use xshell::{Shell, cmd};

use super::archives::{Archives, VERSION};
use crate::workspace_root;

pub const KERNELS_MANIFEST: &str = "kernels/Cargo.toml";
const IN_THE_CHECKOUT: &str = r#"path = "../../../device""#;

pub struct Project {
    /// Runs commands in the project's folder.
    pub shell: Shell,
    _folder: TempDir,
}

impl Project {
    pub fn from_archives(backend: Backend, archives: &Archives) -> Result<Self> {
        let project = Self::copy(backend, &format!("version = '{VERSION}'"))?;
        project.append("Cargo.toml", &archives.patch())?;
        Ok(project)
    }

    /// Cargo clones the checkout, so this project has the last commit's `cuda_reduce`.
    pub fn from_git(backend: Backend) -> Result<Self> {
        let root = workspace_root().display();
        Self::copy(backend, &format!("git = 'file://{root}'"))
    }

    pub fn append(&self, file: &str, text: &str) -> Result<()> {
        let old = self.shell.read_file(file)?;
        Ok(self.shell.write_file(file, format!("{old}\n{text}"))?)
    }

    /// `source` is where the kernel crate's manifest takes `cuda_reduce` from.
    fn copy(backend: Backend, source: &str) -> Result<Self> {
        let example = workspace_root().join(match backend {
            Backend::Rustc => "examples/rustc-nvptx",
            Backend::Nvvm => "examples/rust-cuda",
        });
        let (shell, folder) = (Shell::new()?, tempfile::tempdir()?);
        shell.change_dir(folder.path());
        for file in cmd!(shell, "git -C {example} ls-files").read()?.lines() {
            shell.write_file(file, shell.read_file(example.join(file))?)?;
        }

        let manifest = shell.read_file(KERNELS_MANIFEST)?;
        ensure!(
            manifest.contains(IN_THE_CHECKOUT),
            "no {IN_THE_CHECKOUT} to replace"
        );
        shell.write_file(KERNELS_MANIFEST, manifest.replace(IN_THE_CHECKOUT, source))?;

        // Keeps the third-party crates, and `core` for the GPU, from run to run.
        let target_dir = workspace_root().join(format!("target/outside-{backend}"));
        shell.set_var("CARGO_TARGET_DIR", target_dir);
        shell.set_var("CARGO_INCREMENTAL", "0");
        Ok(Self {
            shell,
            _folder: folder,
        })
    }
}
