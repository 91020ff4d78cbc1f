//! The values that the benchmarks reduce, and how `kernels/src/chain.rs` links one call to the next.

use std::fmt::Debug;

use bytemuck::{Pod, Zeroable};
use fastrand::Rng;
use rayon::prelude::*;

pub trait Item: Pod + Debug + Send + Sync {
    fn seed(rank: u32, rng: &mut Rng) -> Self;
    fn link(result: Self, seed: Self) -> Self;
    fn matches(&self, expected: &Self) -> bool;
}

pub fn random_values<T: Item>(len: usize) -> Vec<T> {
    let mut values = vec![T::zeroed(); len];
    values
        .par_chunks_mut(1 << 20)
        .enumerate()
        .for_each(|(seed, chunk)| {
            let mut rng = Rng::with_seed(seed as u64);
            chunk.fill_with(|| T::seed(0, &mut rng));
        });
    values
}

macro_rules! floats {
    ($($float:ident within $tolerance:literal),*) => {$(
        impl Item for $float {
            fn seed(_: u32, rng: &mut Rng) -> Self {
                rng.$float() * 2.0 - 1.0
            }

            fn link(result: Self, seed: Self) -> Self {
                result.mul_add(1.0 / 4096.0, seed)
            }

            /// Far less than any one thread's value would change it.
            fn matches(&self, expected: &Self) -> bool {
                approx::abs_diff_eq!(self, expected, epsilon = $tolerance)
            }
        }
    )*};
}

floats!(f32 within 1e-4, f64 within 1e-12);

macro_rules! integers {
    ($($integer:ident),*) => {$(
        impl Item for $integer {
            fn seed(_: u32, rng: &mut Rng) -> Self {
                rng.$integer(..)
            }

            fn link(result: Self, seed: Self) -> Self {
                result.wrapping_mul(2).wrapping_add(seed)
            }

            fn matches(&self, expected: &Self) -> bool {
                self == expected
            }
        }
    )*};
}

integers!(i32, u64, i128);

impl<T: Item, const N: usize> Item for [T; N] {
    fn seed(rank: u32, rng: &mut Rng) -> Self {
        std::array::from_fn(|_| T::seed(rank, rng))
    }

    fn link(result: Self, seed: Self) -> Self {
        std::array::from_fn(|index| T::link(result[index], seed[index]))
    }

    fn matches(&self, expected: &Self) -> bool {
        self.iter()
            .zip(expected)
            .all(|(got, expected)| got.matches(expected))
    }
}

/// A value and its index.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Scored(pub f32, pub u32);

impl Item for Scored {
    fn seed(rank: u32, rng: &mut Rng) -> Self {
        Self(f32::seed(rank, rng), rank)
    }

    fn link(result: Self, seed: Self) -> Self {
        Self(f32::link(result.0, seed.0), seed.1 ^ (result.1 & 0x1_0000))
    }

    fn matches(&self, expected: &Self) -> bool {
        self == expected
    }
}

/// A 2 x 2 matrix with an odd determinant. Products of arbitrary ones soon wrap to zero.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Matrix(pub [i32; 4]);

impl Item for Matrix {
    fn seed(rank: u32, rng: &mut Rng) -> Self {
        let [a, b, c, d] = <[i32; 4]>::seed(rank, rng);
        Self([a | 1, b, c & !1, d | 1])
    }

    fn link(result: Self, seed: Self) -> Self {
        Self(Item::link(result.0, seed.0))
    }

    fn matches(&self, expected: &Self) -> bool {
        self == expected
    }
}
