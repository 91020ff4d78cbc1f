//! Many rows in one launch: row programs, and the two commonest as single calls.

mod arithmetic;
mod column_sums;
mod launch;
mod layout;
mod map;
mod overlap;
mod plan;
mod program;
mod reduce;
mod schedule;
mod slices;
mod tensor;
mod values;
mod views;

pub use column_sums::{ColumnSum, ColumnSums, Summing, sum_columns};
pub use launch::{LaunchShape, Resources};
pub use layout::{BatchInvariant, Ragged, Rows};
pub use map::map_rows;
pub use plan::RowPlan;
pub use program::{Row, for_each_row};
pub use reduce::reduce_rows;
pub use tensor::{AcrossAxis, AlongAxis, ColumnMajor, RowMajor};
pub use values::Values;
pub use views::{Matrix, MatrixMut, Operand, VectorMut};
