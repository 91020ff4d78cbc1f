//! The cases: each kernel's launch, the work it does, and what it should write.

use std::fmt;

use anyhow::{Result, ensure};
use cuda_reduce::{ArgMax, LaunchShape, Resources, RowMajor, Rows, Sum};
use num_complex::Complex32;
use rayon::prelude::*;

use super::VALUES;
use crate::gpu::LARGE_LAUNCHES;
use crate::python::Request;
use Workload::*;

const ROW_LENGTHS: [u64; 16] = [
    8,
    16,
    32,
    33,
    64,
    100,
    128,
    256,
    512,
    1000,
    2048,
    4097,
    8192,
    12_345,
    32_768,
    1 << 27,
];
/// Too long for the registers of one block.
const CLUSTER_LENGTHS: [u64; 3] = [65_536, 131_072, 262_144];
// As in the example kernels.
const TILE: u64 = 2048;
const COMPACT_PER_THREAD: u64 = 8;
const EPSILON: f64 = 1e-5;

#[derive(Clone, Copy, PartialEq)]
pub enum Workload {
    RowSum,
    RowSumOfSquares,
    ComplexRowMean,
    RowArgmax,
    Softmax,
    LayerNorm,
    SharedTileMax,
    ArraySum,
    SeriesSum,
    Compact,
}

impl Workload {
    /// Its kernel's name.
    pub fn name(self) -> &'static str {
        match self {
            RowSum => "row_sum",
            RowSumOfSquares => "row_sum_of_squares",
            ComplexRowMean => "complex_row_mean",
            RowArgmax => "row_argmax",
            Softmax => "softmax",
            LayerNorm => "layer_norm",
            SharedTileMax => "shared_tile_max",
            ArraySum => "array_sum",
            SeriesSum => "series_sum",
            Compact => "compact",
        }
    }

    pub fn module(self) -> &'static str {
        if matches!(self, RowSum | RowSumOfSquares) {
            "bench_rows"
        } else {
            "examples"
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    Rate,
    Launches,
    Graph,
}

#[derive(Clone, Copy)]
pub struct Case {
    pub workload: Workload,
    pub rows: u64,
    pub columns: u64,
    pub timing: Timing,
}

/// Device addresses.
#[derive(Clone, Copy)]
pub struct Buffers {
    pub input: u64,
    pub output: u64,
    pub workspace: u64,
}

pub fn all() -> Vec<Case> {
    let values = VALUES as u64;
    let matrix = |workload, columns: u64| {
        // Half as many complex values fit, and so two rows of them are half as long.
        let values = if workload == ComplexRowMean {
            values / 2
        } else {
            values
        };
        let columns = columns.min(values / 2);
        Case {
            workload,
            rows: values / columns,
            columns,
            timing: Timing::Rate,
        }
    };
    let mut cases = vec![matrix(SharedTileMax, TILE)];
    for workload in [RowSum, RowSumOfSquares, ComplexRowMean, RowArgmax] {
        cases.extend(ROW_LENGTHS.map(|columns| matrix(workload, columns)));
    }
    for workload in [Softmax, LayerNorm] {
        let lengths = ROW_LENGTHS
            .into_iter()
            .filter(|columns| (32..=32_768).contains(columns))
            .chain(CLUSTER_LENGTHS);
        cases.extend(lengths.map(|columns| matrix(workload, columns)));
    }
    let whole = |workload, columns, timing| Case {
        workload,
        rows: 1,
        columns,
        timing,
    };
    cases.extend(
        [ArraySum, SeriesSum, Compact].map(|workload| whole(workload, values, Timing::Rate)),
    );
    for columns in [53_824, 1 << 20, values] {
        cases.extend(
            [Timing::Launches, Timing::Graph].map(|timing| whole(ArraySum, columns, timing)),
        );
    }
    cases
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let timing = match self.timing {
            Timing::Rate => "",
            Timing::Launches => "/launches",
            Timing::Graph => "/graph",
        };
        write!(f, "{}/{}{timing}", self.workload.name(), self.columns)
    }
}

