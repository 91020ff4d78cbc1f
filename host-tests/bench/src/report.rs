//! The CSV, and the table.

use std::collections::BTreeMap;
use std::fs::File;

use anyhow::{Context, Result};
use comfy_table::{Table, presets};
use cuda_reduce_suite::BenchOptions;
use serde::Serialize;

/// The peer that shows what the memory can do.
pub const COPY: &str = "copy";
/// Stands in where a case has no peer, with NaN for its figures.
const NO_PEER: &str = "none";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Metric {
    /// Cycles a call for warps and blocks, and microseconds a launch otherwise.
    Latency,
    /// 10^9 calls a second for warps and blocks, and 10^9 values, bytes or terms a second otherwise.
    Throughput,
}

impl Metric {
    pub fn name(self) -> &'static str {
        match self {
            Self::Latency => "latency",
            Self::Throughput => "throughput",
        }
    }

    fn speedup(self, ours: f64, peer: f64) -> f64 {
        match self {
            Self::Latency => peer / ours,
            Self::Throughput => ours / peer,
        }
    }
}

#[derive(Serialize)]
struct Row {
    suite: &'static str,
    case: String,
    metric: Metric,
    ours: f64,
    peer: f64,
    peer_name: String,
    speedup: f64,
}

pub struct Report<'a> {
    filters: &'a [String],
    csv: csv::Writer<File>,
    rows: Vec<Row>,
    /// How many cases were left out because our launch failed, or its result was wrong.
    pub wrong: usize,
}

fn rounded(figure: f64) -> f64 {
    (figure * 1000.0).round() / 1000.0
}

/// The library in a peer's name, which goes on with the algorithm: `cub` in `cub_raking`.
fn library(peer: &str) -> &str {
    if peer.starts_with("cub") { "cub" } else { peer }
}

impl<'a> Report<'a> {
    pub fn create(options: &'a BenchOptions) -> Result<Self> {
        let csv = csv::Writer::from_path(&options.csv)
            .with_context(|| format!("creating {}", options.csv.display()))?;
        Ok(Self {
            filters: &options.filters,
            csv,
            rows: Vec::new(),
            wrong: 0,
        })
    }

    pub fn wants(&self, suite: &str, case: &str) -> bool {
        let name = format!("{suite}/{case}");
        let matches = |filter: &String| filter.split(',').any(|part| name.contains(part));
        self.filters.iter().all(matches)
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.wrong == 0
    }

    pub fn add_wrong(&mut self, suite: &str, case: &str, error: &anyhow::Error) {
        println!("WRONG: {suite}/{case}: {error:#}");
        self.wrong += 1;
    }

    /// Adds a row for each peer library, with the best of its algorithms.
    pub fn add(
        &mut self,
        suite: &'static str,
        case: &str,
        metric: Metric,
        ours: f64,
        peers: &[(String, f64)],
    ) -> Result<()> {
        let no_peer = [(NO_PEER.into(), f64::NAN)];
        let peers = if peers.is_empty() { &no_peer } else { peers };
        let mut peers: Vec<_> = peers
            .iter()
            .map(|(name, peer)| (name, *peer, metric.speedup(ours, *peer)))
            .collect();
        peers.sort_by(|a, b| library(a.0).cmp(library(b.0)).then(a.2.total_cmp(&b.2)));
        peers.dedup_by(|a, b| library(a.0) == library(b.0));
        for (name, peer, speedup) in peers {
            let (ours, peer, speedup) = (rounded(ours), rounded(peer), rounded(speedup));
            let row = Row {
                suite,
                case: case.into(),
                metric,
                ours,
                peer,
                peer_name: name.clone(),
                speedup,
            };
            self.csv.serialize(&row)?;
            self.rows.push(row);
        }
        Ok(self.csv.flush()?)
    }

    fn cases(&self) -> impl Iterator<Item = &[Row]> {
        self.rows
            .chunk_by(|a, b| (&a.case, a.metric) == (&b.case, b.metric))
    }

    /// One line a case and metric, with the speed-up over each peer.
    pub fn print(&self) {
        let mut table = Table::new();
        table.load_preset(presets::NOTHING).set_header([
            "suite",
            "case",
            "metric",
            "ours",
            "speed-up over each peer",
        ]);
        for rows in self.cases() {
            let Row {
                suite,
                case,
                metric,
                ours,
                ..
            } = &rows[0];
            let peers: Vec<_> = rows
                .iter()
                .filter(|row| row.peer_name != NO_PEER)
                .map(|row| format!("{:.2} {}", row.speedup, row.peer_name))
                .collect();
            table.add_row([
                suite,
                case.as_str(),
                metric.name(),
                &ours.to_string(),
                &peers.join(", "),
            ]);
        }
        println!("{table}");

        let mut speedups = BTreeMap::<_, Vec<f64>>::new();
        for (rival, row) in self.cases().filter_map(rival) {
            let key = (row.suite, row.metric, rival);
            speedups.entry(key).or_default().push(row.speedup.ln());
        }
        for ((suite, metric, rival), logs) in speedups {
            let mean = (logs.iter().sum::<f64>() / logs.len() as f64).exp();
            println!(
                "{suite} {}: {mean:.2} times {rival}, the geometric mean of {} cases",
                metric.name(),
                logs.len()
            );
        }
    }
}

/// The row of a case that counts towards the mean: CUB's, or else the best peer's.
fn rival(rows: &[Row]) -> Option<(&'static str, &Row)> {
    if let Some(row) = rows.iter().find(|row| library(&row.peer_name) == "cub") {
        return Some(("CUB", row));
    }
    let peers = rows
        .iter()
        .filter(|row| ![COPY, NO_PEER].contains(&row.peer_name.as_str()));
    Some((
        "the best peer",
        peers.min_by(|a, b| a.speedup.total_cmp(&b.speedup))?,
    ))
}
