//! A case's operands on the GPU, and the check of what a launch leaves in them.

use std::iter::zip;

use anyhow::{Result, bail};
use bytemuck::{Pod, cast_slice};
use cust::memory::{CopyDestination, DeviceBuffer};
use rayon::prelude::*;

use super::cases::{Case, Each, Input, Operand};
use super::inputs::{address, offset};
use super::reference::Reference;
use crate::format::Format;
use crate::inputs::Inputs;

const SAMPLED_ROWS: usize = 64;
/// A NaN in each of the floating-point formats.
const UNWRITTEN: u8 = 0xff;

struct Output {
    format: Format,
    each: Each,
    in_place: bool,
    buffer: DeviceBuffer<u8>,
}

pub struct Buffers<'a> {
    /// In the order of the kernel's parameters.
    pub addresses: Vec<u64>,
    case: Case,
    inputs: &'a Inputs,
    outputs: Vec<Output>,
    _by_row: Vec<DeviceBuffer<u8>>,
    sampled_rows: Vec<usize>,
    /// For each output, its values in the sampled rows, or in all columns.
    exact: Vec<Vec<f64>>,
}

fn upload<T: Pod + Send>(
    rows: usize,
    value: impl Fn(usize) -> T + Send + Sync,
) -> Result<DeviceBuffer<u8>> {
    let values: Vec<T> = (0..rows).into_par_iter().map(value).collect();
    Ok(DeviceBuffer::from_slice(cast_slice(&values))?)
}

/// Evenly spread, with the first and the last.
fn sample(rows: usize) -> Vec<usize> {
    let count = rows.min(SAMPLED_ROWS);
    let row = |index| index * (rows - 1) / (count - 1).max(1);
    (0..count).map(row).collect()
}

impl<'a> Buffers<'a> {
    pub fn new(case: Case, inputs: &'a Inputs) -> Result<Self> {
        let values = &inputs.host;
        let reference = Reference { case, values };
        let (mut outputs, mut by_row) = (Vec::new(), Vec::new());
        let mut output = |format: Format, each, in_place| {
            let buffer = DeviceBuffer::<u8>::zeroed(format.size() * case.count(each))?;
            let address = buffer.as_device_ptr().as_raw();
            outputs.push(Output {
                format,
                each,
                in_place,
                buffer,
            });
            anyhow::Ok(address)
        };
        let mut keep = |buffer: DeviceBuffer<u8>| {
            let address = buffer.as_device_ptr().as_raw();
            by_row.push(buffer);
            address
        };
        let address = |operand| match operand {
            Operand::Random(input) => Ok(address(inputs, input)),
            Operand::Residual => output(case.format, Each::Element, true),
            Operand::Result(format, each) => output(format, each, false),
            Operand::Targets => {
                upload(case.rows, |row| reference.target(row) as i32).map(&mut keep)
            }
            Operand::Means => {
                upload(case.rows, |row| reference.statistics(row).0 as f32).map(&mut keep)
            }
            Operand::Scales => {
                upload(case.rows, |row| reference.statistics(row).1 as f32).map(&mut keep)
            }
        };
        let addresses = case
            .operands()
            .into_iter()
            .map(address)
            .collect::<Result<_>>()?;

        let sampled_rows = sample(case.rows);
        let rows: Vec<_> = sampled_rows
            .par_iter()
            .map(|&row| reference.row(row))
            .collect();
        let joined = |output: usize| rows.iter().flat_map(|row| &row[output]).copied().collect();
        let exact = (0..rows[0].len())
            .map(joined)
            .chain(reference.column_sums());
        Ok(Self {
            addresses,
            case,
            inputs,
            outputs,
            _by_row: by_row,
            sampled_rows,
            exact: exact.collect(),
        })
    }

    /// Wipes the results, and restores what a launch updates in place.
    pub fn reset(&mut self) -> Result<()> {
        let start = offset(Input::Y, self.case.format);
        for Output {
            buffer, in_place, ..
        } in &mut self.outputs
        {
            if *in_place {
                let original = self.inputs.device.index(start..start + buffer.len());
                buffer.copy_from(&original)?;
            } else {
                buffer.set_8(UNWRITTEN)?;
            }
        }
        Ok(())
    }

    /// Checks the results of one launch since [`Buffers::reset`].
    pub fn check(&self) -> Result<()> {
        for (number, (output, exact)) in zip(&self.outputs, &self.exact).enumerate() {
            let rows = match output.each {
                Each::Column => &[0][..],
                Each::Element | Each::Row => &self.sampled_rows,
            };
            let width = exact.len() / rows.len();
            let length = width * output.format.size();
            let mut bytes = vec![0; rows.len() * length];
            for (row, part) in zip(rows, bytes.chunks_mut(length)) {
                (output.buffer.index(row * length..(row + 1) * length)).copy_to(part)?;
            }
            let got = output.format.decode(&bytes);
            if let Some(index) = output.format.first_wrong(&got, exact) {
                let (row, column) = (rows[index / width], index % width);
                let (got, exact) = (got[index], exact[index]);
                bail!(
                    "result {number} is {got} in row {row}, column {column}, and should be {exact}"
                );
            }
        }
        Ok(())
    }
}
