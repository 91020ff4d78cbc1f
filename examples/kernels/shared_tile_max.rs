//! The maximum of an array in shared memory.

use cuda_reduce::{Max, block_reduce_array, shared_array, thread};

/// The number of values that each block takes. The last block may have fewer.
pub const TILE: usize = 2048;

/// Writes the largest value of each tile of `input` to `peaks`.
///
/// Launch it with `len.div_ceil(TILE)` blocks of any size, such as 256.
///
/// # Safety
/// `peaks` must have room for a value from each block.
pub unsafe fn shared_tile_max(input: &[f32], peaks: *mut f32) {
    let block = thread::block_rank() as usize;
    let rest = &input[block * TILE..];
    let len = rest.len().min(TILE);

    let tile = shared_array![f32; TILE];
    for index in (thread::rank() as usize..len).step_by(thread::block_size() as usize) {
        tile.write(index, rest[index]);
    }
    // SAFETY: the block has written `len` values, and the call itself waits for those writes.
    let peak = unsafe { block_reduce_array(tile.as_ptr(), len, Max) };

    if thread::rank() == 0 {
        // SAFETY: the caller provides a place for each block.
        unsafe { peaks.add(block).write(peak) };
    }
}
