//! The shape of a launch.

use std::fmt;

use cuda_reduce::sim::Dim3;

/// A grid of blocks. A block's dimensions alone, like `256` or `(16, 16)`, make a grid of one.
#[derive(Clone, Copy)]
pub struct Shape {
    pub grid: Dim3,
    pub block: Dim3,
    /// In blocks. A launch without clusters has 1.
    pub cluster: Dim3,
    /// Bytes of dynamic shared memory.
    pub dynamic_shared: u32,
    /// How many blocks the simulator interleaves. A GPU decides that itself.
    pub resident_blocks: u32,
}

impl Shape {
    pub fn new(grid: impl Into<Dim3>, block: impl Into<Dim3>) -> Self {
        Self {
            grid: grid.into(),
            block: block.into(),
            cluster: 1.into(),
            dynamic_shared: 0,
            resident_blocks: 2,
        }
    }

    /// The same grid, in clusters of this shape, which must fill it.
    pub fn in_clusters(self, blocks: impl Into<Dim3>) -> Self {
        Self {
            cluster: blocks.into(),
            ..self
        }
    }

    pub fn has_clusters(&self) -> bool {
        self.cluster != 1.into()
    }

    /// The threads of the whole grid.
    pub fn threads(&self) -> usize {
        let dimensions = [self.grid, self.block]
            .into_iter()
            .flat_map(|dim| [dim.x, dim.y, dim.z]);
        dimensions.map(|length| length as usize).product()
    }
}

impl<Block: Into<Dim3>> From<Block> for Shape {
    fn from(block: Block) -> Self {
        Self::new(1, block)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "grid {}, block {}", self.grid, self.block)?;
        if self.has_clusters() {
            write!(f, ", cluster {}", self.cluster)?;
        }
        match self.dynamic_shared {
            0 => Ok(()),
            bytes => write!(f, ", {bytes} bytes of dynamic shared memory"),
        }
    }
}
