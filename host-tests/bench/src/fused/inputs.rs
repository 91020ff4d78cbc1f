//! The random values of one type, made once and shared by all cases.

use anyhow::Result;
use cust::memory::DeviceBuffer;
use fastrand::Rng;
use half::bf16;
use rayon::prelude::*;

use super::cases::{Case, Each, Input, VALUES, WIDEST};
use super::format::Format;

pub struct Inputs {
    pub format: Format,
    pub host: Vec<u8>,
    pub device: DeviceBuffer<u8>,
}

/// Bell-shaped, so that rows differ in their largest value. A mean of zero would hide a norm that
/// does not subtract it.
fn random(rng: &mut Rng) -> f32 {
    2.0 * (rng.f32() + rng.f32() + rng.f32()) - 2.5
}

impl Inputs {
    /// Enough for each of the cases.
    pub fn new(format: Format, cases: impl Iterator<Item = Case>) -> Result<Self> {
        let matrices = cases.map(|case| case.count(Each::Element));
        let mut host = vec![0; format.size() * matrices.fold(2 * (VALUES + WIDEST), usize::max)];
        host.par_chunks_mut(1 << 20)
            .enumerate()
            .for_each(|(seed, chunk)| {
                let mut rng = Rng::with_seed(seed as u64);
                if format == Format::Bf16 {
                    (chunk.as_chunks_mut().0)
                        .fill_with(|| bf16::from_f32(random(&mut rng)).to_ne_bytes());
                } else {
                    (chunk.as_chunks_mut().0).fill_with(|| random(&mut rng).to_ne_bytes());
                }
            });
        let device = DeviceBuffer::from_slice(&host)?;
        Ok(Self {
            format,
            host,
            device,
        })
    }

    pub fn address(&self, input: Input) -> u64 {
        self.device.as_device_ptr().as_raw() + offset(input, self.format) as u64
    }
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
