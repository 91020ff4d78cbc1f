//! A block's size, and what is known of it at compile time.

/// The size of a block of more than one warp. Its *capacity* is that, rounded up to a power of two.
///
/// All but `threads` are constants. With a handle they pin everything down, and the code that the
/// plain functions run folds to a straight line.
#[derive(Clone, Copy)]
pub struct Size {
    pub threads: u32,
    /// Known to be its own capacity.
    pub fills_capacity: bool,
    least_capacity: u32,
    pub most_capacity: u32,
}

impl Size {
    #[inline(always)]
    pub fn known(threads: u32) -> Self {
        let capacity = threads.next_power_of_two();
        Self {
            threads,
            fills_capacity: threads == capacity,
            least_capacity: capacity,
            most_capacity: capacity,
        }
    }

    #[inline(always)]
    pub fn launched(threads: u32) -> Self {
        Self {
            threads,
            fills_capacity: false,
            least_capacity: 64,
            most_capacity: 1024,
        }
    }

    /// Known to have more than `threads`, a power of two, or to be treated as if it had.
    #[inline(always)]
    pub fn above(self, threads: u32) -> Self {
        Self {
            least_capacity: self.least_capacity.max(2 * threads).min(self.most_capacity),
            ..self
        }
    }

    /// The logarithms of the least, the actual and the most capacity.
    #[inline(always)]
    pub fn capacity_shifts(self) -> [u32; 3] {
        [
            self.least_capacity.ilog2(),
            u32::BITS - (self.threads - 1).leading_zeros(),
            self.most_capacity.ilog2(),
        ]
    }
}

/// Throughout this module a constant `THREADS` of 0 means a size that is chosen at launch.
pub const fn most_threads(threads: u32) -> u32 {
    if threads == 0 { 1024 } else { threads }
}
