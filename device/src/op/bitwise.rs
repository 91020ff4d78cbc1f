//! And, or and xor of integers.

use super::{Operator, wide_state};
use crate::hw::IntegerOp;
use crate::value::{Arithmetic, Integer, Number};

macro_rules! bitwise {
    ($($name:ident: $sign:tt, $identity:ident, $doc:literal, $expected:literal;)*) => {$(
        #[doc = $doc]
        ///
        /// ```
        #[doc = concat!("# use cuda_reduce::{", stringify!($name), ", block_reduce, sim::run_block};")]
        #[doc = concat!("let bits = run_block(2, |t| block_reduce(0b110_u8 >> t, ", stringify!($name), "));")]
        #[doc = concat!("assert_eq!(bits.unwrap()[0], ", $expected, ");")]
        /// ```
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name;

        impl<T: Number<Wide: Integer>> Operator<T> for $name {
            wide_state!(T);
            const INTEGER_OP: Option<IntegerOp> = Some(IntegerOp::$name);

            #[inline(always)]
            fn combine(&self, left: T::Wide, right: T::Wide) -> T::Wide {
                left $sign right
            }

            #[inline(always)]
            fn identity(&self) -> T::Wide {
                T::Wide::$identity
            }
        }
    )*};
}

bitwise! {
    And: &, ALL_ONES, "The bits set in every value. The identity has all bits set.", "0b010";
    Or: |, ZERO, "The bits set in any value. The identity is 0.", "0b111";
    Xor: ^, ZERO, "The bits set in an odd number of values. The identity is 0.", "0b101";
}
