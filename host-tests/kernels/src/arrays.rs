//! Reductions of arrays that the threads have just written, and overwrite straight after.

use core::convert::identity;

use bytemuck::Pod;
use cuda_reduce::{
    Commutative, LogSumExp, Maximum, MeanVariance, Min, OrNone, SharedArray, Sum, SumAs,
    WithIdentity, block_reduce_array, shared_array, thread,
};

use crate::scope::{PlainBlock, PlainWarp, Seat};
use crate::{
    Interval, Matrix, Maybe, Reading, Record128, UNIT_MATRIX, join_adjacent, louder, moments_array,
    multiply, softmax_array,
};

/// How many arrays each group reduces in turn, in the same memory.
pub const ROUNDS: usize = 2;
/// The length of the static array: past 32 KiB, and with the scratch within 48 KiB.
pub const STATIC_LENGTH: usize = 9 << 10;

/// What one launch works on. Groups' arrays follow each other, from `offset` on.
struct Staging<T> {
    input: *const T,
    /// Where the arrays go. If it is null, they go in `shared`.
    global: *mut T,
    shared: SharedArray<T>,
    offset: usize,
    len: usize,
    /// Receives what the arrays held after their reduction.
    kept: *mut T,
}

impl<T: Pod> Staging<T> {
    /// Runs the rounds with no barrier of its own. Threads write from the far end of the group, so
    /// that few read what they wrote.
    ///
    /// # Safety
    /// The buffers have room for all groups' arrays, and `results` for `ROUNDS` from each thread.
    #[inline(always)]
    unsafe fn run<R>(&self, seat: Seat, results: *mut R, reduce: impl Fn(*const T) -> R) {
        let in_shared = self.global.is_null();
        let base = if in_shared {
            self.shared.as_ptr()
        } else {
            self.global
        };
        let start = self.offset + seat.group * self.len;
        let own_indices = (seat.group_size - 1 - seat.rank..self.len).step_by(seat.group_size);
        for round in 0..ROUNDS {
            let first = (seat.group * ROUNDS + round) * self.len;
            // SAFETY: the caller vouches for the buffers, and each index is one thread's.
            unsafe {
                for index in own_indices.clone() {
                    let value = *self.input.add(first + index);
                    match in_shared {
                        true => self.shared.write(start + index, value),
                        false => *base.add(start + index) = value,
                    }
                }
                *results.add(thread::rank() as usize * ROUNDS + round) = reduce(base.add(start));
                for index in own_indices.clone() {
                    *self.kept.add(first + index) = match in_shared {
                        true => self.shared.read(start + index),
                        false => *base.add(start + index),
                    };
                }
            }
        }
    }
}

macro_rules! array_kernels {
    ($($name:ident: $T:ty => $R:ty = $op:expr, $pack:expr;)*) => {
        pastey::paste! {$(
            array_kernels!([<block_ $name>] by PlainBlock in SharedArray::dynamic(), $T => $R = $op, $pack);
            array_kernels!([<warp_ $name>] by PlainWarp in SharedArray::dynamic(), $T => $R = $op, $pack);
        )*}
    };
    ($name:ident by $group:ident in $shared:expr, $T:ty => $R:ty = $op:expr, $pack:expr) => {
        kernels! {
            fn $name(input: *const $T, global: *mut $T, offset: usize, len: usize, kept: *mut $T, results: *mut $R) {
                let staging = Staging { input, global, shared: $shared, offset, len, kept };
                staging.run($group.seat(), results, inlined!(|array| $pack($group.reduce_array(array, len, $op))));
            }
        }
    };
}

array_kernels! {
    sum_f32: f32 => f32 = Sum, identity;
    sum_u64: u64 => u64 = Sum, identity;
    sum_u8_as_u32: u8 => u32 = SumAs::<u32>::new(), identity;
    commutative_xor_u32: u32 => u32 = Commutative(WithIdentity(0, |a: u32, b: u32| a ^ b)), identity;
    maximum_f32: f32 => f32 = Maximum, identity;
    wide_min_i16: i16 => Maybe<i16> = OrNone(Min), Maybe::from;
    wide_moments_f32: f32 => [f32; 3] = MeanVariance, moments_array;
    wide_softmax_f32: f32 => [f32; 3] = LogSumExp, softmax_array;
    matrix_product: Matrix => Matrix = WithIdentity(UNIT_MATRIX, multiply), identity;
    adjacent_ranges: Interval => Maybe<Interval> = OrNone(join_adjacent), Maybe::from;
    loudest: Reading => Maybe<Reading> = OrNone(louder), Maybe::from;
    merge: Record128 => Maybe<Record128> = OrNone(Record128::merge), Maybe::from;
}

#[inline(always)]
fn tile() -> SharedArray<f32> {
    shared_array![f32; STATIC_LENGTH]
}

array_kernels!(block_tile_sum_f32 by PlainBlock in tile(), f32 => f32 = Sum, identity);
array_kernels!(warp_tile_sum_f32 by PlainWarp in tile(), f32 => f32 = Sum, identity);

kernels! {
    /// For arrays too long to copy.
    fn sum_bytes_in_place(array: *const u8, len: usize, results: *mut u64) {
        *results.add(thread::rank() as usize) = block_reduce_array(array, len, SumAs::<u64>::new());
    }
}

const TILE: usize = 64;

/// Declares kernels that each have two arrays, which differ in nothing but their expansion.
macro_rules! twins {
    ($($name:ident)*) => {kernels! {$(
        /// For 256 threads, which get the length and the sum of each array.
        fn $name(results: *mut [u32; 4]) {
            const TILE: usize = 4 * self::TILE;
            let (rank, arrays) = (thread::rank() as usize, [twins!(@array TILE), twins!(@array TILE)]);
            arrays[0].write(rank, 1);
            arrays[1].write(rank, 2);
            let [first, second] = [PlainBlock.reduce_slice(arrays[0], Sum), PlainBlock.reduce_slice(arrays[1], Sum)];
            *results.add(rank) = [arrays[0].len() as u32, first, arrays[1].len() as u32, second];
        }
    )*}};
    (@array $length:ident) => {
        shared_array![u32; $length]
    };
}

twins!(first_tile_twin second_tile_twin);
