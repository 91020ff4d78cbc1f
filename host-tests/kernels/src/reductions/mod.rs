//! What the row and grid kernels share: their one parameter, and the reductions that they apply.

mod catalogue;
mod job;

pub use catalogue::*;
pub use job::{Job, NO_GAPS};

use bytemuck::{Pod, bytes_of, pod_read_unaligned};
use cuda_reduce::{Input, LaunchShape, Operator, Position};

/// What an input can be made from.
pub struct Sources<V, W> {
    /// The values in memory.
    pub values: V,
    /// A weight for each value.
    pub weights: W,
    /// The length of an input that is computed.
    pub terms: u64,
}

/// An input and an operator, which any of the row and grid functions can take.
pub trait Reduction: 'static {
    /// What is in memory.
    type Value: Pod;
    /// What the operator takes.
    type Item: Copy;
    /// What the operator gives.
    type Output: Copy;
    /// The output as plain bits.
    type Answer: Pod;

    /// Makes the input.
    fn input(
        sources: Sources<impl Input<Item = Self::Value>, impl Input<Item = i16>>,
    ) -> impl Input<Item = Self::Item>;

    /// Makes the operator.
    fn operator() -> impl Operator<Self::Item, Output = Self::Output>;

    /// Turns the operator's output into bits.
    fn answer(output: Self::Output) -> Self::Answer;

    /// The workspace that the operator needs in a launch.
    fn workspace_bytes(launch: LaunchShape) -> usize {
        fn bytes<T, O: Operator<T>>(launch: LaunchShape, _: O) -> usize {
            launch.workspace_bytes::<T, O>()
        }
        bytes(launch, Self::operator())
    }
}

/// An odd number that depends on every field of a position.
#[inline(always)]
pub fn position_code(at: Position) -> u64 {
    (at.index * 1_000_003 + at.row * 10_007 + at.column * 101) * 2 + 1
}

/// An epilogue whose result, of up to 16 bytes, depends on all that it is given.
#[inline(always)]
pub fn stamp<U: Pod>(item: impl Pod, answer: impl Pod, at: Position) -> U {
    let digest = |bytes: &[u8], factor: u32| {
        let step = |sum: u32, &byte| sum.wrapping_add(u32::from(byte)).wrapping_mul(factor);
        bytes.iter().fold(0, step)
    };
    let code = digest(bytes_of(&item), 31) ^ digest(bytes_of(&answer), 37);
    let code = code.wrapping_add((position_code(at) / 2) as u32);
    let words = [code, !code, code.rotate_left(8), code.rotate_left(16)];
    pod_read_unaligned(&bytes_of(&words)[..size_of::<U>()])
}
