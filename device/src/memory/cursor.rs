//! The arrays behind an input, and how a tile of each is loaded and stored.

use super::span::{Runs, Span};
use super::tile::{Registers, Tile, Tiling};
use crate::hw::{self, Address, Generic};
use crate::unroll::{inlined, smaller, unroll};
use crate::value::array_of;
use bytemuck::{Pod, Zeroable};
use core::marker::PhantomData;

/// The start of an input, or of a row of one.
pub trait Cursor: Copy {
    /// What is loaded for one value.
    type Raw: Copy;
    /// What is loaded for a tile.
    type Registers: Copy;
    /// How many values make 16 bytes: 1, 2, 4, 8 or 16.
    const CHUNK: usize;
    /// Whether all that it loads is in shared memory.
    const IS_SHARED: bool = false;
    /// Whether any is.
    const HAS_SHARED: bool = Self::IS_SHARED;

    /// From the start of an input, to that of a span of it.
    fn within(self, span: Span) -> Self;

    /// Visits the address, and the size of a value, in each array that is read.
    fn for_each_array(self, _visit: &mut dyn FnMut((usize, usize))) {}

    /// Starts to bring a tile into L2.
    #[inline(always)]
    fn prefetch<K: Tiling>(self, _tile: Tile) {}

    /// # Safety
    /// The chunks that the tile has must be within the input.
    unsafe fn load<K: Tiling, const N: usize>(self, tile: Tile) -> Self::Registers;

    /// # Safety
    /// As for [`Registers::chunk`], and the tile must have had that chunk.
    unsafe fn chunk<const N: usize>(registers: &Self::Registers, index: usize) -> [Self::Raw; N];
}

/// Values of `T`, spaced as in a [`Span`], in any state space.
#[derive(Clone, Copy)]
pub struct Pointer<T, A> {
    address: A,
    step: u64,
    runs: Option<Runs>,
    element: PhantomData<T>,
}

pub type Global<T> = Pointer<T, Generic>;

impl<T> Global<T> {
    #[inline(always)]
    pub fn to(pointer: *const T) -> Self {
        Self::new(Generic(pointer.cast_mut().cast()))
    }
}

impl<T, A: Address> Pointer<T, A> {
    #[inline(always)]
    pub fn new(address: A) -> Self {
        Self {
            address,
            step: 1,
            runs: None,
            element: PhantomData,
        }
    }

    /// Places past the end are computed too, but never touched.
    #[inline(always)]
    fn after(address: A, values: u64) -> A {
        address.plus((values as usize).wrapping_mul(size_of::<T>()))
    }

    /// Whether each chunk can move in as few instructions as its size allows.
    #[inline(always)]
    fn packs<const N: usize>(&self, tile: Tile) -> bool {
        let piece = const { hw::piece_bytes::<[T; N], true>() };
        let mut is_contiguous = self.step == 1;
        let mut places = Self::after(self.address, tile.head.into()).addr();
        if let Some(runs) = self.runs {
            is_contiguous &= (runs.length | tile.head).is_multiple_of(N as u32);
            places |= (runs.stride as usize).wrapping_mul(size_of::<T>());
        }
        // Single values that are `step` apart are all as aligned as the first.
        (N == 1 || is_contiguous) && (piece <= align_of::<T>() || places.is_multiple_of(piece))
    }

    /// Of the value that is `offset` into a chunk.
    #[inline(always)]
    fn address_of(&self, tile: Tile, chunk: usize, offset: usize) -> A {
        if let Some(runs) = self.runs {
            let column = tile.column_of(chunk) + offset as u64;
            return Self::after(self.address, runs.offset(column, self.step));
        }
        let step_on =
            inlined!(|address, values: u64| Self::after(address, values.wrapping_mul(self.step)));
        let first = step_on(self.address, tile.column).opaque();
        step_on(
            step_on(first, chunk as u64 * u64::from(tile.gap)),
            offset as u64,
        )
    }
}

impl<T: Pod, A: Address> Pointer<T, A> {
    /// # Safety
    /// The tile must have the chunk, which must be writable.
    #[inline(always)]
    pub(super) unsafe fn store<const N: usize>(self, tile: Tile, chunk: usize, values: [T; N]) {
        // SAFETY: the caller vouches for the chunk, and wide stores are used only where they are aligned.
        unsafe {
            if self.packs::<N>(tile) {
                self.address_of(tile, chunk, 0)
                    .store::<_, true>(values, true);
            } else {
                core::hint::cold_path();
                unroll!(N, |offset| self
                    .address_of(tile, chunk, offset)
                    .store::<_, false>(values[offset], true));
            }
        }
    }
}

