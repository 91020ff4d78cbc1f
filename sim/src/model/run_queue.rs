//! The seeded choice of the next thread to run.
//!
//! A random warp runs for a burst of steps, each by a random ready lane. Short bursts interleave
//! warps finely; long ones let a warp run far ahead of the rest.

use fastrand::Rng;

use super::WARP_SIZE;

const MAX_WARPS_PER_BLOCK: usize = 32;
/// A launch draws one of these as the base-2 logarithm of its longest burst.
const LONGEST_BURSTS: [u32; 4] = [0, 6, 14, 14];

/// A thread of a resident block.
#[derive(Clone, Copy, Default)]
pub struct ThreadId {
    pub slot: usize,
    pub rank: usize,
}

pub struct RunQueue {
    rng: Rng,
    ready_lanes: Vec<u32>,
    /// The warps with a ready lane.
    ready_warps: Vec<usize>,
    /// The position in `ready_warps` of the warp whose burst this is.
    running: usize,
    steps_left: u32,
    longest_burst: u32,
}

impl RunQueue {
    pub fn new(slots: usize, mut rng: Rng) -> Self {
        Self {
            ready_lanes: vec![0; slots * MAX_WARPS_PER_BLOCK],
            ready_warps: Vec::new(),
            running: 0,
            steps_left: 0,
            longest_burst: LONGEST_BURSTS[rng.u32(..LONGEST_BURSTS.len() as u32) as usize],
            rng,
        }
    }

    pub fn wake(&mut self, slot: usize, warp: usize, lanes: u32) {
        let warp = slot * MAX_WARPS_PER_BLOCK + warp;
        if self.ready_lanes[warp] == 0 {
            self.ready_warps.push(warp);
        }
        self.ready_lanes[warp] |= lanes;
    }

    pub fn pop(&mut self) -> Option<ThreadId> {
        self.choose_warp()?;
        let warp = self.ready_warps[self.running];
        let ready = &mut self.ready_lanes[warp];
        let start = self.rng.u32(..) % u32::BITS;
        let lane = (start + ready.rotate_right(start).trailing_zeros()) % u32::BITS;
        *ready &= !(1 << lane);
        if *ready == 0 {
            self.ready_warps.swap_remove(self.running);
            // If this lane wakes its own warp, that lands here and the burst goes on.
            self.running = self.ready_warps.len();
        }
        Some(ThreadId {
            slot: warp / MAX_WARPS_PER_BLOCK,
            rank: warp % MAX_WARPS_PER_BLOCK * WARP_SIZE + lane as usize,
        })
    }

    /// Lets chance pick the next warp, as when a whole block wakes.
    pub fn end_burst(&mut self) {
        self.steps_left = 0;
    }

    fn choose_warp(&mut self) -> Option<()> {
        if self.steps_left == 0 || self.running >= self.ready_warps.len() {
            let last = self.ready_warps.len().checked_sub(1)?;
            self.running = self.rng.u32(..=last as u32) as usize;
            self.steps_left = 1 << self.rng.u32(..=self.longest_burst);
        }
        self.steps_left -= 1;
        Some(())
    }
}
