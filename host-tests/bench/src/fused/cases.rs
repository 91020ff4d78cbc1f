//! The cases, and what each kernel reads and writes.

use std::fmt;

use crate::format::Format::{self, Bf16, E4m3, F32, I8};
use crate::gpu::LARGE_LAUNCHES;
use crate::python::Request;
use crate::report::Metric;
use Workload::*;

/// In a large batch.
pub const VALUES: usize = 1 << 26;
pub const WIDEST: usize = 262_144;
const WIDTHS: [usize; 8] = [768, 1024, 2880, 4096, 4099, 5120, 8192, 12_288];
const VOCABULARIES: [usize; 2] = [50_257, 128_256];
const FEW_ROWS: [usize; 3] = [1, 8, 64];
const GROUP: usize = 128;
const SMALL_LAUNCHES: u32 = 100;

#[derive(Clone, Copy, PartialEq)]
pub enum Workload {
    AddRmsNorm,
    LayerNorm,
    LayerNormBackward,
    Softmax,
    CrossEntropy,
    QuantizeI8,
    QuantizeE4m3,
}

impl Workload {
    fn name(self) -> &'static str {
        match self {
            AddRmsNorm => "add_rms_norm",
            LayerNorm => "layer_norm",
            LayerNormBackward => "layer_norm_backward",
            Softmax => "softmax",
            CrossEntropy => "cross_entropy",
            QuantizeI8 => "quantize_i8",
            QuantizeE4m3 => "quantize_e4m3",
        }
    }
}

/// What an operand has a value for.
#[derive(Clone, Copy, PartialEq)]
pub enum Each {
    Element,
    Row,
    Column,
}

/// Random operands of the case's type.
#[derive(Clone, Copy)]
pub enum Input {
    X,
    /// The residual, or the gradient of the output.
    Y,
    Weight,
    Bias,
}

/// A pointer that a kernel takes.
#[derive(Clone, Copy)]
pub enum Operand {
    Random(Input),
    /// A copy of [`Input::Y`], which is also a result.
    Residual,
    Targets,
    Means,
    Scales,
    Result(Format, Each),
}

#[derive(Clone, Copy)]
pub struct Case {
    pub workload: Workload,
    pub format: Format,
    /// As the kernel sees them: each group is a row.
    pub rows: usize,
    pub columns: usize,
    groups_in_row: usize,
}

pub fn all() -> Vec<Case> {
    let mut cases = Vec::new();
    let mut add = |workload, columns, formats: &[Format], heights: &[usize], groups_in_row| {
        for &format in formats {
            cases.extend(heights.iter().map(|rows| Case {
                workload,
                format,
                rows: rows * groups_in_row,
                columns: columns / groups_in_row,
                groups_in_row,
            }));
        }
    };
    let heights = |columns| [&FEW_ROWS[..], &[VALUES / columns]].concat();
    let both = &[Bf16, F32];
    for workload in [
        AddRmsNorm,
        LayerNorm,
        LayerNormBackward,
        Softmax,
        CrossEntropy,
        QuantizeI8,
        QuantizeE4m3,
    ] {
        for columns in WIDTHS {
            add(workload, columns, both, &heights(columns), 1);
        }
        if matches!(workload, QuantizeI8 | QuantizeE4m3) {
            add(workload, 4096, both, &heights(4096), 4096 / GROUP);
        }
        if matches!(workload, Softmax | CrossEntropy) {
            for columns in VOCABULARIES {
                add(workload, columns, &[Bf16], &[4096], 1);
            }
            add(workload, 131_072, both, &[1, 8], 1);
        }
        if matches!(workload, Softmax | LayerNorm) {
            for columns in [32_768, 131_072, WIDEST] {
                add(workload, columns, both, &[VALUES / columns], 1);
            }
        }
    }
    cases
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let groups = self.groups_in_row;
        let (workload, format) = (self.workload.name(), self.format.name());
        let (rows, columns) = (self.rows / groups, self.columns * groups);
        let suffix = if groups > 1 { "_groups" } else { "" };
        write!(f, "{workload}{suffix}/{columns}/{format}/{rows}")
    }
}

impl Case {
    pub fn kernel(self) -> String {
        format!("{}_{}", self.workload.name(), self.format.name())
    }

    pub fn metric(self) -> Metric {
        if FEW_ROWS.contains(&(self.rows / self.groups_in_row)) {
            Metric::Latency
        } else {
            Metric::Throughput
        }
    }

    /// In the graph that is replayed.
    pub fn launches(self) -> u32 {
        match self.metric() {
            Metric::Latency => SMALL_LAUNCHES,
            Metric::Throughput => LARGE_LAUNCHES,
        }
    }

    /// The figure to report, from the seconds that a launch takes.
    pub fn figure(self, seconds: f64) -> f64 {
        match self.metric() {
            Metric::Latency => seconds * 1e6,
            Metric::Throughput => self.bytes() as f64 / seconds / 1e9,
        }
    }

    pub fn request(self) -> Request {
        Request {
            layout: None,
            name: self.to_string(),
            workload: self.workload.name(),
            dtype: self.format.name(),
            rows: self.rows as u64,
            columns: self.columns as u64,
            launches: self.launches(),
            peers: &["triton", "torch.compile", "pytorch"],
        }
    }

    /// The kernel's parameters between its plan and its workspace.
    pub fn operands(self) -> Vec<Operand> {
        use Operand::*;
        let [x, dy, weight, bias] = [Input::X, Input::Y, Input::Weight, Input::Bias].map(Random);
        let out = Result(self.format, Each::Element);
        let (by_row, by_column) = (Result(F32, Each::Row), Result(F32, Each::Column));
        match self.workload {
            AddRmsNorm => vec![x, Residual, weight, out],
            LayerNorm => vec![x, weight, bias, out, by_row, by_row],
            LayerNormBackward => vec![x, dy, weight, Means, Scales, out, by_column, by_column],
            Softmax => vec![x, out],
            CrossEntropy => vec![x, Targets, by_row, out],
            QuantizeI8 => vec![x, Result(I8, Each::Element), by_row],
            QuantizeE4m3 => vec![x, Result(E4m3, Each::Element), by_row],
        }
    }

    pub fn count(self, each: Each) -> usize {
        match each {
            Each::Element => self.rows * self.columns,
            Each::Row => self.rows,
            Each::Column => self.columns,
        }
    }

    /// That must be read and written.
    pub fn bytes(self) -> usize {
        let matrix = self.format.size() * self.count(Each::Element);
        let bytes = |operand| match operand {
            Operand::Random(Input::X | Input::Y) => matrix,
            Operand::Random(Input::Weight | Input::Bias) => self.format.size() * self.columns,
            Operand::Residual => 2 * matrix,
            Operand::Targets | Operand::Means | Operand::Scales => 4 * self.rows,
            Operand::Result(format, each) => format.size() * self.count(each),
        };
        self.operands().into_iter().map(bytes).sum()
    }
}
