//! The GPU's conversions, all in software.

use crate::hw::convert::{Packed, Software};

impl<T: Software> Packed for T {}
