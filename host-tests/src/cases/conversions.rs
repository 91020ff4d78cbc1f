//! Conversions to and from `f32`, bit for bit, against tables that are decoded from the formats'
//! fields.

use std::fmt::Debug;

use bytemuck::{Pod, bytes_of, pod_read_unaligned};
use cuda_reduce_kernels::conversions as k;

use crate::case::Table;
use crate::device::Shape;
use crate::expect::{about, expect_eq};
use crate::launch::MapKernel;
use crate::run::Run;

/// What follows a float format's largest finite value.
#[derive(Clone, Copy, PartialEq)]
enum Top {
    /// An exponent of all ones, for infinity and the NaNs.
    Infinity,
    /// The same, but rounding never reaches it.
    UnreachedInfinity,
    /// One NaN.
    Nan,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Integer,
    Float {
        exponent: u32,
        fraction: u32,
        top: Top,
    },
}

const fn float(exponent: u32, fraction: u32, top: Top) -> Format {
    Format::Float {
        exponent,
        fraction,
        top,
    }
}

const F16: Format = float(5, 10, Top::Infinity);
const BF16: Format = float(8, 7, Top::Infinity);
const E4M3: Format = float(4, 3, Top::Nan);
const E5M2: Format = float(5, 2, Top::UnreachedInfinity);

impl Format {
    fn sign_bit(self) -> u32 {
        match self {
            Self::Integer => 0x80,
            Self::Float {
                exponent, fraction, ..
            } => 1 << (exponent + fraction),
        }
    }

    fn patterns(self) -> Vec<u32> {
        Vec::from_iter(0..2 * self.sign_bit())
    }

    /// The magnitudes in order, up to the first that is out of range. A float's index is its bits.
    fn magnitudes(self) -> Vec<f64> {
        let Self::Float {
            exponent,
            fraction,
            top,
        } = self
        else {
            return Vec::from_iter((0..=128).map(f64::from));
        };
        let one = 1 << fraction;
        let last = self.sign_bit() - if top == Top::Nan { 1 } else { one };
        let bias = (1 << (exponent - 1)) - 1;
        Vec::from_iter((0..=last).map(|bits| {
            let field = bits >> fraction;
            let significand = bits % one + if field > 0 { one } else { 0 };
            f64::from(significand) * 2f64.powi(field.max(1) as i32 - bias - fraction as i32)
        }))
    }
}

struct Reference {
    format: Format,
    magnitudes: Vec<f64>,
}

impl Reference {
    fn new(format: Format) -> Self {
        Self {
            format,
            magnitudes: format.magnitudes(),
        }
    }

    fn last(&self) -> usize {
        self.magnitudes.len() - 1
    }

    fn widen(&self, bits: u32) -> f32 {
        let Format::Float { top, .. } = self.format else {
            return (bits as i32 - if bits < 128 { 0 } else { 256 }) as f32;
        };
        let index = (bits % self.format.sign_bit()) as usize;
        let sign = if bits < self.format.sign_bit() {
            1.0
        } else {
            -1.0
        };
        if index < self.last() {
            sign * self.magnitudes[index] as f32
        } else if index == self.last() && top != Top::Nan {
            sign * f32::INFINITY
        } else {
            f32::from_bits(if self.format == BF16 {
                bits << 16
            } else {
                0x7fff_ffff
            })
        }
    }

    fn nearest(&self, magnitude: f64) -> usize {
        let above = self.magnitudes.partition_point(|&entry| entry <= magnitude);
        if above > self.last() {
            return self.last();
        }
        let midpoint = self.magnitudes[above - 1].midpoint(self.magnitudes[above]);
        let goes_up = magnitude > midpoint || magnitude == midpoint && above % 2 == 0;
        above - usize::from(!goes_up)
    }

    fn narrow(&self, wide: f32) -> u32 {
        let (sign_bit, negative) = (self.format.sign_bit(), wide.is_sign_negative());
        let nearest = || self.nearest(wide.abs().into()) as u32;
        match self.format {
            Format::Integer if wide.is_nan() => 0,
            Format::Integer if negative => (256 - nearest()) % 256,
            Format::Integer => nearest().min(127),
            Format::Float { .. } if wide.is_nan() => sign_bit - 1,
            Format::Float { top, .. } => {
                let largest = self.last() as u32 - u32::from(top != Top::Infinity);
                nearest().min(largest) | if negative { sign_bit } else { 0 }
            }
        }
    }

