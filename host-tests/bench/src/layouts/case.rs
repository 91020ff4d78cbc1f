//! A job on some rows, and the memory that it touches.

use std::fmt;

use super::layout::{Kind, Layout};
use crate::format::Format;

#[derive(Clone, Copy, PartialEq)]
pub enum Workload {
    RowSum,
    MeanVariance,
    /// By `map_rows`.
    Softmax,
    /// A row program. Bytes wrap.
    SubtractMax,
}

impl Workload {
    pub fn name(self) -> &'static str {
        match self {
            Self::RowSum => "row_sum",
            Self::MeanVariance => "mean_variance",
            Self::Softmax => "softmax",
            Self::SubtractMax => "subtract_max",
        }
    }

    /// How many `f32`s it gives for each row, unless it gives a result for each value.
    pub fn results(self) -> Option<u64> {
        match self {
            Self::RowSum => Some(1),
            Self::MeanVariance => Some(2),
            Self::Softmax | Self::SubtractMax => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Case {
    pub workload: Workload,
    pub layout: Layout,
    pub format: Format,
}

impl Case {
    pub fn kernel(self) -> String {
        format!(
            "{}_{}_{}",
            self.workload.name(),
            self.layout.name(),
            self.format.name()
        )
    }

    pub fn input_bytes(self) -> usize {
        self.layout.values() as usize * self.format.size()
    }

    /// With any padding.
    pub fn output_bytes(self) -> usize {
        match self.workload.results() {
            Some(results) => 4 * (results * self.layout.shape().0) as usize,
            None => self.layout.extent() as usize * self.format.size(),
        }
    }

    /// In 10^9 bytes a second, of those that must be read and written.
    pub fn rate(self, seconds: f64) -> f64 {
        let offsets = match self.layout {
            Layout(Kind::Ragged(_), [rows, ..]) => 4 * rows as usize,
            _ => 0,
        };
        let written = match self.workload.results() {
            Some(_) => self.output_bytes(),
            None => self.input_bytes(),
        };
        (self.input_bytes() + offsets + written) as f64 / seconds / 1e9
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.workload.name(), self.layout)
    }
}
