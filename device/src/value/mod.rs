//! What passes between threads, and the arithmetic of the built-in operators.

mod bins;
#[cfg(feature = "num-complex")]
mod complex;
mod convert;
mod exp;
mod float;
#[cfg(feature = "half")]
mod half;
mod index;
mod integer;
mod number;
mod redux;
mod total;
mod words;

pub use bins::{Bins, PackedBins};
pub use convert::Convert;
pub use float::Float;
pub use index::Index;
pub use integer::{Integer, Magnitude};
pub use number::{Arithmetic, Extreme, Number, Ordered, Real};
pub use redux::{from_limbs, limb, limbs, redux};
pub use total::Total;
pub use words::*;