impl<T: Pod, A: Address> Cursor for Pointer<T, A> {
    type Raw = T;
    type Registers = Registers<T>;
    const IS_SHARED: bool = A::IS_SHARED;
    const CHUNK: usize = if 16 % size_of::<T>() == 0 {
        16 / size_of::<T>()
    } else {
        1
    };

    #[inline(always)]
    fn within(self, span: Span) -> Self {
        Self {
            address: Self::after(self.address, span.start),
            step: span.step,
            runs: span.runs,
            ..self
        }
    }

    fn for_each_array(self, visit: &mut dyn FnMut((usize, usize))) {
        visit((self.address.addr(), size_of::<T>()));
    }

    #[inline(always)]
    fn prefetch<K: Tiling>(self, tile: Tile) {
        if const { !A::IS_SHARED } {
            unroll!(K::CHUNKS, |chunk| hw::prefetch(
                self.address_of(tile, chunk, 0).addr(),
                tile.has(chunk)
            ));
        }
    }

    #[inline(always)]
    unsafe fn load<K: Tiling, const N: usize>(self, tile: Tile) -> Registers<T> {
        if self.packs::<N>(tile) {
            // SAFETY: the caller keeps within the input, and the chunks are aligned.
            return Registers::new::<K, N>(inlined!(|chunk| unsafe {
                self.address_of(tile, chunk, 0)
                    .load::<_, true>(tile.has(chunk))
            }));
        }
        core::hint::cold_path();
        let gather = inlined!(|chunk| {
            // SAFETY: the caller keeps within the input.
            array_of(inlined!(|offset| unsafe {
                self.address_of(tile, chunk, offset)
                    .load::<T, false>(tile.has(chunk))
            }))
        });
        if const { size_of::<T>() > 2 || K::CHUNKS == 1 } {
            return Registers::new::<K, N>(gather);
        }
        // Each narrow value is loaded into a register of its own, so they come a chunk at a time.
        let mut registers = Registers::new::<K, N>(inlined!(|_| Zeroable::zeroed()));
        let mut left = K::CHUNKS as u32;
        while left > 0 {
            left = hw::opaque(left - 1);
            let first = gather(left as usize);
            registers = Registers::new::<K, N>(inlined!(|chunk: usize| match chunk {
                0 => first,
                // SAFETY: they were made with as many chunks.
                _ => unsafe { registers.chunk(chunk - 1) },
            }));
        }
        registers
    }

    #[inline(always)]
    unsafe fn chunk<const N: usize>(registers: &Registers<T>, index: usize) -> [T; N] {
        // SAFETY: passed on to the caller.
        unsafe { registers.chunk(index) }
    }
}

/// For values that are computed. Neighbouring lanes get neighbouring indices, so that the
/// computation's own loads coalesce.
impl Cursor for () {
    type Raw = ();
    type Registers = ();
    const CHUNK: usize = 1;

    #[inline(always)]
    fn within(self, _: Span) {}

    #[inline(always)]
    unsafe fn load<K: Tiling, const N: usize>(self, _: Tile) {}

    #[inline(always)]
    unsafe fn chunk<const N: usize>((): &(), _: usize) -> [(); N] {
        [(); N]
    }
}

/// Two inputs of one length.
impl<A: Cursor, B: Cursor> Cursor for (A, B) {
    type Raw = (A::Raw, B::Raw);
    type Registers = (A::Registers, B::Registers);
    const IS_SHARED: bool = A::IS_SHARED && B::IS_SHARED;
    const HAS_SHARED: bool = A::HAS_SHARED || B::HAS_SHARED;
    const CHUNK: usize = smaller(A::CHUNK, B::CHUNK);

    #[inline(always)]
    fn within(self, span: Span) -> Self {
        (self.0.within(span), self.1.within(span))
    }

    fn for_each_array(self, visit: &mut dyn FnMut((usize, usize))) {
        self.0.for_each_array(visit);
        self.1.for_each_array(visit);
    }

    #[inline(always)]
    fn prefetch<K: Tiling>(self, tile: Tile) {
        self.0.prefetch::<K>(tile);
        self.1.prefetch::<K>(tile);
    }

    #[inline(always)]
    unsafe fn load<K: Tiling, const N: usize>(self, tile: Tile) -> Self::Registers {
        // SAFETY: passed on to the caller.
        unsafe { (self.0.load::<K, N>(tile), self.1.load::<K, N>(tile)) }
    }

    #[inline(always)]
    unsafe fn chunk<const N: usize>((a, b): &Self::Registers, index: usize) -> [Self::Raw; N] {
        // SAFETY: passed on to the caller.
        let (a, b) = unsafe { (A::chunk::<N>(a, index), B::chunk::<N>(b, index)) };
        array_of(inlined!(|offset| (a[offset], b[offset])))
    }
}
