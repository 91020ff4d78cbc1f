//! The published crates as `cargo package` makes them, unpacked outside the checkout.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use tempfile::TempDir;
use xshell::cmd;

use crate::shell;

const CRATES: [&str; 2] = ["cuda_reduce", "cuda_reduce_sim"];
/// xtask has the workspace's version, as they do.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];

pub struct Archives {
    folder: TempDir,
}

impl Archives {
    pub fn pack() -> Result<Self> {
        let shell = shell()?;
        let packages = CRATES.map(|name| format!("--package={name}"));
        // The checks that follow build both crates, so Cargo needn't.
        cmd!(
            shell,
            "cargo package --allow-dirty --no-verify {packages...}"
        )
        .arg("--target-dir=target")
        .run()?;

        let archives = Self {
            folder: tempfile::tempdir()?,
        };
        for name in CRATES {
            let folder = archives.unpack(name, name)?;
            for licence in LICENCES {
                let is_whole =
                    shell.read_file(folder.join(licence))? == shell.read_file(licence)?;
                ensure!(is_whole, "{name} has the wrong {licence}");
            }
        }
        Ok(archives)
    }

    /// The table of a manifest that puts the packaged crates in the registry's place.
    pub fn patch(&self) -> String {
        let entries = CRATES.map(|name| {
            let path = self.folder.path().join(name);
            format!("{name}.path = '{}'\n", path.display())
        });
        format!("[patch.crates-io]\n{}", entries.concat())
    }

    /// Another copy of `cuda_reduce`, which claims to be `version`.
    pub fn relabelled(&self, version: &str) -> Result<PathBuf> {
        let shell = shell()?;
        let folder = self.unpack("cuda_reduce", version)?;
        let manifest = folder.join("Cargo.toml");
        let [old, new] = [VERSION, version].map(|v| format!("\nversion = \"{v}\""));
        shell.write_file(
            &manifest,
            shell.read_file(&manifest)?.replacen(&old, &new, 1),
        )?;
        Ok(folder)
    }

    fn unpack(&self, name: &str, subfolder: &str) -> Result<PathBuf> {
        let shell = shell()?;
        let archive = format!("target/package/{name}-{VERSION}.crate");
        let folder = shell.create_dir(self.folder.path().join(subfolder))?;
        cmd!(shell, "tar -xzf {archive} --strip-components=1 -C {folder}")
            .quiet()
            .run()?;
        Ok(folder)
    }
}
