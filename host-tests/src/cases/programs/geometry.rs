//! Seeded sizes, plans and launches.

use std::fmt;

use bytemuck::Pod;
use cuda_reduce::{ColumnMajor, Resources, RowMajor, RowPlan, Rows};
use fastrand::Rng;

use crate::device::Shape;
use crate::run::Run;
use crate::run::fail;

/// The values in a matrix, unless it needs more to have three rows.
const VALUES: usize = 6000;

/// It must be the kernel's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    RowMajor,
    ColumnMajor,
    Ragged,
}

/// What all the matrices of a program have in common, and the card that it is planned for.
pub struct Geometry {
    pub order: Order,
    pub lengths: Vec<usize>,
    /// The length of each row, or of the longest that a ragged one could be.
    pub columns: usize,
    /// Whether every operand's rows start on 16 bytes, as they usually do. Else each has its own luck.
    pub is_aligned: bool,
    pub resources: Resources,
}

impl Geometry {
    /// As likely to be for a few lanes as for a warp, some warps, a block, or more than a block holds.
    pub fn random<T>(rng: &mut Rng, order: Order) -> Self {
        let held = (64 / size_of::<T>()).min(32);
        let widths = [
            0..4,
            0..4 * held,
            0..33 * held,
            48 * held..97 * held,
            97 * held..256 * held,
            256 * held..560 * held,
        ];
        let (width, is_aligned) = (rng.choice(widths).expect("a width"), rng.u32(..3) == 0);
        let columns = rng
            .usize(width)
            .next_multiple_of(if is_aligned { 16 } else { 1 });
        let rows = match rng.u32(..16) {
            0 => rng.usize(..2),
            _ => rng.usize(2..=(VALUES / columns.max(1)).clamp(5, 90)),
        };
        let length = |_| match order {
            Order::Ragged => {
                [0, columns, rng.usize(..=columns), rng.usize(..=columns)][rng.usize(..4)]
            }
            _ => columns,
        };
        let lengths = (0..rows).map(length).collect();
        // The module is limited to 64 registers, so it launches whatever is claimed here.
        let resources = Resources {
            multiprocessors: [1, 1, 2, 132][rng.usize(..4)],
            registers: [64, 128, 255, 255][rng.usize(..4)],
            cluster_size: 1,
        };
        Self {
            order,
            lengths,
            columns,
            is_aligned,
            resources,
        }
    }

    /// One whose plan has two groups of warps in a block, and one group with no row.
    pub fn split<T: Pod>(rng: &mut Rng) -> Self {
        let is_split = |geometry: &Self| {
            let plan = geometry.plan::<T>(false);
            geometry.lengths.len() == 5 && plan.blocks == 3 && plan.threads > 64
        };
        let mut candidates = (0..10_000).map(|_| Self::random::<T>(rng, Order::RowMajor));
        candidates
            .find(is_split)
            .unwrap_or_else(|| fail("no plan splits its blocks"))
    }

    pub fn plan<T: Pod>(&self, sums_columns: bool) -> RowPlan<T> {
        let rows = self.lengths.len() as u64;
        let size = RowMajor::new(rows, self.columns as u64);
        let mean = (self.lengths.iter().sum::<usize>() as u64).div_ceil(rows.max(1));
        match self.order {
            Order::RowMajor => self.tuned(size, sums_columns),
            Order::ColumnMajor => self
                .tuned(ColumnMajor::new(rows, size.columns()), sums_columns)
                .with_rows(size),
            Order::Ragged => self.tuned(RowMajor::new(rows, mean), sums_columns),
        }
    }

    fn tuned<T: Pod, L: Rows>(&self, rows: L, sums_columns: bool) -> RowPlan<T, L> {
        let plan = if sums_columns {
            rows.plan().summing_columns()
        } else {
            rows.plan()
        };
        plan.tuned_for(self.resources)
    }
}

impl fmt::Display for Geometry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            order,
            columns,
            is_aligned,
            resources,
            ..
        } = self;
        write!(
            f,
            "{order:?} {} x {columns}, aligned: {is_aligned}, {resources:?}",
            self.lengths.len()
        )
    }
}

/// The plan's own, or its threads in other blocks, or anything, in clusters too.
pub fn random_launch<T>(run: &Run, plan: RowPlan<T>) -> Shape {
    let mut rng = run.rng();
    let shape = match rng.u32(..10) {
        8 | 9 if run.device.has_clusters() => {
            let blocks = [2, 3, 16][rng.usize(..3)];
            Shape::new(
                blocks * rng.u32(1..3),
                [plan.threads.min(128), 33][rng.usize(..2)],
            )
            .in_clusters(blocks)
        }
        0 => Shape::new(rng.u32(1..4), rng.u32(1..300)),
        1 => Shape::new((2, 2), (rng.u32(1..20), rng.u32(1..8))),
        2 | 3 => Shape::new(rng.u32(1..3), (plan.threads / 4, 2, 2)),
        _ => Shape::new(plan.blocks, plan.threads),
    };
    Shape {
        resident_blocks: rng.u32(1..4),
        ..shape
    }
}
