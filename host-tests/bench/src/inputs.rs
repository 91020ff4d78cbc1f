//! The random values of one type, made once and shared by all cases.

use anyhow::Result;
use cust::memory::DeviceBuffer;
use fastrand::Rng;
use half::bf16;
use rayon::prelude::*;

use crate::format::Format;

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
    pub fn new(format: Format, count: usize) -> Result<Self> {
        let mut host = vec![0; format.size() * count];
        host.par_chunks_mut(1 << 20)
            .enumerate()
            .for_each(|(seed, chunk)| {
                let mut rng = Rng::with_seed(seed as u64);
                let mut next = || random(&mut rng);
                match format {
                    Format::Bf16 => {
                        (chunk.as_chunks_mut().0).fill_with(|| bf16::from_f32(next()).to_ne_bytes())
                    }
                    Format::F32 => (chunk.as_chunks_mut().0).fill_with(|| next().to_ne_bytes()),
                    _ => chunk.fill_with(|| (40.0 * next() + 110.0) as u8),
                }
            });
        let device = DeviceBuffer::from_slice(&host)?;
        Ok(Self {
            format,
            host,
            device,
        })
    }
}
