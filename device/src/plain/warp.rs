//! The plain functions on the calling thread's warp.
//!
//! Each is a method of [`Group`](crate::Group) on [`Lanes`].

use crate::group::{Calls, ItemScan, require_items};
use crate::memory::{Input, RawSlice};
use crate::op::{Max, Min, Operator, Scan, Sum, require_identity};
use crate::value::require_size;
use crate::warp::Lanes;
use bytemuck::Pod;

/// Reduces one value from each thread with any [`Operator`], in thread order. Every thread gets
/// the same bits.
///
/// Every thread of the warp must call it.
///
/// ```
/// # use cuda_reduce::{*, sim::run_block};
/// assert_eq!(run_block(40, |t| warp_reduce(t, |a: u32, b: u32| a.max(b))).unwrap()[0], 31);
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn warp_reduce<T, O: Operator<T>>(value: T, op: O) -> O::Output {
    const { require_size::<O::State>() };
    Calls(&Lanes::<32>::new()).reduce(value, op)
}

/// The [`Sum`] of one value, or array, from each thread. Every thread gets the same bits.
///
/// Every thread of the warp must call it.
///
/// ```
/// # use cuda_reduce::{*, sim::run_block};
/// assert_eq!(run_block(40, |t| warp_reduce_sum(t as f32)).unwrap()[0], 496.0);
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn warp_reduce_sum<T>(value: T) -> T
where
    Sum: Operator<T, Output = T>,
{
    const { require_size::<<Sum as Operator<T>>::State>() };
    Calls(&Lanes::<32>::new()).reduce(value, Sum)
}

/// The [`Min`] of one value, or array, from each thread, skipping NaN. Every thread gets it.
///
/// Every thread of the warp must call it.
///
/// ```
/// # use cuda_reduce::{*, sim::run_block};
/// assert_eq!(run_block(40, |t| warp_reduce_min(-(t as f32))).unwrap()[0], -31.0);
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn warp_reduce_min<T>(value: T) -> T
where
    Min: Operator<T, Output = T>,
{
    const { require_size::<<Min as Operator<T>>::State>() };
    Calls(&Lanes::<32>::new()).reduce(value, Min)
}

/// The [`Max`] of one value, or array, from each thread, skipping NaN. Every thread gets it.
///
/// Every thread of the warp must call it.
///
/// ```
/// # use cuda_reduce::{*, sim::run_block};
/// assert_eq!(run_block(40, |t| warp_reduce_max(t as f32)).unwrap()[0], 31.0);
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn warp_reduce_max<T>(value: T) -> T
where
    Max: Operator<T, Output = T>,
{
    const { require_size::<<Max as Operator<T>>::State>() };
    Calls(&Lanes::<32>::new()).reduce(value, Max)
}

/// Reduces one value from each thread, in thread order. Only the first thread gets the result,
/// which is quicker where only it stores one.
///
/// Every thread of the warp must call it.
///
/// ```
/// # use cuda_reduce::{*, sim::run_block};
/// assert_eq!(run_block(40, |t| warp_reduce_to_first(t, Sum)).unwrap()[0], Some(496));
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn warp_reduce_to_first<T, O: Operator<T>>(value: T, op: O) -> Option<O::Output> {
    const { require_size::<O::State>() };
    Calls(&Lanes::<32>::new()).reduce_to_first(value, op)
}

/// Reduces the values of the threads that have one. Every thread gets the result, which is `None`
/// if none has.
///
/// Every thread of the warp must call it.
///
/// ```
/// # use cuda_reduce::{*, sim::run_block};
/// assert_eq!(run_block(40, |t| warp_reduce_some((t > 35).then_some(t), Min)).unwrap()[0], None);
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn warp_reduce_some<T, O: Operator<T>>(value: Option<T>, op: O) -> Option<O::Output> {
    const { require_size::<O::State>() };
    Calls(&Lanes::<32>::new()).reduce_some(value, op)
}

/// Reduces from 1 to 64 values a thread, all of thread 0's before any of thread 1's. Every thread
/// gets the same bits.
///
/// Every thread of the warp must call it.
///
/// ```
/// # use cuda_reduce::{*, sim::run_block};
/// assert_eq!(run_block(40, |t| warp_reduce_items([t, 1, 1], Sum)).unwrap()[0], 560);
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn warp_reduce_items<T: Copy, O: Operator<T>, const N: usize>(
    values: [T; N],
    op: O,
) -> O::Output {
    const { require_items::<T, O>(N) };
    Calls(&Lanes::<32>::new()).reduce_items(values, op)
}

/// Reduces a [`SharedArray`](crate::SharedArray), a slice or any other [`Input`], in index order. All
/// threads pass the same one, and get the same bits. An empty one gives the identity.
///
/// It first waits for the threads' earlier writes, and the memory may be overwritten straight after.
///
/// Every thread of the warp must call it.
///
/// ```
/// # use cuda_reduce::{*, sim::run_block};
/// assert_eq!(run_block(40, |_| warp_reduce_slice(&[3, 9, 4][..], Max)).unwrap()[0], 9);
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn warp_reduce_slice<I: Input, O: Operator<I::Item>>(input: I, op: O) -> O::Output {
    const { require_identity::<I::Item, O>() };
    Calls(&Lanes::<32>::new()).reduce_slice(input, op)
}

