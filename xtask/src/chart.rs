//! `cargo xtask chart`: draws the block table of a benchmark's CSV.

use std::path::Path;

use anyhow::{Context, Result};
use plotters::coord::Shift;
use plotters::prelude::*;
use serde::Deserialize;

const THREADS: u32 = 256;
const WORKLOADS: [&str; 9] = [
    "f32_max",
    "f32_sum",
    "f64_sum",
    "i32_sum",
    "u64_sum",
    "f32_argmax",
    "f32x8_sum",
    "mean_variance",
    "tile_max",
];
const INTERFACES: [(&str, &str, RGBColor); 2] = [
    ("handle", "fixed-size handle", RGBColor(0x1b, 0x6c, 0xa8)),
    ("plain", "plain function", RGBColor(0xf0, 0xa2, 0x02)),
];
/// Of the 1 that each workload has, in height.
const BAR: f64 = 0.36;

#[derive(Deserialize)]
struct Row {
    suite: String,
    case: String,
    metric: String,
    peer_name: String,
    speedup: f64,
}

pub fn run(csv: &Path, svg: &Path) -> Result<()> {
    let read = || csv::Reader::from_path(csv)?.deserialize().collect();
    let rows: csv::Result<Vec<Row>> = read();
    let mut rows = rows.with_context(|| format!("reading {}", csv.display()))?;
    rows.retain(|row| row.suite == "block" && row.peer_name.starts_with("cub"));

    // Drawn in memory, so that a CSV that lacks a row leaves the last chart whole.
    let mut text = String::new();
    {
        let page = SVGBackend::with_string(&mut text, (900, 400)).into_drawing_area();
        page.fill(&WHITE)?;
        for (area, metric) in page
            .split_evenly((1, 2))
            .iter()
            .zip(["latency", "throughput"])
        {
            draw_panel(area, &rows, metric)?;
        }
    }
    std::fs::write(svg, text).with_context(|| format!("writing {}", svg.display()))
}

fn draw_panel(area: &DrawingArea<SVGBackend, Shift>, rows: &[Row], metric: &str) -> Result<()> {
    let speedup = |workload, interface| {
        let case = format!("{workload}/{THREADS}/{interface}/rustc");
        let row = rows
            .iter()
            .find(|row| row.case == case && row.metric == metric);
        let row =
            row.with_context(|| format!("the CSV has no {metric} of block/{case} beside CUB"));
        row.map(|row| row.speedup)
    };
    let (top, bottom) = (0.5, 0.5 - WORKLOADS.len() as f64);
    let mut chart = ChartBuilder::on(area)
        .caption(
            format!("Speed-up over CUB in {metric}, {THREADS} threads"),
            ("sans-serif", 19),
        )
        .margin(12)
        .x_label_area_size(24)
        .y_label_area_size(100)
        .build_cartesian_2d(0.0..3.2, bottom..top)?;
    chart
        .configure_mesh()
        .disable_mesh()
        .label_style(("sans-serif", 15))
        .x_labels(4)
        .x_label_formatter(&|factor| format!("{factor}x"))
        .y_label_formatter(&|place: &f64| WORKLOADS[place.abs() as usize].into())
        .draw()?;
    chart.draw_series([PathElement::new(
        [(1.0, bottom), (1.0, top)],
        BLACK.mix(0.4),
    )])?;

    for (side, (interface, label, colour)) in [BAR, 0.0].into_iter().zip(INTERFACES) {
        for (index, workload) in WORKLOADS.into_iter().enumerate() {
            let (factor, edge) = (speedup(workload, interface)?, side - index as f64);
            let figure = Text::new(format!("{factor:.2}"), (4, 2), ("sans-serif", 13));
            chart.draw_series([EmptyElement::at((factor, edge)) + figure])?;
            let bar = Rectangle::new([(0.0, edge - BAR), (factor, edge)], colour.filled());
            let series = chart.draw_series([bar])?;
            if index == 0 && metric == "throughput" {
                let swatch =
                    move |(x, y)| Rectangle::new([(x, y - 5), (x + 14, y + 5)], colour.filled());
                series.label(label).legend(swatch);
            }
        }
    }
    Ok(chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperRight)
        .label_font(("sans-serif", 15))
        .draw()?)
}
