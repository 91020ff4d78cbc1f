//! The CSV, and the table.

use std::collections::BTreeMap;
use std::fs::File;

use anyhow::{Context, Result};
use comfy_table::{Table, presets};
use cuda_reduce_suite::BenchOptions;
use serde::Serialize;

/// The peer that shows what the memory can do.
pub const COPY: &str = "copy";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Metric {
    /// Cycles a call for warps and blocks, and microseconds a launch otherwise.
    Latency,
    /// 10^9 calls a second for warps and blocks, and 10^9 values, bytes or terms a second otherwise.
    Throughput,
}

impl Metric {
    fn name(self) -> &'static str {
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
        })
    }

    pub fn wants(&self, suite: &str, case: &str) -> bool {
        let name = format!("{suite}/{case}");
        self.filters.iter().all(|filter| name.contains(filter))
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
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
        for rows in self
            .rows
            .chunk_by(|a, b| (&a.case, a.metric) == (&b.case, b.metric))
        {
            let Row {
                suite,
                case,
                metric,
                ours,
                ..
            } = &rows[0];
            let peers: Vec<_> = rows
                .iter()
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

        let mut over_cub = BTreeMap::<_, Vec<f64>>::new();
        for row in self
            .rows
            .iter()
            .filter(|row| library(&row.peer_name) == "cub")
        {
            over_cub
                .entry((row.suite, row.metric))
                .or_default()
                .push(row.speedup.ln());
        }
        for ((suite, metric), logs) in over_cub {
            let mean = (logs.iter().sum::<f64>() / logs.len() as f64).exp();
            println!(
                "{suite} {}: {mean:.2} times CUB, the geometric mean of {} cases",
                metric.name(),
                logs.len()
            );
        }
    }
}
