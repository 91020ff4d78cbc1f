//! Which modules are compiled in which ways.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use cuda_reduce_suite::{Backend, PtxBuild, is_benchmark};
use rayon::prelude::*;
use serde::Deserialize;
use xshell::cmd;

use crate::{shell, workspace_root};

/// The PTX modules, as the kernel crate's manifest lists them.
#[derive(Deserialize)]
pub struct Modules {
    #[serde(skip)]
    pub names: Vec<String>,
    unoptimized: Vec<String>,
    redux: Vec<String>,
}

impl Modules {
    pub fn read() -> Result<Self> {
        let shell = shell()?;
        let json = cmd!(shell, "cargo metadata --no-deps --format-version 1").read()?;
        let workspace: serde_json::Value = serde_json::from_str(&json)?;
        let mut packages = workspace["packages"].as_array().into_iter().flatten();
        let kernels = packages
            .find(|package| package["name"] == "cuda_reduce_kernels")
            .context("the kernel crate is not in the workspace")?;
        let features = kernels["features"].as_object().context("no features")?;
        Ok(Self {
            names: features
                .keys()
                .filter(|&name| name != "nvvm")
                .cloned()
                .collect(),
            ..Self::deserialize(&kernels["metadata"]["ptx"])?
        })
    }
}

/// One module compiled in one way: one PTX file.
pub struct Unit {
    pub build: PtxBuild,
    pub module: String,
    pub expects_redux: bool,
}

impl Unit {
    /// Cargo's folder for this compiler and architecture, whose units share one build of `core`.
    pub fn target_dir(&self) -> PathBuf {
        let PtxBuild { backend, arch, .. } = self.build;
        workspace_root().join(format!("target/ptx/{backend}-sm_{arch}"))
    }

    /// Whether other units have much the same code. Every module but some benchmarks is checked for sm_90.
    pub fn repeats_others(&self) -> bool {
        let is_among = |modules: &[&str]| modules.contains(&&*self.module);
        match self.build.arch {
            _ if self.build.backend != Backend::Rustc || !self.build.optimized => false,
            70 => is_among(&["grid", "groups", "operators", "places", "programs", "rows"]),
            75 | 80 => !is_among(&["collectives", "conversions", "examples", "snippets"]),
            _ => is_benchmark(&self.module) && self.module != "bench_kernels",
        }
    }

    pub fn cached_ptx(&self) -> PathBuf {
        let suffix = if self.build.optimized { "" } else { "-debug" };
        self.target_dir()
            .join(format!("{}{suffix}.ptx", self.module))
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.build, self.module)
    }
}

/// Every unit of these backends, for `archs` or else for all that each backend is tested with.
pub fn units(backends: &[Backend], archs: Option<&[u32]>) -> Result<Vec<Unit>> {
    let modules = Modules::read()?;
    let mut units = Vec::new();
    for &backend in backends {
        for (names, optimized) in [(&modules.names, true), (&modules.unoptimized, false)] {
            for module in names {
                let archs = archs.unwrap_or(tested_archs(backend, module, optimized));
                units.extend(archs.iter().map(|&arch| Unit {
                    build: PtxBuild {
                        backend,
                        arch,
                        optimized,
                    },
                    module: module.clone(),
                    expects_redux: modules.redux.contains(module),
                }));
            }
        }
    }
    Ok(units)
}

/// Benchmarks and debug builds are slow to assemble, and repeat the other modules' code.
fn tested_archs(backend: Backend, module: &str, optimized: bool) -> &'static [u32] {
    match backend {
        _ if is_benchmark(module) => &[90],
        Backend::Rustc if optimized => &[70, 75, 80, 90],
        _ => &[75, 90],
    }
}

/// Works on the units in parallel, but in turn on those that share one of Cargo's folders.
pub fn for_each(units: &[Unit], work: impl Fn(&Unit) -> Result<()> + Sync) -> Result<()> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for unit in units {
        groups.entry(unit.target_dir()).or_default().push(unit);
    }
    // The newest chip has the most to do.
    let groups = groups.into_values().rev().par_bridge();
    groups.try_for_each(|group| group.into_iter().try_for_each(&work))
}
