//! The univariate sets of NIST's Statistical Reference Datasets, against their certified values.

use std::path::Path;

use cuda_reduce_kernels::grid as k;

use crate::case::Table;
use crate::cases::plan::Plan;
use crate::cases::sequences::{Layout, Order, bare_job};
use crate::device::Shape;
use crate::expect::{about, expect_close};
use crate::run::{Run, fail, or_fail, skip};

/// Each set, and the digits of its standard deviation that NumPy gets right in `f64`, rounded down to
/// a tenth. Reading the decimals loses the rest. Means are right to 15.
const SETS: [(&str, f64); 8] = [
    ("Lew", 15.0),
    ("Lottery", 15.0),
    ("Mavro", 13.1),
    ("Michelso", 13.8),
    ("NumAcc1", 15.0),
    ("NumAcc2", 15.0),
    ("NumAcc3", 9.4),
    ("NumAcc4", 8.2),
];

pub fn add(table: &mut Table) {
    table.add_named("nist_univariate_sets", k::double_statistics, |run, _| {
        let Some(folder) = std::env::var_os("NIST_STRD") else {
            skip("set NIST_STRD to a folder with NIST's univariate `.dat` files");
        };
        for (name, digits) in SETS {
            about(name, || {
                let text = or_fail(std::fs::read_to_string(
                    Path::new(&folder).join(name).with_extension("dat"),
                ));
                // A line of dashes ends the header.
                let numbers = text
                    .rsplit("--")
                    .next()
                    .unwrap_or_default()
                    .split_whitespace();
                let values = Vec::from_iter(numbers.map(|number| or_fail(number.parse())));
                check(
                    run,
                    &values,
                    [
                        certified(&text, "Sample Mean"),
                        certified(&text, "Sample Standard Deviation"),
                    ],
                    digits,
                );
            });
        }
    });
    // The same construction as the `NumAcc` sets, which needs no file.
    table.add_named(
        "a_tenth_around_ten_million",
        k::double_statistics,
        |run, _| {
            let values = [
                &[10_000_000.2][..],
                &[10_000_000.1, 10_000_000.3].repeat(500),
            ]
            .concat();
            check(run, &values, [10_000_000.2, 0.1], 8.2);
        },
    );
}

fn certified(text: &str, label: &str) -> f64 {
    let line = text.lines().find(|line| line.starts_with(label));
    let figures = line.and_then(|line| line.split_once(':'));
    let word = figures.and_then(|(_, figures)| figures.split_whitespace().next());
    or_fail(
        word.unwrap_or_else(|| fail(format!("the file has no `{label}`")))
            .parse(),
    )
}

fn check(run: &Run, values: &[f64], [mean, deviation]: [f64; 2], digits: f64) {
    let (input, layout) = (
        run.upload(values),
        Layout::dense(Order::RowMajor, 1, values.len() as u64),
    );
    for shape in [
        Shape::new(1, 1),
        Shape::new(1, 32),
        Shape::new(1, 256),
        Shape::new(7, 45),
    ] {
        let plan = Plan {
            shape,
            workspace_bytes: 1024,
        };
        let [got_mean, variance] = plan.reduce(
            run,
            k::double_statistics,
            bare_job(&input, values.len(), &layout),
        )[0];
        about("the mean", || {
            expect_close(got_mean, mean, mean.abs() * 1e-15)
        });
        about("the deviation", || {
            expect_close(variance.sqrt(), deviation, deviation * 10_f64.powf(-digits))
        });
    }
}