    /// Each midpoint between its two `f32` neighbours, and `f32`'s own corners, with both signs.
    /// The last midpoint is the threshold of overflow.
    fn boundaries(&self) -> Vec<f32> {
        let midpoints = self
            .magnitudes
            .windows(2)
            .map(|pair| pair[0].midpoint(pair[1]) as f32);
        let beyond = self.magnitudes[self.last()] as f32;
        // A conversion by way of a wider integer could wrap at a power of two.
        let powers = (0..=255).map(|exponent| f32::from_bits(exponent << 23));
        let centres = midpoints.chain(powers).chain([beyond]);
        // The last is a NaN whose payload a rounding addition would carry into the sign.
        let nans = [
            0x7f80_0001,
            0x7f80_8000,
            0x7fa0_0000,
            0x7fc0_0000,
            0x7fff_ffff,
        ];
        centres
            .flat_map(|centre| [centre.next_down(), centre, centre.next_up()])
            .chain(nans.map(f32::from_bits))
            .flat_map(|value| [value, -value])
            .collect()
    }
}

fn from_bits<T: Pod>(bits: u32) -> T {
    pod_read_unaligned(&bytes_of(&bits)[..size_of::<T>()])
}

/// Runs a kernel whose threads each convert `length` values. The input repeats to fill the last block.
fn convert<In: Pod, Out: Pod>(
    run: &Run,
    kernel: MapKernel<In, Out>,
    length: usize,
    input: &[In],
) -> Vec<Out> {
    const BLOCK: u32 = 32;
    let blocks = input.len().div_ceil(BLOCK as usize * length);
    let shape = Shape::new(blocks as u32, BLOCK);
    let padded = shape.threads() * length;
    let output = run.poisoned(padded);
    run.launch(kernel, shape, (&run.repeated(input, padded), &output));
    output.read(0..input.len())
}

/// Names the input of the first wrong value.
fn expect_converted<In: Debug, Out: Pod + Debug>(input: &[In], got: &[Out], expected: &[Out]) {
    let wrong = (0..input.len()).find(|&i| bytes_of(&got[i]) != bytes_of(&expected[i]));
    about(format_args!("from {:?}", input[wrong.unwrap_or(0)]), || {
        expect_eq(got, expected)
    });
}

fn add_form<T: Pod + Debug>(
    table: &mut Table,
    format: Format,
    length: usize,
    widen: MapKernel<T, f32>,
    narrow: MapKernel<f32, T>,
) {
    table.add(widen, move |run, kernel| {
        let reference = Reference::new(format);
        let patterns = format.patterns();
        let input = Vec::from_iter(patterns.iter().map(|&bits| from_bits(bits)));
        let expected = Vec::from_iter(patterns.iter().map(|&bits| reference.widen(bits)));
        let wide = convert(run, kernel, length, &input);
        expect_converted(&input, &wide, &expected);

        // All that is finite comes back as it was.
        let back = Vec::from_iter(patterns.iter().zip(&wide).map(|(&bits, &wide)| {
            from_bits(if wide.is_finite() {
                bits
            } else {
                reference.narrow(wide)
            })
        }));
        expect_converted(&wide, &convert(run, narrow, length, &wide), &back);
    });
    table.add(narrow, move |run, kernel| {
        let reference = Reference::new(format);
        let mut input = reference.boundaries();
        // So that each kind of value meets each place in a word, beside any other.
        run.rng().shuffle(&mut input);
        let expected = Vec::from_iter(input.iter().map(|&wide| from_bits(reference.narrow(wide))));
        expect_converted(&input, &convert(run, kernel, length, &input), &expected);
    });
}

pub fn add(table: &mut Table) {
    macro_rules! formats {
        ($($name:ident: $format:expr),*) => {$(
            formats!($name, $format; 2, 4, 8, 16);
        )*};
        ($name:ident, $format:expr; $($length:literal),*) => {
            pastey::paste! {
                add_form(table, $format, 1, k::[<widen_ $name>], k::[<narrow_ $name>]);
                $(add_form(table, $format, $length, k::[<widen_ $length _ $name>], k::[<narrow_ $length _ $name>]);)*
            }
        };
    }
    formats!(i8: Format::Integer, f16: F16, bf16: BF16, f8_e4_m3: E4M3, f8_e5_m2: E5M2);
}
