//! The cases of the suite `rows` that are not row-major, on about 256 MiB each.

use std::path::Path;
use std::{env, fs, process};

use anyhow::Result;

use super::case::{Case, Workload};
use super::check::Coverage;
use super::layout::{Kind, Layout};
use super::ragged::Lengths;
use super::runner::{Runner, Wanted};
use crate::cub::Cub;
use crate::format::Format;
use crate::gpu::{Gpu, LARGE_LAUNCHES};
use crate::python::{PeerLayout, Request, Timings};
use crate::report::Report;

const SUITE: &str = "rows";
const VALUES: u64 = 1 << 26;

fn cases() -> Vec<Case> {
    let case = |workload, kind, numbers| Case {
        workload,
        layout: Layout(kind, numbers),
        format: Format::F32,
    };
    let mut cases = Vec::from(Lengths::ALL.map(|lengths| {
        let mean = if lengths == Lengths::OneHuge { 16 } else { 64 };
        case(
            Workload::RowSum,
            Kind::Ragged(lengths),
            [VALUES / mean, mean, 0],
        )
    }));
    for workload in [Workload::RowSum, Workload::Softmax] {
        cases.extend([
            case(workload, Kind::ColumnMajor, [64, 1 << 20, 0]),
            case(workload, Kind::ColumnMajor, [65_536, 1024, 0]),
            case(workload, Kind::AlongAxis, [64, 256, 4096]),
        ]);
    }
    let images = [[64, 256, 56 * 56], [1024, 1024, 7 * 7]];
    cases.extend(images.map(|extents| case(Workload::MeanVariance, Kind::AcrossAxis, extents)));
    cases
}

pub fn run(gpu: &Gpu, python: &Path, report: &mut Report) -> Result<()> {
    let select = |case: Case| Wanted::new(gpu, report, SUITE, case, &case.to_string());
    let wanted: Vec<_> = cases().into_iter().filter_map(select).collect();
    if wanted.is_empty() {
        return Ok(());
    }
    let folder = env::temp_dir().join(format!("cuda_reduce_bench_{}", process::id()));
    fs::create_dir(&folder)?;
    let requests: Result<Vec<_>> = wanted
        .iter()
        .map(|wanted| request(wanted.case, &folder))
        .collect();
    let timings = requests.map(|requests| Timings::measure(python, &gpu.folder, &requests));
    fs::remove_dir_all(folder)?;

    let (timings, cub) = (timings?, Cub::load(&gpu.folder)?);
    let mut runner = Runner::new(gpu, SUITE, Coverage::AllRows, &wanted)?;
    for wanted @ &Wanted { case, .. } in &wanted {
        let peers = timings
            .of(&case.to_string())
            .map(|(peer, seconds)| (peer, case.rate(seconds)));
        // CUB's segments are contiguous.
        let cub = matches!(case.layout.0, Kind::Ragged(_)).then_some(&cub);
        if let Err(error) = runner.run(wanted, peers.collect(), cub, report) {
            // After a trap nothing more can run, but what has been measured is still printed.
            report.add_wrong(SUITE, &format!("{case}, and the rest"), &error);
            break;
        }
    }
    Ok(())
}

/// Writes any offsets into `folder`.
fn request(case: Case, folder: &Path) -> Result<Request> {
    let (rows, columns) = case.layout.shape();
    let mut request = Request {
        name: case.to_string(),
        workload: case.workload.name(),
        dtype: case.format.name(),
        rows,
        columns,
        layout: None,
        launches: LARGE_LAUNCHES,
        peers: &["pytorch", "torch.compile"],
    };
    request.layout = Some(match case.layout {
        Layout(Kind::Ragged(lengths), _) => {
            let file = folder.join(lengths.name());
            fs::write(&file, bytemuck::cast_slice(&case.layout.offsets()))?;
            // `torch.compile` would only call the same kernel.
            (request.workload, request.peers) = ("ragged_sum", &["pytorch"]);
            PeerLayout::Offsets(file)
        }
        Layout(Kind::ColumnMajor, _) => PeerLayout::Tensor([1, columns, rows]),
        Layout(_, extents) => PeerLayout::Tensor(extents),
    });
    // One of PyTorch's forms gives these few rows to a single block.
    if case.workload == Workload::Softmax && rows <= 64 {
        request.launches = 1;
    }
    Ok(request)
}
