//! Where each row's values lie, worked out apart from the crate.

use std::fmt;

use bytemuck::Pod;
use cuda_reduce::{
    AcrossAxis, AlongAxis, ColumnMajor, LaunchShape, Position, Ragged, RowMajor, Rows,
};
use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    RowMajor,
    ColumnMajor,
    AlongAxis,
    AcrossAxis,
    Ragged,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Axes {
    pub extents: [u64; 3],
    pub strides: [u64; 3],
}

#[derive(Clone)]
pub struct Layout {
    pub order: Order,
    pub rows: u64,
    /// Unused by ragged rows.
    pub columns: u64,
    /// `None` for a matrix with no gaps.
    pub stride: Option<u64>,
    /// Empty for a matrix.
    pub offsets: Vec<u64>,
    /// Used by tensors alone.
    pub axes: Axes,
}

impl Layout {
    pub fn dense(order: Order, rows: u64, columns: u64) -> Self {
        match order {
            Order::Ragged => Self::ragged((0..=rows).map(|row| row * columns).collect()),
            _ => Self {
                order,
                rows,
                columns,
                stride: None,
                offsets: Vec::new(),
                axes: Axes::default(),
            },
        }
    }

    pub fn strided(order: Order, rows: u64, columns: u64, stride: u64) -> Self {
        Self {
            stride: Some(stride),
            ..Self::dense(order, rows, columns)
        }
    }

    pub fn ragged(offsets: Vec<u64>) -> Self {
        let rows = offsets.len().saturating_sub(1) as u64;
        Self {
            order: Order::Ragged,
            rows,
            columns: 0,
            stride: None,
            offsets,
            axes: Axes::default(),
        }
    }

    pub fn tensor(order: Order, axes: Axes) -> Self {
        let [outer, middle, inner] = axes.extents;
        let (rows, columns) = match order {
            Order::AlongAxis => (outer * inner, middle),
            _ => (middle, outer * inner),
        };
        Self {
            axes,
            ..Self::dense(order, rows, columns)
        }
    }

    /// Its axes are as a rule in order, and have gaps between them at times.
    fn random_tensor(rng: &mut Rng, order: Order, middle: u64, around: u64) -> Self {
        let divisors = Vec::from_iter((1..=around).filter(|&inner| around.is_multiple_of(inner)));
        let inner = rng.choice(divisors).unwrap_or(3);
        let mut axes = Axes {
            extents: [around / inner, middle, inner],
            strides: [0; 3],
        };
        let (mut order_in_memory, mut stride) = ([2, 1, 0], 1 + u64::from(rng.u8(..8) == 0));
        if rng.u8(..4) == 0 {
            rng.shuffle(&mut order_in_memory);
        }
        for axis in order_in_memory {
            axes.strides[axis] = stride;
            stride = stride * axes.extents[axis] + [0, 0, 0, 1, 4][rng.usize(..5)];
        }
        Self::tensor(order, axes)
    }

    /// A matrix with or without gaps, or ragged rows of about this length, some of them empty.
    pub fn random(rng: &mut Rng, order: Order, rows: u64, columns: u64) -> Self {
        let dense = Self::dense(order, rows, columns);
        let stride = match (order, rng.u32(..3)) {
            (Order::AlongAxis, _) => return Self::random_tensor(rng, order, columns, rows),
            (Order::AcrossAxis, _) => return Self::random_tensor(rng, order, rows, columns),
            (Order::Ragged, _) => {
                let mut offsets = vec![rng.u64(..5)];
                for row in 0..rows as usize {
                    let length = [0, columns, columns, rng.u64(..=3 * columns)][rng.usize(..4)];
                    offsets.push(offsets[row] + length);
                }
                return Self::ragged(offsets);
            }
            (_, 0) => return dense,
            // Every row is then as well aligned as the first.
            (_, 1) => dense.distance().next_multiple_of(16),
            _ => dense.distance() + rng.u64(1..8),
        };
        Self::strided(order, rows, columns, stride)
    }

    /// The first rows, in the same places.
    pub fn first(&self, rows: u64) -> Self {
        match self.order {
            Order::Ragged => Self::ragged(self.offsets[..=rows as usize].to_vec()),
            order => Self::strided(order, rows, self.columns, self.distance()),
        }
    }

    fn distance(&self) -> u64 {
        self.stride.unwrap_or(match self.order {
            Order::ColumnMajor => self.rows,
            _ => self.columns,
        })
    }

    pub fn positions(&self, row: u64) -> impl DoubleEndedIterator<Item = Position> + use<> {
        let Axes {
            extents: [_, _, inner],
            strides,
        } = self.axes;
        let around = move |number: u64| number / inner * strides[0] + number % inner * strides[2];
        let is_across = self.order == Order::AcrossAxis;
        let (start, step, length) = match self.order {
            Order::AlongAxis => (around(row), strides[1], self.columns),
            Order::AcrossAxis => (row * strides[1], 0, self.columns),
            Order::RowMajor => (row * self.distance(), 1, self.columns),
            Order::ColumnMajor => (row, self.distance(), self.columns),
            Order::Ragged => {
                let [start, end] = [row, row + 1].map(|row| self.offsets[row as usize]);
                (start, 1, end - start)
            }
        };
        (0..length).map(move |column| Position {
            index: start
                + if is_across {
                    around(column)
                } else {
                    column * step
                },
            row,
            column,
        })
    }

    /// The length of an input that ends exactly at the last value.
    pub fn extent(&self) -> usize {
        let last = self
            .rows
            .checked_sub(1)
            .and_then(|row| self.positions(row).next_back());
        let end = self.offsets.last().copied().or(last.map(|at| at.index + 1));
        end.unwrap_or(0) as usize
    }

    /// The crate's suggestions to reduce, and to map, values of type `T`.
    pub fn suggestions<T: Pod>(&self, invariant: bool) -> [LaunchShape; 2] {
        fn both<T: Pod>(rows: impl Rows) -> [LaunchShape; 2] {
            [rows.launch_to_reduce::<T>(), rows.launch_to_map::<T>()]
        }
        fn ask<T: Pod>(rows: impl Rows, invariant: bool) -> [LaunchShape; 2] {
            if invariant {
                both::<T>(rows.batch_invariant())
            } else {
                both::<T>(rows)
            }
        }
        let Axes {
            extents: [outer, middle, inner],
            strides,
        } = self.axes;
        match self.order {
            Order::AlongAxis => ask::<T>(
                AlongAxis::new(outer, middle, inner).with_strides(strides),
                invariant,
            ),
            Order::AcrossAxis => ask::<T>(
                AcrossAxis::new(outer, middle, inner).with_strides(strides),
                invariant,
            ),
            Order::RowMajor => ask::<T>(RowMajor::new(self.rows, self.columns), invariant),
            Order::ColumnMajor => ask::<T>(ColumnMajor::new(self.rows, self.columns), invariant),
            Order::Ragged => ask::<T>(Ragged::new(&self.offsets), invariant),
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            order,
            rows,
            columns,
            ..
        } = self;
        match order {
            Order::Ragged => write!(f, "{rows} ragged rows up to {}", self.extent()),
            Order::AlongAxis | Order::AcrossAxis => write!(f, "{order:?} of {:?}", self.axes),
            _ => write!(
                f,
                "{order:?} {rows} x {columns}, stride {}",
                self.distance()
            ),
        }
    }
}
