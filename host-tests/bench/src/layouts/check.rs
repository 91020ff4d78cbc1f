//! Compares results with those worked out in `f64`.

use anyhow::{Result, bail, ensure};
use fastrand::Rng;
use rayon::prelude::*;

use super::case::{Case, Workload};
use crate::format::Format;

/// About how many values a sample has, unless two rows have more.
const SAMPLED_VALUES: u64 = 1 << 16;
/// Of the sum of a row's magnitudes.
const SUM_TOLERANCE: f64 = 1e-5;

#[derive(Clone, Copy)]
pub enum Coverage {
    AllRows,
    /// The first, the last, the longest, and some at random.
    Sample,
}

/// The host's copies of a case's buffers.
pub struct Results<'a> {
    pub case: Case,
    pub input: &'a [u8],
    pub offsets: &'a [u32],
    pub output: &'a [u8],
}

impl Results<'_> {
    pub fn check(&self, coverage: Coverage) -> Result<()> {
        let (rows, length) = self.case.layout.shape();
        let check = |row| self.check_row(row);
        match coverage {
            Coverage::AllRows => (0..rows).into_par_iter().try_for_each(check),
            Coverage::Sample => {
                let lengths = self.offsets.windows(2).map(|ends| ends[1] - ends[0]);
                let longest = lengths.zip(0..).max().map_or(0, |(_, row)| row);
                let (mut rng, mut sample) = (Rng::with_seed(rows), vec![0, rows - 1, longest]);
                sample.extend((0..SAMPLED_VALUES.div_ceil(length)).map(|_| rng.u64(..rows)));
                sample.into_par_iter().try_for_each(check)
            }
        }
    }

    fn check_row(&self, row: u64) -> Result<()> {
        let Case {
            workload,
            layout,
            format,
        } = self.case;
        let indices = layout.indices(self.offsets, row);
        let gather = |bytes| -> Vec<f64> {
            indices
                .clone()
                .map(|index| format.value(bytes, index))
                .collect()
        };
        let result = |index: u64| Format::F32.value(self.output, index as usize);
        let mut values = gather(self.input);
        let (sum, count) = (values.iter().sum::<f64>(), values.len() as f64);
        let got = match workload {
            Workload::RowSum => {
                let (got, size) = (result(row), values.iter().map(|x| x.abs()).sum::<f64>());
                ensure!(
                    (got - sum).abs() <= SUM_TOLERANCE * size,
                    "row {row} sums to {sum}, not {got}"
                );
                return Ok(());
            }
            Workload::MeanVariance => {
                let squares: f64 = values.iter().map(|x| (x - sum / count).powi(2)).sum();
                values = vec![sum / count, squares / count];
                vec![result(2 * row), result(2 * row + 1)]
            }
            Workload::Softmax => {
                values.iter_mut().for_each(|x| *x = x.exp());
                let total: f64 = values.iter().sum();
                values.iter_mut().for_each(|x| *x /= total);
                gather(self.output)
            }
            Workload::SubtractMax => {
                let max = values.iter().copied().fold(f64::NAN, f64::max);
                for x in &mut values {
                    *x -= if format == Format::U8 && *x < max {
                        max - 256.0
                    } else {
                        max
                    };
                }
                gather(self.output)
            }
        };
        if let Some(index) = format.first_wrong(&got, &values) {
            bail!(
                "result {index} of row {row} should be {}, not {}",
                values[index],
                got[index]
            );
        }
        Ok(())
    }
}
