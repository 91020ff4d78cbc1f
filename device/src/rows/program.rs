//! Row programs: what happens to one row, whichever threads take it.

use super::schedule::{Machine, Schedule, with_scope};
use super::slices::{Cuts, Slice};
use super::values::Brand;
use super::views::Current;
use super::{MatrixMut, Operand, RowPlan, Rows, Values, VectorMut};
use crate::hw::{self, WARP_SIZE};
use crate::memory::{Input, Passes, Registers, Source, Tiling, Within, fold_share, item_at};
use crate::op::{Max, Operator, Scope, Sum, require_identity};
use crate::thread;
use crate::unroll::inlined;
use crate::value::{Float, Index, Number, Real};
use crate::warp::LaneSet;
use bytemuck::Pod;
use core::marker::PhantomData;

/// Runs `program` for each row of the plan: a fused kernel.
///
/// Every thread of the grid must call it with the same arguments. Launch it with the plan's `blocks` and
/// `threads`, though any shape is right. A few lanes, a warp, some warps or a block take each row, and
/// all of those threads run the program, with the same results. It may branch on them, on
/// [`Row::index`] and on what it loads for the row, but not on the thread.
///
/// Mark a long program `#[inline(always)]`, as in `for_each_row(plan, #[inline(always)] |row| ..)`.
/// rustc would otherwise leave it as a call, which takes far more registers.
///
/// ```
/// use cuda_reduce::{Float, Matrix, MatrixMut, RowMajor, Rows, for_each_row, sim::Launch};
///
/// let (values, weight, mut result) = ([3.0_f32, 3.0, -0.5, 0.5], [1.0, 10.0], [0.0; 4]);
/// let (plan, first) = (RowMajor::new(2, 2).plan::<f32>(), result.as_mut_ptr());
/// let rms_norm = || {
///     let x = Matrix::new(&values[..], plan.rows());
///     // SAFETY: the result has room for the rows, and nothing else uses it.
///     let out = unsafe { MatrixMut::new(first, plan.rows()) };
///     for_each_row(plan, |row| {
///         let x = row.load(x);
///         row.store(&out, x / Float::sqrt(row.mean(x * x)) * row.load(&weight[..]));
///     })
/// };
/// Launch::new(plan.blocks, plan.threads).run(rms_norm).unwrap();
/// assert_eq!(result, [1.0, 10.0, -1.0, 10.0]);
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn for_each_row<T: Pod>(plan: RowPlan<T, impl Rows>, program: impl FnMut(Row<T>)) {
    _ = hw::enter::<T>("for_each_row").of_whole_grid();
    Row::for_each(plan.rows(), plan.schedule(), program);
}

/// One row in [`for_each_row`], which has an example. `T` is the type of its plan.
///
/// Shapes that differ from the plan's trap.
pub struct Row<'r, T> {
    index: u64,
    rows: u64,
    /// The row that the same threads take next, where they are sure to take several.
    pub(super) next: Option<u64>,
    pub(super) passes: Passes<T>,
    schedule: Schedule,
    brand: Brand<'r>,
}

impl<T> Clone for Row<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Row<'_, T> {}

/// A row's lanes need not wait for the others of their warp, whose rows may take other branches.
#[inline(always)]
fn own_lanes(width: u32) -> LaneSet {
    LaneSet::full(width).with_own_mask()
}

impl<'r, K: Tiling> Row<'r, K> {
    #[inline(always)]
    pub(super) fn for_each(rows: impl Rows, schedule: Schedule, mut program: impl FnMut(Row<K>)) {
        let (count, mut turns) = (rows.shape().rows, schedule.turns(rows.shape().rows));
        let cuts = Cuts::new(rows.shape(), Machine::current::<K>()).filter(|_| schedule.is_lanes);
        let of_warp = inlined!(|(offsets, cuts)| Slice::of_warp(offsets, cuts).with_whole_rows());
        let mut slice = rows.offsets().zip(cuts).map(of_warp);
        schedule.sync_if_split();
        // There is one call of the program, so that it is inlined.
        loop {
            let (index, end, place) = if let Some(slice) = &mut slice {
                let Some((rows, lanes)) = slice.next_rows(K::VALUES) else {
                    break;
                };
                let schedule = Schedule::of_lanes(lanes, WARP_SIZE);
                let index = rows.start + u64::from(thread::lane() >> lanes.trailing_zeros());
                (index, rows.end, (schedule, thread::lane() & (lanes - 1)))
            } else {
                if turns.is_over() {
                    break;
                }
                let (index, rank) = turns.current();
                (index, count, (schedule, rank))
            };
            if index < end {
                program(Row::new(rows, place, index, true));
            }
            turns.advance();
        }
        schedule.sync_if_split();
    }

