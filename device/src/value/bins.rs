//! A sum of `f32` values that has lost nothing, as a few `f64` bins that never round.
//!
//! The top two bits of a value's exponent give its *class*. The values of one class span 87 bits, so each
//! is split at a fixed place, for two bins. A part is a multiple of its bin's *unit*, and at most 2^43 of
//! them, so hundreds add exactly. Before more could make a bin round, each passes all but a small rest to
//! the next.

use super::{Float, Number, Pair, array_of};
use crate::hw;
use crate::unroll::{inlined, unroll};

const CLASSES: usize = 4;
const EXPONENTS_PER_CLASS: usize = 64;
/// The bits of a value's low part, counted from the unit of its class.
const LOW_BITS: usize = 44;
/// The bins that take values. One more takes only carries.
const BINS: usize = 2 * CLASSES;
/// Two sums of so many parts still add exactly, with room for a carry.
const MOST_PARTS: u32 = 256;

/// As the high word of an `f64` this bit is 2. So the bins hold twice the sum.
const TWO: u32 = 1 << 30;

/// Adding and subtracting one of these rounds what a bin holds to a multiple of the next bin's unit.
const ROUNDERS: [f64; BINS] = {
    let (mut rounders, mut bin) = ([0.0; BINS], 0);
    while bin < BINS {
        // No value comes to a whole unit of the carries, which so have room for 2^53.
        let next_unit = if bin % 2 == 0 {
            LOW_BITS
        } else if bin + 1 < BINS {
            EXPONENTS_PER_CLASS
        } else {
            2 * LOW_BITS
        } + bin / 2 * EXPONENTS_PER_CLASS;
        // The first bin's unit is 2^-149.
        rounders[bin] = 1.5 * f64::from_bits(((next_unit + 52 + 1023 - 149) as u64) << 52);
        bin += 1;
    }
    rounders
};

/// [`Bins`] as they pass between threads.
pub type PackedBins = Pair<[f64; BINS + 1], [u32; 2]>;

/// An infinity or a NaN makes all of them NaN but the top two, which say what the sum is.
#[derive(Clone, Copy)]
pub struct Bins {
    sums: [f64; BINS + 1],
    /// How many parts and rests a bin may hold. It is 0 only where there are no values.
    parts: u32,
    /// The top bit is set if any value has no minus sign, which decides the sign of a zero.
    any_plus: u32,
}

impl Bins {
    /// Adding to -0, unlike +0, changes no float, so the compiler drops it.
    pub const EMPTY: Self = Self {
        sums: [-0.0; BINS + 1],
        parts: 0,
        any_plus: 0,
    };

    #[inline(always)]
    pub fn unpack(Pair(sums, [parts, any_plus]): PackedBins) -> Self {
        Self {
            sums,
            parts,
            any_plus,
        }
    }

    #[inline(always)]
    pub fn pack(self) -> PackedBins {
        Pair(self.sums, [self.parts, self.any_plus])
    }

    /// Of up to [`MOST_PARTS`] values.
    #[inline(always)]
    pub fn of<const N: usize>(value: impl Fn(usize) -> f32) -> Self {
        let mut bins = Self::EMPTY;
        unroll!(N, |index| bins = bins.with(value(index)));
        bins
    }

    /// Every bin gets the parts, and all but their own get them times 0. Indexing would put the bins in
    /// local memory, and ptxas makes a predicated addition into an addition and two selects.
    #[inline(always)]
    fn with(mut self, value: f32) -> Self {
        let (bits, wide) = (value.to_bits(), f64::from(value));
        let with_high_word = inlined!(|word: u32| f64::from_bits(u64::from(word) << 32));
        // Shifted so, a class's two bits add its exponents to those of an `f64`.
        let first_rounder = const { ((ROUNDERS[0] / 2.0).to_bits() >> 32) as u32 };
        let high = rounded_by(
            with_high_word(first_rounder + ((bits & 3 << 29) >> 3)),
            wide,
        );
        let low = wide - high;
        let second_bit = hw::opaque(bits << 1);
        unroll!(CLASSES, |class| {
            let matches =
                inlined!(|word: u32, place: usize| if class & place != 0 { word } else { !word });
            let factor = with_high_word(matches(bits, 2) & matches(second_bit, 1) & TWO);
            self.sums[2 * class] = low.fma(factor, self.sums[2 * class]);
            self.sums[2 * class + 1] = high.fma(factor, self.sums[2 * class + 1]);
        });
        self.parts += 1;
        self.any_plus |= !bits;
        self
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        let both = Self {
            sums: array_of(inlined!(|bin: usize| self.sums[bin] + other.sums[bin])),
            parts: self.parts + other.parts,
            any_plus: self.any_plus | other.any_plus,
        };
        if both.parts > MOST_PARTS {
            both.carried()
        } else {
            both
        }
    }

    /// The same sum, with at most half of the next bin's unit left in each bin.
    #[inline(always)]
    fn carried(mut self) -> Self {
        unroll!(BINS, |bin| {
            // The NaNs of the lower bins stay out of the top two, and an infinity moves up whole.
            let sum = self.sums[bin];
            let is_special = bin + 2 >= BINS && !sum.is_bounded();
            let carry = rounded_by(ROUNDERS[bin], sum);
            self.sums[bin] = if is_special && bin + 1 == BINS {
                0.0
            } else {
                sum - carry
            };
            self.sums[bin + 1] += if is_special && bin + 1 < BINS {
                0.0
            } else {
                carry
            };
        });
        Self { parts: 1, ..self }
    }

    /// The nearest `T`, and the even one of two.
    ///
    /// Each step on the way rounds *to odd*: if it loses anything it sets the last bit. A later rounding to
    /// fewer bits then sees no false tie, and gives what one rounding would.
    #[inline(always)]
    pub fn rounded<T: Number<Wide = f32>>(self) -> T {
        let sums = self.carried().sums;
        // From the top, until an addition rounds. All the bins below are less than what that one lost.
        let (mut sum, mut lost) = (sums[BINS], 0.0);
        unroll!(BINS, |depth| {
            let term = if lost == 0.0 {
                sums[BINS - 1 - depth]
            } else {
                0.0
            };
            let next = sum + term;
            lost += term - (next - sum);
            sum = next;
        });
        let step = step_to_odd(sum.to_bits() as u32, sum, lost);
        let sum = f64::from_bits(sum.to_bits().wrapping_add_signed(step.into())) * 0.5;

        let mut wide = sum as f32;
        if const { size_of::<T>() < size_of::<f32>() } {
            let step = step_to_odd(wide.to_bits(), wide.into(), sum - f64::from(wide));
            wide = f32::from_bits(wide.to_bits().wrapping_add_signed(step));
        }
        let is_all_minus = self.parts != 0 && self.any_plus >> 31 == 0;
        let zero = if is_all_minus { -0.0 } else { 0.0 };
        let wide = if wide == 0.0 { zero } else { wide };
        // Which NaN it is would depend on the order, and on the chip.
        T::from_wide(if wide.is_nan() { f32::NAN } else { wide })
    }
}

#[inline(always)]
fn rounded_by(rounder: f64, value: f64) -> f64 {
    (value + rounder) - rounder
}

/// What to add to the bits of `nearest` to round `nearest + lost` to odd instead.
#[inline(always)]
fn step_to_odd(low_bits: u32, nearest: f64, lost: f64) -> i32 {
    let moves = (lost != 0.0) & (low_bits & 1 == 0) & nearest.is_bounded();
    let step = if (lost < 0.0) == (nearest < 0.0) {
        1
    } else {
        -1
    };
    if moves { step } else { 0 }
}
