//! The types of the kernels' elements, and how near a result of each must come.

use bytemuck::pod_read_unaligned;
use half::bf16;

/// Of the way to the next value of a quantised type, so a near tie may go either way.
const STEP_TOLERANCE: f64 = 0.55;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Bf16,
    F32,
    U8,
    I8,
    E4m3,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Bf16 => "bf16",
            Self::F32 => "f32",
            Self::U8 => "u8",
            Self::I8 => "i8",
            Self::E4m3 => "e4m3",
        }
    }

    pub fn size(self) -> usize {
        match self {
            Self::Bf16 => 2,
            Self::F32 => 4,
            Self::U8 | Self::I8 | Self::E4m3 => 1,
        }
    }

    /// The value at an index.
    #[inline]
    pub fn value(self, bytes: &[u8], index: usize) -> f64 {
        let bytes = &bytes[index * self.size()..][..self.size()];
        match self {
            Self::Bf16 => pod_read_unaligned::<bf16>(bytes).to_f32().into(),
            Self::F32 => pod_read_unaligned::<f32>(bytes).into(),
            Self::U8 => bytes[0].into(),
            Self::I8 => bytes[0].cast_signed().into(),
            Self::E4m3 => decode_e4m3(bytes[0]),
        }
    }

    pub fn decode(self, bytes: &[u8]) -> Vec<f64> {
        let indices = 0..bytes.len() / self.size();
        indices.map(|index| self.value(bytes, index)).collect()
    }

    /// The index of the first value that is too far from the exact one.
    pub fn first_wrong(self, got: &[f64], exact: &[f64]) -> Option<usize> {
        // It allows for results whose terms cancel.
        let mean_size = exact.iter().map(|x| x.abs()).sum::<f64>() / exact.len() as f64;
        let allowance = |size: f64| match self {
            Self::Bf16 => 1e-2 * (size + mean_size),
            Self::F32 => 1e-4 * (size + mean_size),
            Self::U8 => 0.0,
            Self::I8 => STEP_TOLERANCE,
            Self::E4m3 => STEP_TOLERANCE * (size.log2().floor().max(-6.0) - 3.0).exp2(),
        };
        std::iter::zip(got, exact)
            .map(|(got, exact)| (got - exact).abs() <= allowance(exact.abs()))
            .position(|near| !near)
    }
}

/// Written out, so that the check owes nothing to the conversions under test.
fn decode_e4m3(bits: u8) -> f64 {
    let size = match ((bits >> 3) & 15, bits & 7) {
        (15, 7) => f64::NAN,
        (0, fraction) => f64::from(fraction) / 512.0,
        (exponent, fraction) => f64::from(u32::from(8 + fraction) << exponent) / 1024.0,
    };
    if bits < 128 { size } else { -size }
}
