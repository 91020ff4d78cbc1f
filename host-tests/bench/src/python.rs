//! The peers in `peers/python`, which check and time themselves on data of their own.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

/// `Case` in `peers/python/cases.py`.
#[derive(Serialize)]
pub struct Request {
    pub name: String,
    pub workload: &'static str,
    pub dtype: &'static str,
    pub rows: u64,
    pub columns: u64,
    /// Where it is not row-major.
    pub layout: Option<PeerLayout>,
    /// In the graph that is replayed.
    pub launches: u32,
    pub peers: &'static [&'static str],
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PeerLayout {
    /// The extents of a dense tensor.
    Tensor([u64; 3]),
    /// A file of `u32`s, which is far quicker to pass than a list of millions.
    Offsets(PathBuf),
}

/// Seconds a launch, by request and by peer.
#[derive(Default)]
pub struct Timings(HashMap<String, BTreeMap<String, f64>>);

impl Timings {
    /// Takes all requests at once, so that they compile side by side. The GPU is idle again when
    /// it returns. Peers that fail are named, and left out.
    pub fn measure(python: &Path, folder: &Path, requests: &[Request]) -> Self {
        if requests.is_empty() {
            return Self::default();
        }
        let timings = match Self::run(python, folder, requests) {
            Ok(timings) => timings,
            Err(error) => {
                println!("skipped the peers in Python: {error:#}");
                return Self::default();
            }
        };
        for Request { name, peers, .. } in requests {
            for peer in *peers {
                if !timings.of(name).any(|(timed, _)| timed == *peer) {
                    println!("LEFT OUT: {peer} on {name}");
                }
            }
        }
        timings
    }

    /// Each peer's name and time.
    pub fn of(&self, request: &str) -> impl Iterator<Item = (String, f64)> + use<> {
        self.0.get(request).cloned().into_iter().flatten()
    }

    fn run(python: &Path, folder: &Path, requests: &[Request]) -> Result<Self> {
        let name = python.display();
        let mut child = Command::new(python)
            .arg(folder.join("peers/python/main.py"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("starting {name}"))?;
        // Dropping the pipe ends the list.
        let sent =
            (child.stdin.take().context("no pipe")?).write_all(&serde_json::to_vec(requests)?);
        let output = child.wait_with_output()?;
        ensure!(
            output.status.success(),
            "{name} ended with {}",
            output.status
        );
        sent?;
        Ok(Self(serde_json::from_slice(&output.stdout)?))
    }
}
