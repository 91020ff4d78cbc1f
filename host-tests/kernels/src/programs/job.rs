//! The operands of a random program, as one kernel parameter.

use core::slice::from_raw_parts;

use bytemuck::Pod;
use cuda_reduce::{ColumnMajor, Matrix, MatrixMut, Ragged, RowMajor, RowPlan, Rows, VectorMut};

/// Where one matrix's rows lie.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Spacing {
    /// Unless they are ragged.
    pub stride: u64,
    /// If they are.
    pub offsets: *const u32,
}

/// A matrix of whatever type the kernel takes it for.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct View {
    pub first: *mut u8,
    pub spacing: Spacing,
}

/// A kernel uses those that it needs.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Job<T> {
    /// Its rows give the size alone.
    pub plan: RowPlan<T>,
    /// That of the plan's rows, which need be no operand's.
    pub spacing: Spacing,
    /// The steps that each row takes.
    pub recipes: *const u32,
    /// A matrix to read.
    pub x: View,
    /// A value for each column.
    pub weights: *const u8,
    /// A matrix to update.
    pub state: View,
    /// A matrix to store.
    pub out: View,
    /// A word for each row.
    pub results: *mut u32,
}

/// A kind of layout.
pub trait Order {
    /// # Safety
    /// Ragged rows have one more offset than `size` has rows, for as long as the kernel runs.
    unsafe fn rows(size: RowMajor, spacing: Spacing) -> impl Rows;
}

macro_rules! orders {
    ($($(#[$doc:meta])* $name:ident: |$size:ident, $spacing:ident| $rows:expr;)*) => {$(
        $(#[$doc])*
        pub struct $name;

        impl Order for $name {
            #[inline(always)]
            unsafe fn rows($size: RowMajor, $spacing: Spacing) -> impl Rows {
                $rows
            }
        }
    )*};
}

orders! {
    /// [`RowMajor`].
    ByRows: |size, spacing| size.with_stride(spacing.stride);
    /// [`ColumnMajor`].
    ByColumns: |size, spacing| ColumnMajor::new(size.count(), size.columns()).with_stride(spacing.stride);
    /// [`Ragged`].
    // SAFETY: passed on to the caller.
    ByOffsets: |size, spacing| Ragged::new(unsafe { from_raw_parts(spacing.offsets, size.count() as usize + 1) });
}

/// # Safety
/// For each method, the job's pointers are valid for the types and the order that it is given.
impl<T: Pod> Job<T> {
    #[inline(always)]
    pub(super) unsafe fn plan<O: Order>(self) -> RowPlan<T, impl Rows> {
        // SAFETY: passed on to the caller.
        self.plan
            .with_rows(unsafe { O::rows(self.plan.rows(), self.spacing) })
    }

    #[inline(always)]
    pub(super) unsafe fn x<O: Order, X: Pod>(self) -> Matrix<&'static [X], impl Rows> {
        // SAFETY: passed on to the caller.
        unsafe {
            Matrix::from_raw(
                self.x.first.cast(),
                O::rows(self.plan.rows(), self.x.spacing),
            )
        }
    }

    #[inline(always)]
    pub(super) unsafe fn output<O: Order, U: Pod>(self, view: View) -> MatrixMut<U, impl Rows> {
        // SAFETY: passed on to the caller.
        unsafe { MatrixMut::new(view.first.cast(), O::rows(self.plan.rows(), view.spacing)) }
    }

    /// The recipes and the results.
    #[inline(always)]
    pub(super) unsafe fn by_row(self) -> (&'static [u32], VectorMut<u32>) {
        let rows = self.plan.rows().count();
        // SAFETY: passed on to the caller.
        unsafe {
            (
                from_raw_parts(self.recipes, rows as usize),
                VectorMut::new(self.results, rows),
            )
        }
    }
}
