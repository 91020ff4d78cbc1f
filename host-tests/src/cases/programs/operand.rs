//! A matrix on the device, with a copy on the host for the reference to work on.

use std::fmt::Debug;

use bytemuck::Pod;
use cuda_reduce_kernels::programs::{Spacing, View};

use super::geometry::{Geometry, Order};
use crate::buffer::Buffer;
use crate::expect::{about, expect_eq};
use crate::run::Run;
use crate::samples::noise;

/// Values before the first row and after the last. So many keep the alignment.
const GUARD: usize = 32;

/// Noise, in the rows, between them and around them.
pub struct Operand<T> {
    expected: Vec<T>,
    buffer: Buffer<T>,
    /// Where each row starts, and one more.
    starts: Vec<u32>,
    offsets: Buffer<u32>,
    step: usize,
    stride: usize,
}

impl<T: Pod + Debug> Operand<T> {
    /// With a stride and an alignment of its own.
    pub fn matrix(run: &Run, geometry: &Geometry) -> Self {
        let (mut rng, rows, columns) = (run.rng(), geometry.lengths.len(), geometry.columns);
        let gap = if geometry.is_aligned {
            16 * rng.usize(..2)
        } else {
            rng.usize(..20)
        };
        let (starts, step, stride): (Vec<_>, _, _) = match geometry.order {
            Order::RowMajor => (
                (0..=rows).map(|row| row * (columns + gap)).collect(),
                1,
                columns + gap,
            ),
            Order::ColumnMajor => ((0..=rows).collect(), rows + gap, rows + gap),
            Order::Ragged => (
                (0..=rows)
                    .map(|row| gap + geometry.lengths[..row].iter().sum::<usize>())
                    .collect(),
                1,
                0,
            ),
        };
        let extent = if geometry.order == Order::ColumnMajor {
            columns * stride
        } else {
            starts[rows]
        };
        let starts = Vec::from_iter(starts.into_iter().map(|start| start as u32));
        Self {
            step,
            stride,
            ..Self::with_starts(run, geometry, starts, extent)
        }
    }

    /// One row.
    pub fn vector(run: &Run, geometry: &Geometry, length: usize) -> Self {
        Self::with_starts(run, geometry, vec![0], length)
    }

    fn with_starts(run: &Run, geometry: &Geometry, starts: Vec<u32>, extent: usize) -> Self {
        let mut rng = run.rng();
        let expected = noise(&mut rng, extent + 2 * GUARD);
        let offset = if geometry.is_aligned {
            0
        } else {
            align_of::<T>() * rng.usize(..16)
        };
        let (buffer, offsets) = (run.upload_at(offset, &expected), run.upload(&starts));
        Self {
            expected,
            buffer,
            starts,
            offsets,
            step: 1,
            stride: 0,
        }
    }

    pub fn first(&self) -> *mut T {
        self.buffer.address().wrapping_add(GUARD)
    }

    pub fn view(&self) -> View {
        let spacing = Spacing {
            stride: self.stride as u64,
            offsets: self.offsets.address(),
        };
        View {
            first: self.first().cast(),
            spacing,
        }
    }

    fn index(&self, row: usize, column: usize) -> usize {
        GUARD + self.starts[row] as usize + column * self.step
    }

    pub fn row(&self, row: usize, length: usize) -> impl Iterator<Item = T> {
        (0..length).map(move |column| self.expected[self.index(row, column)])
    }

    /// Notes what the kernel should write.
    pub fn set(&mut self, row: usize, column: usize, value: T) {
        let index = self.index(row, column);
        self.expected[index] = value;
    }

    pub fn set_row(&mut self, row: usize, values: impl IntoIterator<Item = T>) {
        for (column, value) in values.into_iter().enumerate() {
            self.set(row, column, value);
        }
    }

    /// The device has what was set, and all else is as it was.
    pub fn check(&self, name: &str) {
        let (stride, address) = (self.stride, self.first().addr() % 16);
        let subject =
            format!("{name} (stride {stride}, {address} bytes past 16, from index {GUARD})");
        about(subject, || {
            expect_eq(&self.buffer.download(), &self.expected)
        });
    }
}
