//! Where each operand lies among the random values.

use super::cases::{Case, Each, Input, VALUES, WIDEST};
use crate::format::Format;
use crate::inputs::Inputs;

/// Enough values for each of the cases.
pub fn count(cases: impl Iterator<Item = Case>) -> usize {
    let matrices = cases.map(|case| case.count(Each::Element));
    matrices.fold(2 * (VALUES + WIDEST), usize::max)
}

pub fn address(inputs: &Inputs, input: Input) -> u64 {
    inputs.device.as_device_ptr().as_raw() + offset(input, inputs.format) as u64
}

/// In bytes. An `X` of more than [`VALUES`] runs over the others, which its kernels do not take.
pub fn offset(input: Input, format: Format) -> usize {
    let values = match input {
        Input::X => 0,
        Input::Y => VALUES,
        Input::Weight => 2 * VALUES,
        Input::Bias => 2 * VALUES + WIDEST,
    };
    values * format.size()
}
