//! Reductions that stop before their result, so that they can go on elsewhere.

use super::adapt::lifts_like;
use super::{Operator, Scope, state_of};
use crate::value::Words;
use bytemuck::{Pod, Zeroable};
use core::fmt;
use core::marker::PhantomData;

/// The state of the operator `O` after some values of type `T`, as plain data that can be stored, copied
/// to the host or sent. [`Unfinished`] makes one, and [`Merge`] reduces many.
///
/// **Its bytes are valid only for the same version of this crate, and are not a storage format.**
///
/// Its methods are not collectives. Any one thread may call them and gets the result, and so may the host,
/// with no GPU and no simulator.
///
/// ```
/// # use cuda_reduce::{ExactSum, Partial, Unfinished, block_reduce, sim::run_block};
/// let launch = |values: [f32; 2]| {
///     run_block(2, |t| block_reduce(values[t as usize], Unfinished(ExactSum))).unwrap()[0]
/// };
/// let sent = bytemuck::bytes_of(&launch([1e30, 1.0])).to_vec();
///
/// let received: Partial<f32, ExactSum> = bytemuck::pod_read_unaligned(&sent);
/// assert_eq!(received.merge(launch([-1e30, 2.0]), ExactSum).finish(ExactSum), 3.0);
/// ```
#[repr(transparent)]
pub struct Partial<T, O: Operator<T>>(<O::State as Words>::Plain, PhantomData<fn(T)>);

impl<T, O: Operator<T>> Partial<T, O> {
    #[inline(always)]
    fn of(state: O::State) -> Self {
        Self(state.to_plain(), PhantomData)
    }

    #[inline(always)]
    fn state(self) -> O::State {
        Words::from_plain(self.0)
    }

    /// The state of these values followed by those of `later`. Any one thread, or the host, may call it.
    ///
    /// ```
    /// # use cuda_reduce::{MeanVariance, Unfinished, sim::run_block, warp_reduce};
    /// let warps = run_block(64, |t| warp_reduce((t / 32) as f32, Unfinished(MeanVariance))).unwrap();
    /// let moments = warps[0].merge(warps[32], MeanVariance).finish(MeanVariance);
    /// assert_eq!((moments.count, moments.mean, moments.variance), (64.0, 0.5, 0.25));
    /// ```
    #[inline(always)]
    #[must_use]
    pub fn merge(self, later: Self, op: O) -> Self {
        Self::of(op.combine(self.state(), later.state()))
    }

    /// The operator's result. Any one thread, or the host, may call it.
    ///
    /// ```
    /// # use cuda_reduce::{LogSumExp, Unfinished, block_reduce, sim::run_block};
    /// let half = run_block(2, |_| block_reduce(1000.0_f32, Unfinished(LogSumExp))).unwrap()[0];
    /// assert_eq!(half.merge(half, LogSumExp).finish(LogSumExp).probability(1000.0), 0.25);
    /// ```
    #[inline(always)]
    pub fn finish(self, op: O) -> O::Output {
        op.finish(self.state())
    }
}

impl<T, O: Operator<T>> Clone for Partial<T, O> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, O: Operator<T>> Copy for Partial<T, O> {}

impl<T, O: Operator<T>> fmt::Debug for Partial<T, O> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Partial")
            .field(&bytemuck::bytes_of(&self.0))
            .finish()
    }
}

// SAFETY: it is transparent over a `Pod`.
unsafe impl<T, O: Operator<T>> Zeroable for Partial<T, O> {}
// SAFETY: as above.
unsafe impl<T: 'static, O: Operator<T> + 'static> Pod for Partial<T, O> {}

/// Gives an operator's state, as a [`Partial`], in place of its result.
///
/// Pass it to any reduction or scan, which says who calls and who gets the result. Put it inside a
/// [`Map`](crate::Map), so that the type of the `Partial` has a name.
///
/// ```
/// # use cuda_reduce::{Map, Partial, Sum, Unfinished, block_reduce, sim::run_block};
/// let squares = Map(|x: f32| x * x, Unfinished(Sum));
/// let partial: Partial<f32, Sum> = run_block(4, |t| block_reduce(t as f32, squares)).unwrap()[0];
/// assert_eq!(partial.finish(Sum), 14.0);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Unfinished<O>(pub O);

impl<T, O: Operator<T>> Operator<T> for Unfinished<O> {
    state_of!(O, T, |self| self.0);
    lifts_like!(O, T, 0);
    type Output = Partial<T, O>;

    #[inline(always)]
    fn finish(&self, state: O::State) -> Partial<T, O> {
        Partial::of(state)
    }
}

/// Reduces an operator's [`Partial`]s to one, which can be merged again or finished.
///
/// Pass it to any reduction or scan, which says who calls and who gets the result.
///
/// ```
/// # use cuda_reduce::{*, sim::run_block};
/// let shards = [1.0_f32, 3.0].map(|x| {
///     run_block(8, |_| block_reduce(x, Unfinished(MeanVariance))).unwrap()[0]
/// });
/// let later = run_block(32, |_| {
///     block_reduce_slice(&shards[..], Merge(MeanVariance)).finish(MeanVariance)
/// });
/// assert_eq!(later.unwrap()[0], Moments { count: 16.0, mean: 2.0, variance: 1.0 });
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Merge<O>(pub O);

impl<T, O: Operator<T>> Operator<Partial<T, O>> for Merge<O> {
    state_of!(O, T, |self| self.0);
    type Output = Partial<T, O>;

    #[inline(always)]
    fn lift(&self, partial: Partial<T, O>) -> O::State {
        partial.state()
    }

    #[inline(always)]
    fn finish(&self, state: O::State) -> Partial<T, O> {
        Partial::of(state)
    }
}
