//! The maximum of an array in shared memory.

use cuda_reduce::{Max, block_reduce_slice, shared_array, thread};

/// The number of values that each block takes. The last block may have fewer.
pub const TILE: usize = 2048;

/// The loads that each thread has in flight.
const AT_ONCE: usize = 8;

/// Writes the largest value of each tile of `input` to `peaks`.
///
/// Launch it with `len.div_ceil(TILE)` blocks of any size. Those of 64 or 128 threads are quickest.
///
/// # Safety
/// `peaks` must have room for a value from each block.
pub unsafe fn shared_tile_max(input: &[f32], peaks: *mut f32) {
    let (block, threads) = (thread::block_rank() as usize, thread::block_size() as usize);
    let rest = &input[block * TILE..];
    let source = &rest[..rest.len().min(TILE)];

    let tile = shared_array![f32; TILE];
    let mut first = thread::rank() as usize;
    while first < source.len() {
        let place = |step| first + step * threads;
        let values: [f32; AT_ONCE] =
            core::array::from_fn(|step| source.get(place(step)).map_or(0.0, |&value| value));
        for (step, &value) in values.iter().enumerate() {
            if place(step) < source.len() {
                tile.write(place(step), value);
            }
        }
        first += AT_ONCE * threads;
    }
    // The call itself waits for those writes.
    let peak = block_reduce_slice(tile.slice(0..source.len()), Max);

    if thread::rank() == 0 {
        // SAFETY: the caller provides a place for each block.
        unsafe { peaks.add(block).write(peak) };
    }
}