    /// The row must exist. Unless it `aligns`, its chunks start at its first column.
    #[inline(always)]
    pub(super) fn new(
        rows: impl Rows,
        (schedule, rank): (Schedule, u32),
        index: u64,
        aligns: bool,
    ) -> Self {
        let (shape, span) = (rows.shape(), rows.span(index, u64::MAX));
        let phase = if aligns { shape.phase(span) } else { 0 };
        Self {
            index,
            rows: shape.rows,
            next: None,
            passes: Passes::new(span.length, phase, schedule.share(rank)),
            schedule,
            brand: PhantomData,
        }
    }

    /// Which row it is.
    ///
    /// ```
    /// # use cuda_reduce::{Ragged, Rows, for_each_row, sim::run_block};
    /// let plan = Ragged::new(&[0_u32, 5, 5, 7]).plan::<f32>();
    /// run_block(32, |_| for_each_row(plan, |row| {
    ///     assert_eq!((row.len(), row.is_empty()), ([5, 0, 2][row.index() as usize], row.index() == 1));
    /// }))
    /// .unwrap();
    /// ```
    #[inline(always)]
    pub fn index(self) -> u64 {
        self.index
    }

    /// Its number of columns. [`Row::index`] has an example.
    #[inline(always)]
    pub fn len(self) -> u64 {
        self.passes.length()
    }

