//! Comparisons that end the case with the expected value and the one that was got.

use std::fmt::{Debug, Display};
use std::panic::{self, AssertUnwindSafe};

use approx::abs_diff_eq;
use bytemuck::{Pod, bytes_of};
use cuda_reduce_suite::Outcome;

use crate::buffer::poison;
use crate::run::fail;

/// Each value has the bits of its counterpart.
pub fn expect_eq<T: Pod + Debug>(got: &[T], expected: &[T]) {
    if got.len() != expected.len() {
        fail(format!(
            "expected {} values, got {}",
            expected.len(),
            got.len()
        ));
    }
    let mut wrong = (0..got.len()).filter(|&i| bytes_of(&got[i]) != bytes_of(&expected[i]));
    if let Some(index) = wrong.next() {
        let (expected, got, others) = (show(&expected[index]), show(&got[index]), wrong.count());
        fail(format!(
            "at index {index} and {others} more\nexpected {expected}\ngot      {got}"
        ));
    }
}

/// There are values, and each has these bits.
pub fn expect_all<T: Pod + Debug>(got: &[T], expected: T) {
    expect_eq(got, &vec![expected; got.len().max(1)]);
}

/// `got` is within `bound` of `expected`, or the same infinity, or both are NaN.
pub fn expect_close(got: impl Into<f64>, expected: f64, bound: f64) {
    let got = got.into();
    let same = got == expected || got.is_nan() && expected.is_nan();
    let close = expected.is_finite() && abs_diff_eq!(got, expected, epsilon = bound);
    if !same && !close {
        fail(format!(
            "expected {expected:?} within {bound:e}\ngot      {got:?}"
        ));
    }
}

/// Runs `checks`, and starts the message of their failure with `subject`.
pub fn about<R>(subject: impl Display, checks: impl FnOnce() -> R) -> R {
    panic::catch_unwind(AssertUnwindSafe(checks)).unwrap_or_else(|payload| {
        match payload.downcast_ref() {
            Some(Outcome::Failed(problem)) => fail(format!("{subject}: {problem}")),
            _ => panic::resume_unwind(payload),
        }
    })
}

fn show<T: Pod + Debug>(value: &T) -> String {
    match bytes_of(value) {
        bytes if bytes == bytes_of(&poison::<T>()) => format!("{value:?} (the poison)"),
        bytes => format!("{value:?} (bytes {bytes:02x?})"),
    }
}
