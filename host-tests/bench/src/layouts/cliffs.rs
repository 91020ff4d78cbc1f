//! The suite `cliffs`: a hunt for shapes, layouts and types that are far slower than a copy.

use anyhow::Result;
use fastrand::Rng;

use super::case::{Case, Workload};
use super::check::Coverage;
use super::layout::{Kind, Layout};
use super::ragged::Lengths;
use super::runner::{Outcome, Runner, Wanted};
use crate::format::Format;
use crate::gpu::Gpu;
use crate::report::Report;

const SUITE: &str = "cliffs";
const CASES: usize = 200;
const WORST: usize = 5;
const FEWEST_BYTES: u64 = 64 << 20;
const LONGEST_ROW: u64 = 1 << 22;

/// Returns the lines that name the worst cases.
pub fn run(gpu: &Gpu, seed: u64, report: &mut Report) -> Result<Vec<String>> {
    let mut rng = Rng::with_seed(seed);
    let select = |number| {
        let case = draw(&mut rng);
        let name = format!("{number:03}/{case}/{}", case.format.name());
        Wanted::new(gpu, report, SUITE, case, &name)
    };
    let wanted: Vec<_> = (0..CASES).filter_map(select).collect();
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let mut outcomes = Vec::new();
    let hunted = Runner::new(gpu, SUITE, Coverage::Sample, &wanted).and_then(|mut runner| {
        wanted.iter().try_for_each(|wanted| {
            // Both compilers tend to fall off the same cliff, so a case counts once.
            let builds = runner.run(wanted, Vec::new(), None, report)?;
            outcomes.extend(builds.into_iter().min_by(slowest_first));
            Ok(())
        })
    });
    // After a trap nothing more can run, but what has been measured is still printed.
    if let Err(error) = hunted {
        report.add_wrong(SUITE, "the rest", &error);
    }

    outcomes.sort_by(slowest_first);
    let slow = outcomes.partition_point(|outcome| outcome.share_of_copy < 0.5);
    let mut lines = vec![format!(
        "{SUITE}, seed {seed}: {slow} of {} cases are under half of a copy. The worst:",
        outcomes.len()
    )];
    let line = |outcome: &Outcome| format!("  {:.3} {}", outcome.share_of_copy, outcome.name);
    lines.extend(outcomes.iter().take(WORST).map(line));
    Ok(lines)
}

fn slowest_first(a: &Outcome, b: &Outcome) -> std::cmp::Ordering {
    a.share_of_copy.total_cmp(&b.share_of_copy)
}

fn draw(rng: &mut Rng) -> Case {
    let workload = [Workload::RowSum, Workload::SubtractMax][rng.usize(..2)];
    let format = [Format::F32, Format::Bf16, Format::U8][rng.usize(..3)];
    let values = rng
        .u64(FEWEST_BYTES..2 * FEWEST_BYTES)
        .div_ceil(format.size() as u64);
    let length = extent(rng, 2, LONGEST_ROW);
    let rows = values.div_ceil(length);
    let layout = match rng.u32(..6) {
        0 => Layout(Kind::RowMajor, [rows, length, length]),
        1 => {
            // Wide gaps would waste sectors, whatever the kernel does.
            let length = length.max(8);
            let padding = extent(rng, 1, (length / 8).min(256));
            Layout(
                Kind::RowMajor,
                [values.div_ceil(length), length, length + padding],
            )
        }
        2 => Layout(Kind::ColumnMajor, [rows, length, 0]),
        3 => {
            let inner = extent(rng, 2, rows / 2);
            Layout(Kind::AlongAxis, [rows.div_ceil(inner), length, inner])
        }
        4 => {
            let inner = extent(rng, 1, length / 2);
            let outer = length / inner;
            Layout(
                Kind::AcrossAxis,
                [outer, values.div_ceil(outer * inner), inner],
            )
        }
        _ => {
            let (lengths, mean) = (
                Lengths::ALL[rng.usize(..Lengths::ALL.len())],
                extent(rng, 8, 8192),
            );
            Layout(Kind::Ragged(lengths), [values.div_ceil(mean), mean, 0])
        }
    };
    Case {
        workload,
        layout,
        format,
    }
}

/// Every order of magnitude is as likely. Half are rounded down, as real extents tend to be round.
fn extent(rng: &mut Rng, least: u64, most: u64) -> u64 {
    let ratio = (most + 1) as f64 / least as f64;
    let extent = (least as f64 * ratio.powf(rng.f64())) as u64;
    let unit = match rng.u32(..4) {
        0 => 1 << extent.ilog2(),
        1 if extent >= 16 => 16,
        _ => 1,
    };
    (extent - extent % unit).max(least)
}