impl Case {
    pub fn suite(self) -> &'static str {
        if self.rows == 1 { "grid" } else { "rows" }
    }

    /// For PyTorch, which is a peer in `rows` alone.
    pub fn request(self) -> Option<Request> {
        (self.suite() == "rows").then(|| Request {
            name: self.to_string(),
            workload: self.workload.name(),
            dtype: if self.workload == ComplexRowMean {
                "complex"
            } else {
                "f32"
            },
            rows: self.rows,
            columns: self.columns,
            layout: None,
            launches: LARGE_LAUNCHES,
            peers: &["pytorch"],
        })
    }

    /// The suggested launch, and the kernel's parameters.
    pub fn launch(
        self,
        Buffers {
            input,
            output,
            workspace,
        }: Buffers,
        resources: Resources,
    ) -> (LaunchShape, Vec<u64>) {
        let Self { rows, columns, .. } = self;
        let matrix = RowMajor::new(rows, columns);
        let with_workspace =
            |shape: LaunchShape, words: &[u64], bytes: fn(LaunchShape) -> usize| {
                let shape = shape.tuned_for(resources);
                (shape, [words, &[workspace, bytes(shape) as u64]].concat())
            };
        let in_blocks_of = |values, threads| {
            LaunchShape::for_grid((rows * columns).div_ceil(values) as u32, threads)
        };
        let by_row = [input, rows, columns, output];
        match self.workload {
            RowSum | RowSumOfSquares => with_workspace(
                matrix.launch_to_reduce::<f32>(),
                &by_row,
                LaunchShape::workspace_bytes::<f32, Sum>,
            ),
            ComplexRowMean => with_workspace(
                matrix.launch_to_reduce::<Complex32>(),
                &by_row,
                LaunchShape::workspace_bytes::<Complex32, Sum>,
            ),
            RowArgmax => with_workspace(
                matrix.launch_to_reduce::<f32>(),
                &by_row,
                LaunchShape::workspace_bytes::<(f32, u32), ArgMax>,
            ),
            Softmax => (
                matrix.launch_to_map::<f32>().tuned_for(resources),
                by_row.into(),
            ),
            // The first two rows serve as the weights and the biases.
            LayerNorm => (
                matrix.launch_to_map::<f32>().tuned_for(resources),
                vec![input, rows, columns, input, input + 4 * columns, output],
            ),
            SharedTileMax => (in_blocks_of(TILE, 128), vec![input, rows * columns, output]),
            ArraySum => with_workspace(
                LaunchShape::for_array::<f32>(columns),
                &[input, columns, output],
                LaunchShape::workspace_bytes::<f32, Sum>,
            ),
            SeriesSum => with_workspace(
                LaunchShape::for_array::<f64>(columns),
                &[columns, output],
                LaunchShape::workspace_bytes::<f64, Sum>,
            ),
            Compact => (
                in_blocks_of(256 * COMPACT_PER_THREAD, 256),
                vec![input, columns, output, output + 4 * columns],
            ),
        }
    }

    fn words_per_row(self) -> (usize, usize) {
        let columns = self.columns as usize;
        match self.workload {
            ComplexRowMean => (2 * columns, 2),
            Softmax | LayerNorm => (columns, columns),
            SeriesSum => (0, 2),
            Compact => (columns, columns + 1),
            _ => (columns, 1),
        }
    }

    pub fn output_words(self) -> usize {
        self.rows as usize * self.words_per_row().1
    }

    /// The bytes that must be read and written, or the terms of a series.
    pub fn work(self) -> f64 {
        let (read, written) = self.words_per_row();
        match self.workload {
            SeriesSum => self.columns as f64,
            // Half of the values are positive.
            Compact => 6.0 * read as f64,
            _ => 4.0 * (self.rows as usize * (read + written)) as f64,
        }
    }

    pub fn check(self, values: &[f32], output: &[f32], spacing: usize) -> Result<()> {
        let (read, written) = self.words_per_row();
        output
            .par_chunks(written * spacing)
            .enumerate()
            .try_for_each(|(row, got)| {
                ensure!(
                    self.row_is_right(values, &values[row * read..][..read], got),
                    "row {row} is wrong: {:?}...",
                    &got[..written.min(4)]
                );
                Ok(())
            })
    }

    fn row_is_right(self, values: &[f32], row: &[f32], got: &[f32]) -> bool {
        let count = self.columns as f64;
        let total = |values: &[f32], term: &(dyn Fn(usize, f64) -> f64 + Sync)| -> f64 {
            let part = |part: &[f32]| {
                part.iter()
                    .enumerate()
                    .map(|(index, &x)| term(index, x.into()))
                    .sum::<f64>()
            };
            if values.len() > 1 << 20 {
                values.par_chunks(1 << 20).map(part).sum()
            } else {
                part(values)
            }
        };
        let close = |got: f32, expected: f64, scale: f64| {
            approx::relative_eq!(
                f64::from(got),
                expected,
                epsilon = 1e-5 * scale,
                max_relative = 1e-5
            )
        };
        let each = |expected: &dyn Fn(usize, f64) -> f64, scale| {
            row.iter()
                .zip(got)
                .enumerate()
                .all(|(column, (&x, &got))| close(got, expected(column, x.into()), scale))
        };
        let max = || row.iter().copied().fold(f32::NAN, f32::max);
        match self.workload {
            RowSum | ArraySum => close(got[0], total(row, &|_, x| x), count.sqrt()),
            // CUB adds up to 2^19 squares in a row in each thread, and loses a part in a thousand.
            RowSumOfSquares => close(got[0], total(row, &|_, x| x * x), count * count / 1e6),
            ComplexRowMean => (0..2).all(|part| {
                let sum = total(row, &|index, x| if index % 2 == part { x } else { 0.0 });
                close(got[part], sum / count, 1.0 / count.sqrt())
            }),
            RowArgmax => {
                let max = max();
                row.iter().position(|&x| x == max) == Some(got[0].to_bits() as usize)
            }
            SharedTileMax => got[0] == max(),
            Softmax => {
                let sum = total(row, &|_, x| x.exp());
                each(&|_, x| x.exp() / sum, 0.0)
            }
            LayerNorm => {
                let mean = total(row, &|_, x| x) / count;
                let deviation = (total(row, &|_, x| (x - mean).powi(2)) / count + EPSILON).sqrt();
                each(
                    &|column, x| {
                        (x - mean) / deviation * f64::from(values[column])
                            + f64::from(values[row.len() + column])
                    },
                    1.0,
                )
            }
            // The tail of the series after n terms is 1/n, to within 1/n^2.
            SeriesSum => {
                (bytemuck::cast::<_, f64>([got[0], got[1]]) + 1.0 / count
                    - std::f64::consts::PI.powi(2) / 6.0)
                    .abs()
                    < 1e-12
            }
            // Blocks come in any order, so compare what does not depend on it.
            Compact => {
                let fingerprint = |values: &[f32]| {
                    let kept = values.par_iter().filter(|&&x| x > 0.0);
                    (
                        kept.clone().count(),
                        kept.map(|x| u64::from(x.to_bits())).sum::<u64>(),
                    )
                };
                got.get(..got[row.len()].to_bits() as usize)
                    .is_some_and(|kept| {
                        fingerprint(kept) == fingerprint(row) && kept.len() == fingerprint(row).0
                    })
            }
        }
    }
}