    /// Whether it has no columns.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The row's values in a [`Matrix`](crate::Matrix), or all those of a slice that has one for each column.
    ///
    /// The loads start here, and the values take registers from here to their last use. So load all
    /// that a reduction needs before it.
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub fn load<A: Operand>(self, operand: A) -> Values<'r, Within<A::Input>> {
        let values = self.hold(operand.row_of(self.index, self.rows, self.len()));
        if let Some(next) = self.next.filter(|&next| A::IS_MATRIX && next < self.rows) {
            self.passes
                .prefetch(operand.row_of(next, self.rows, self.len()));
        }
        values
    }

    /// The row's own value, from an input that has one for each row.
    ///
    /// ```
    /// # use cuda_reduce::{Matrix, RowMajor, Rows, for_each_row, sim::run_block};
    /// let (scores, labels) = ([5, 6, 7, 8], [1_i32, 0]);
    /// let plan = RowMajor::new(2, 2).plan::<i32>();
    /// run_block(32, |_| for_each_row(plan, |row| {
    ///     let score = row.load_at(Matrix::new(&scores[..], plan.rows()), row.load_one(&labels[..]));
    ///     assert_eq!(score, 6 + row.index() as i32);
    /// }))
    /// .unwrap();
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub fn load_one<I: Input>(self, input: I) -> I::Item {
        hw::trap_if(
            input.length() != self.rows,
            "an operand by row does not have a value for each row",
        );
        // SAFETY: the row exists.
        unsafe { item_at(input, self.index) }
    }

    /// The value in one column. Traps if there is no such column. [`Row::load_one`] has an example.
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub fn load_at<A: Operand>(self, operand: A, column: impl Index) -> <A::Input as Source>::Item {
        column.refuse_negative();
        hw::trap_if(column.to_u64() >= self.len(), "the row has no such column");
        let values = operand.row_of(self.index, self.rows, self.len());
        // SAFETY: the column exists.
        unsafe { item_at(values, column.to_u64()) }
    }

    /// Reduces the values, in column order. An empty row gives the identity: see [`OrNone`](crate::OrNone).
    ///
    /// ```
    /// # use cuda_reduce::{ArgMax, RowMajor, Rows, for_each_row, sim::run_block};
    /// run_block(32, |_| for_each_row(RowMajor::new(1, 4).plan::<f32>(), |row| {
    ///     let x = row.load(&[1.0_f32, 6.0, 3.0, 2.0][..]);
    ///     assert_eq!(row.reduce(x.indexed::<u32>(), ArgMax), (6.0, 1));
    ///     assert_eq!((row.sum(x), row.mean(x), row.max(x)), (12.0, 3.0, 6.0));
    /// }))
    /// .unwrap();
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub fn reduce<S: Input, O: Operator<S::Item>>(self, values: Values<'r, S>, op: O) -> O::Output {
        const { require_identity::<S::Item, O>() };
        let _call = hw::enter::<(S::Item, O)>("Row::reduce");
        self.combine(values, op)
    }

    /// [`Row::reduce`] by [`Sum`].
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub fn sum<S: Input<Item: Number>>(self, values: Values<'r, S>) -> S::Item {
        self.reduce(values, Sum)
    }

    /// The sum over the number of columns.
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub fn mean<F: Float, S: Input<Item = F>>(self, values: Values<'r, S>) -> F {
        self.sum(values).over_count(self.len())
    }

    /// [`Row::reduce`] by [`Max`].
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub fn max<S: Input<Item: Real>>(self, values: Values<'r, S>) -> S::Item {
        self.reduce(values, Max)
    }

    /// Writes the values to this row of a matrix.
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub fn store<T: Pod, S: Input<Item = T>>(
        self,
        output: &MatrixMut<T, impl Rows>,
        values: Values<'r, S>,
    ) {
        let _call = hw::enter::<T>("Row::store");
        self.write(output, values);
    }

    /// Replaces this row of a matrix by what `change` makes of its old values, and gives the new ones.
    /// `change` may reduce, load and store as the program does.
    ///
    /// ```
    /// # use cuda_reduce::{MatrixMut, RowMajor, Rows, for_each_row, sim::run_block};
    /// let mut values = [1.0_f32, 3.0];
    /// let (plan, first) = (RowMajor::new(1, 2).plan::<f32>(), values.as_mut_ptr());
    /// run_block(32, |_| {
    ///     // SAFETY: the array is one row, and nothing else uses it.
    ///     let mut matrix = unsafe { MatrixMut::new(first, plan.rows()) };
    ///     for_each_row(plan, |row| {
    ///         let shares = row.update(&mut matrix, |old| old / row.sum(old));
    ///         assert_eq!(row.max(shares), 0.75);
    ///     })
    /// })
    /// .unwrap();
    /// assert_eq!(values, [0.25, 0.75]);
    /// ```
    ///
    /// A long row is read again for each use, so values that have been overwritten cannot be used:
    ///
    /// ```compile_fail,E0499
    /// # use cuda_reduce::{MatrixMut, Row};
    /// fn program(row: Row<f32>, matrix: &mut MatrixMut<f32>) {
    ///     let doubled = row.update(matrix, |old| old * 2.0);
    ///     let _ = row.update(matrix, |old| old + 1.0);
    ///     row.sum(doubled);
    /// }
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub fn update<'m, T: Pod, S: Input<Item = T>>(
        self,
        matrix: &'m mut MatrixMut<T, impl Rows>,
        change: impl Fn(Values<'r, Current<'m, T>>) -> Values<'r, S>,
    ) -> Values<'r, Current<'m, T>> {
        let matrix = &*matrix;
        let old = matrix.row_of(self.index, self.rows, self.len());
        let new = change(self.hold(old));
        let _call = hw::enter::<T>("Row::update");
        let held = self.write(matrix, new);
        matrix.version.update(|version| version.wrapping_add(1));
        Values {
            source: matrix.row_of(self.index, self.rows, self.len()),
            held,
            brand: self.brand,
        }
    }

    /// Writes the row's own result, to a vector that has one for each row.
    ///
    /// ```
    /// # use cuda_reduce::{RowMajor, Rows, VectorMut, for_each_row, sim::run_block};
    /// let mut indices = [9; 3];
    /// let first = indices.as_mut_ptr();
    /// run_block(32, |_| {
    ///     // SAFETY: the array has three values, and nothing else uses it.
    ///     let output = unsafe { VectorMut::new(first, 3) };
    ///     for_each_row(RowMajor::new(3, 8).plan::<f32>(), |row| row.store_one(&output, row.index()))
    /// })
    /// .unwrap();
    /// assert_eq!(indices, [0, 1, 2]);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub fn store_one<T: Pod>(self, output: &VectorMut<T>, value: T) {
        hw::trap_if(
            output.length != self.rows,
            "an output by row does not have a value for each row",
        );
        // SAFETY: the row exists, and one thread writes it.
        unsafe { output.write(self.index, value, self.passes.share().lane == 0) };
    }

    /// `source` must be as long as the row.
    #[inline(always)]
    fn hold<S: Input>(self, source: S) -> Values<'r, S> {
        Values {
            source,
            // SAFETY: the passes are for this length.
            held: unsafe { self.passes.hold(source) },
            brand: self.brand,
        }
    }

    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub(super) fn write<T: Pod, S: Input<Item = T>>(
        self,
        output: &MatrixMut<T, impl Rows>,
        Values { source, held, .. }: Values<'r, S>,
    ) -> Registers<T> {
        let output = output.row_of(self.index, self.rows, self.len());
        // SAFETY: the brand shows that the values are of this row, and the output is as long.
        unsafe {
            let written = self.passes.evaluate((source, &held), Some(output.start()));
            self.passes.store_rest(source, output);
            written
        }
    }

    #[inline(always)]
    pub(super) fn combine<S: Input, O: Operator<S::Item>>(
        self,
        Values { source, held, .. }: Values<'r, S>,
        op: O,
    ) -> O::Output {
        let schedule = self.schedule;
        let state = if const { O::COMMUTATIVE } {
            // SAFETY: the brand shows that the values are of this row.
            unsafe { self.passes.fold((source, &held), &op) }
        } else {
            // What a thread holds is not in order, so it reads columns that others may update.
            with_scope!(schedule, own_lanes, |scope| scope.sync());
            let state = fold_share(source, &op, Some(0), self.passes.share());
            with_scope!(schedule, own_lanes, |scope| scope.sync());
            state
        };
        op.finish(with_scope!(schedule, own_lanes, |scope| op.reduce_across(scope, state)))
    }
}
