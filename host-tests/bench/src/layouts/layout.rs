//! Where each row's values are, worked out without the crate's layouts.

use std::fmt;

use super::ragged::Lengths;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Of rows, columns and the stride.
    RowMajor,
    /// Of rows and columns.
    ColumnMajor,
    /// Of the outer, middle and inner extents.
    AlongAxis,
    /// As above.
    AcrossAxis,
    /// Of rows and their mean length.
    Ragged(Lengths),
}

/// A kind, and the numbers that its kernels take.
#[derive(Clone, Copy)]
pub struct Layout(pub Kind, pub [u64; 3]);

impl Layout {
    /// As in the names of the kernels.
    pub fn name(self) -> &'static str {
        match self.0 {
            Kind::RowMajor => "row_major",
            Kind::ColumnMajor => "column_major",
            Kind::AlongAxis => "along_axis",
            Kind::AcrossAxis => "across_axis",
            Kind::Ragged(_) => "ragged",
        }
    }

    /// The number of rows, and their mean length.
    pub fn shape(self) -> (u64, u64) {
        let Self(kind, [a, b, c]) = self;
        match kind {
            Kind::AlongAxis => (a * c, b),
            Kind::AcrossAxis => (b, a * c),
            _ => (a, b),
        }
    }

    pub fn values(self) -> u64 {
        let (rows, length) = self.shape();
        rows * length
    }

    /// The values with their padding.
    pub fn extent(self) -> u64 {
        match self {
            Self(Kind::RowMajor, [rows, _, stride]) => rows * stride,
            _ => self.values(),
        }
    }

    /// Empty, unless it is ragged.
    pub fn offsets(self) -> Vec<u32> {
        match self {
            Self(Kind::Ragged(lengths), [rows, ..]) => lengths.offsets(rows, self.values()),
            _ => Vec::new(),
        }
    }

    /// The index of each value of a row.
    pub fn indices(self, offsets: &[u32], row: u64) -> impl Iterator<Item = usize> + Clone {
        let Self(kind, [a, b, c]) = self;
        // Some evenly spaced runs of neighbours.
        let (start, runs, spacing, run) = match kind {
            Kind::RowMajor => (row * c, 1, 0, b),
            Kind::ColumnMajor => (row, b, a, 1),
            Kind::AlongAxis => (row / c * b * c + row % c, b, c, 1),
            Kind::AcrossAxis => (row * c, a, b * c, c),
            Kind::Ragged(_) => {
                let [start, end] = [row, row + 1].map(|row| u64::from(offsets[row as usize]));
                (start, 1, 0, end - start)
            }
        };
        let starts = (0..runs).map(move |index| (start + index * spacing) as usize);
        starts.flat_map(move |start| start..start + run as usize)
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Self(kind, [a, b, c]), name) = (*self, self.name());
        match kind {
            Kind::RowMajor if c > b => write!(f, "{name}/{a}x{b}+{}", c - b),
            Kind::RowMajor | Kind::ColumnMajor => write!(f, "{name}/{a}x{b}"),
            Kind::AlongAxis | Kind::AcrossAxis => write!(f, "{name}/{a}x{b}x{c}"),
            Kind::Ragged(lengths) => write!(f, "{name}/{}/{a}x{b}", lengths.name()),
        }
    }
}
