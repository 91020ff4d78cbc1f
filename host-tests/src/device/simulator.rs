//! The CPU simulator as a device.

use std::cell::Cell;

use anyhow::{Result, ensure};
use cuda_reduce::sim::{ErrorKind, Isa, Launch};

use super::{Call, Device, Ending, Memory, POISON};

const ALIGNMENT: usize = 256;

pub struct Simulator(pub Isa);

impl Device for Simulator {
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        let cells = vec![Cell::new(POISON); bytes + 3 * ALIGNMENT];
        let start = cells.as_ptr().align_offset(ALIGNMENT) + ALIGNMENT;
        Ok(Box::new(HostMemory {
            cells,
            start,
            end: start + bytes,
        }))
    }

    fn has_clusters(&self) -> bool {
        self.0 >= Isa::Sm90
    }

    fn survives_a_trap(&self) -> bool {
        true
    }

    fn launch(&self, call: &Call) -> Result<Ending> {
        let launch = Launch::new(call.shape.grid, call.shape.block)
            .cluster(call.shape.cluster)
            .isa(self.0)
            .seed(call.seed)
            .resident_blocks(call.shape.resident_blocks)
            .dynamic_shared(call.shape.dynamic_shared as usize);
        match launch.run(call.thread) {
            Ok(_) => Ok(Ending::Returned),
            // On the GPU a panic is a trap too.
            Err(error) if matches!(error.kind(), ErrorKind::Trap | ErrorKind::Panic) => {
                Ok(Ending::Trapped(error.to_string()))
            }
            Err(error) => Err(error.into()),
        }
    }
}

/// `start..end`, with poison on both sides: a stray read spoils the result, and a stray write
/// fails the next download.
struct HostMemory {
    cells: Vec<Cell<u8>>,
    start: usize,
    end: usize,
}

impl HostMemory {
    fn range(&self, offset: usize, len: usize) -> &[Cell<u8>] {
        &self.cells[self.start..self.end][offset..offset + len]
    }
}

impl Memory for HostMemory {
    fn address(&self) -> *mut u8 {
        self.cells
            .as_ptr()
            .wrapping_add(self.start)
            .cast_mut()
            .cast()
    }

    fn write(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        let cells = self.range(offset, bytes.len());
        cells
            .iter()
            .zip(bytes)
            .for_each(|(cell, &byte)| cell.set(byte));
        Ok(())
    }

    fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let mut guards = self.cells[..self.start]
            .iter()
            .chain(&self.cells[self.end..]);
        ensure!(
            guards.all(|cell| cell.get() == POISON),
            "a kernel wrote outside a buffer"
        );
        let cells = self.range(offset, bytes.len());
        cells
            .iter()
            .zip(bytes)
            .for_each(|(cell, byte)| *byte = cell.get());
        Ok(())
    }

    fn copy_prefix(&self, bytes: usize, offset: usize) -> Result<()> {
        let pairs = self.range(offset, bytes).iter().zip(self.range(0, bytes));
        pairs.for_each(|(to, from)| to.set(from.get()));
        Ok(())
    }
}