/// The number of threads whose predicate holds. Every thread gets it.
///
/// Every thread of the warp must call it.
///
/// ```
/// # use cuda_reduce::{*, sim::run_block};
/// assert_eq!(run_block(40, |t| warp_count(t % 2 == 0)).unwrap()[0], 16);
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn warp_count(predicate: bool) -> u32 {
    Calls(&Lanes::<32>::new()).count(predicate)
}

/// Tells every thread whether the predicate holds in all of them.
///
/// Every thread of the warp must call it.
///
/// ```
/// # use cuda_reduce::{*, sim::run_block};
/// assert_eq!(run_block(40, |t| warp_all(t < 39)).unwrap()[0], true);
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn warp_all(predicate: bool) -> bool {
    Calls(&Lanes::<32>::new()).all(predicate)
}

/// Tells every thread whether the predicate holds in any of them.
///
/// Every thread of the warp must call it.
///
/// ```
/// # use cuda_reduce::{*, sim::run_block};
/// assert_eq!(run_block(40, |t| warp_any(t == 39)).unwrap()[0], false);
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn warp_any(predicate: bool) -> bool {
    Calls(&Lanes::<32>::new()).any(predicate)
}

/// For each thread, the reduction of the values up to and including its own, and the total.
///
/// Every thread of the warp must call it.
///
/// ```
/// # use cuda_reduce::{*, sim::run_block};
/// assert_eq!(run_block(40, |t| warp_inclusive_scan(t + 1, Sum)).unwrap()[0], Scan { prefix: 1, total: 528 });
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn warp_inclusive_scan<T, O: Operator<T>>(value: T, op: O) -> Scan<O::Output> {
    const { require_size::<O::State>() };
    Calls(&Lanes::<32>::new()).inclusive_scan(value, op)
}

/// For each thread, the reduction of the values before its own, and the total. The first thread
/// gets the identity, which the operator must have: see [`OrNone`](crate::OrNone).
///
/// Every thread of the warp must call it.
///
/// ```
/// # use cuda_reduce::{*, sim::run_block};
/// assert_eq!(run_block(40, |t| warp_exclusive_scan(t + 1, Sum)).unwrap()[0], Scan { prefix: 0, total: 528 });
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn warp_exclusive_scan<T, O: Operator<T>>(value: T, op: O) -> Scan<O::Output> {
    const { require_identity::<T, O>() };
    Calls(&Lanes::<32>::new()).exclusive_scan(value, op)
}

/// Scans from 1 to 64 values a thread, all of thread 0's before any of thread 1's. For each of its
/// values a thread gets the reduction up to and including it, and every thread gets the total.
///
/// Every thread of the warp must call it.
///
/// ```
/// # use cuda_reduce::{*, sim::run_block};
/// let results = run_block(3, |_| warp_inclusive_scan_items([1, 10], Sum));
/// assert_eq!(results.unwrap()[1], ItemScan { prefixes: [12, 22], total: 33 });
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn warp_inclusive_scan_items<T: Copy, O: Operator<T, Output: Copy>, const N: usize>(
    values: [T; N],
    op: O,
) -> ItemScan<O::Output, N> {
    const { require_items::<T, O>(N) };
    Calls(&Lanes::<32>::new()).inclusive_scan_items(values, op)
}

/// Scans from 1 to 64 values a thread, all of thread 0's before any of thread 1's. For each of its
/// values a thread gets the reduction of those before it, and every thread gets the total. The operator
/// must have an identity: see [`OrNone`](crate::OrNone).
///
/// Every thread of the warp must call it.
///
/// ```
/// # use cuda_reduce::{*, sim::run_block};
/// let results = run_block(3, |_| warp_exclusive_scan_items([1, 10], Sum));
/// assert_eq!(results.unwrap()[1], ItemScan { prefixes: [11, 12], total: 33 });
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn warp_exclusive_scan_items<T: Copy, O: Operator<T, Output: Copy>, const N: usize>(
    values: [T; N],
    op: O,
) -> ItemScan<O::Output, N> {
    const { require_items::<T, O>(N) };
    const { require_identity::<T, O>() };
    Calls(&Lanes::<32>::new()).exclusive_scan_items(values, op)
}

/// For each thread, the number of earlier threads whose predicate holds, and the total: its place
/// in a stream compaction.
///
/// Every thread of the warp must call it.
///
/// ```
/// # use cuda_reduce::{*, sim::run_block};
/// assert_eq!(run_block(40, |t| warp_prefix_count(t % 2 == 0)).unwrap()[0], Scan { prefix: 0, total: 16 });
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn warp_prefix_count(predicate: bool) -> Scan<u32> {
    Calls(&Lanes::<32>::new()).prefix_count(predicate)
}

/// [`warp_reduce_slice`] of a pointer and a length.
///
/// # Safety
/// `array` must be aligned, and valid for reading `len` values once the warp's writes are done.
///
/// ```
/// # use cuda_reduce::{*, sim::run_block};
/// let table = [3, 9, 4];
/// // SAFETY: the pointer and length are an array's.
/// assert_eq!(run_block(40, |_| unsafe { warp_reduce_array(table.as_ptr(), 3, Max) }).unwrap()[0], 9);
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub unsafe fn warp_reduce_array<T: Pod, O: Operator<T>>(
    array: *const T,
    len: usize,
    op: O,
) -> O::Output {
    const { require_identity::<T, O>() };
    // SAFETY: passed on to the caller.
    Calls(&Lanes::<32>::new()).reduce_slice(unsafe { RawSlice::new(array, len) }, op)
}
