//! The blocks of a cluster as a scope: each makes the call on its own, and then they exchange results.

use super::slots::Slots;
use crate::hw;
use crate::op::{Each, Operator, Scan, Scope, Share, Sum};
use crate::unroll::inlined;
use crate::value::{Many, Value, select};

/// The scope `S` in each of `blocks` blocks.
#[derive(Clone, Copy)]
pub struct Clustered<S, const TO_FIRST: bool = false> {
    block: S,
    blocks: u32,
}

impl<S: Scope> Clustered<S> {
    /// With 1 for `blocks` it acts as `block` does. Otherwise `blocks` is the cluster's size, and `block`
    /// has all of its block's threads and gives each its results.
    #[inline(always)]
    pub fn new(block: S, blocks: u32) -> Self {
        const { assert!(!S::IS_WARP, "a reduction must be a barrier") };
        Self { block, blocks }
    }
}

impl<S: Scope, const TO_FIRST: bool> Clustered<S, TO_FIRST> {
    #[inline(always)]
    fn has_peers(self) -> bool {
        hw::has_clusters() && self.blocks > 1
    }

    #[inline(always)]
    fn block_rank(self) -> u32 {
        if self.has_peers() {
            hw::cluster_rank()
        } else {
            0
        }
    }

    /// Runs `alone`, the block's own call, while the peers arrive. If there are any, `together` makes the
    /// cluster's result of the block's, by one [`Slots::exchange`].
    #[inline(always)]
    fn call<R>(self, alone: impl Fn() -> R, together: impl Fn(R) -> R) -> R {
        // Given two branches on one condition, LLVM might copy all that lies between them.
        hw::cluster_arrive_after_reads(self.has_peers());
        let own = alone();
        if self.has_peers() { together(own) } else { own }
    }

    #[inline(always)]
    fn exchange<V: Value>(self, own: V) -> Slots<V> {
        Slots::exchange(self.block, own, self.blocks, self.blocks)
    }

    #[inline(always)]
    fn reduce_blocks<T, O: Operator<T>>(self, op: &O, alone: impl Fn() -> O::State) -> O::State {
        self.call(
            alone,
            inlined!(|own| {
                let readers = if TO_FIRST { 1 } else { self.blocks };
                let slots = Slots::exchange(self.block, own, self.blocks, readers);
                if TO_FIRST && hw::cluster_rank() > 0 {
                    own
                } else {
                    slots.fold(op)
                }
            }),
        )
    }

    #[inline(always)]
    fn scan_blocks<T, O: Operator<T>, const INCLUSIVE: bool>(
        self,
        op: &O,
        alone: impl Fn() -> Scan<O::State>,
    ) -> Scan<O::State> {
        self.call(
            alone,
            inlined!(|Scan { mut prefix, total }| {
                let block = hw::cluster_rank();
                let (offset, total) = self.exchange(total).offset_and_total(op, block);
                if block > 0 {
                    let has_own = INCLUSIVE || self.block.rank() > 0;
                    prefix = select(has_own, op.combine(offset, prefix), offset);
                }
                Scan { prefix, total }
            }),
        )
    }
}

impl<S: Scope, const TO_FIRST: bool> Scope for Clustered<S, TO_FIRST> {
    const IS_WARP: bool = false;

    #[inline(always)]
    fn rank(self) -> u32 {
        self.block_rank() * self.block.size() + self.block.rank()
    }

    #[inline(always)]
    fn size(self) -> u32 {
        self.blocks * self.block.size()
    }

    #[inline(always)]
    fn sync(self) {
        if self.has_peers() {
            hw::cluster_arrive();
            hw::cluster_wait();
        } else {
            self.block.sync();
        }
    }

    #[inline(always)]
    fn broadcast<V: Value>(self, value: V, source: u32) -> V {
        // No block is empty, and saying so spares the division a panic.
        let threads = self.block.size().max(1);
        self.call(
            inlined!(|| self.block.broadcast(value, source % threads)),
            inlined!(|own| self.exchange(own).of(source / threads)),
        )
    }

    #[inline(always)]
    fn has_redux(self) -> bool {
        self.block.has_redux()
    }

    #[inline(always)]
    fn to_first(self) -> impl Scope {
        Clustered::<_, true> {
            block: self.block.to_first(),
            blocks: self.blocks,
        }
    }

    #[inline(always)]
    fn to_all(self) -> impl Scope {
        Clustered::new(self.block.to_all(), self.blocks)
    }

    #[inline(always)]
    fn any_in_step(self, condition: bool) -> bool {
        self.block.any_in_step(condition)
    }

    #[inline(always)]
    fn reduce<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        self.reduce_blocks(op, inlined!(|| self.block.reduce(op, state)))
    }

    #[inline(always)]
    fn reduce_values<T: Value, O: Operator<T>>(self, op: &O, value: T) -> O::State {
        self.reduce_blocks(op, inlined!(|| self.block.reduce_values(op, value)))
    }

    #[inline(always)]
    fn reduce_elementwise<T: Copy, O: Operator<T, Output: Copy>, const N: usize>(
        self,
        op: &O,
        states: Many<O::State, N>,
    ) -> Many<O::State, N> {
        self.reduce_blocks::<[T; N], _>(
            &Each(*op),
            inlined!(|| self.block.reduce_elementwise(op, states)),
        )
    }

    /// The reduction's own barriers follow the loads.
    #[inline(always)]
    fn reduce_memory<T, O: Operator<T>>(
        self,
        op: &O,
        _bytes: u64,
        read: impl Fn(Share) -> O::State,
    ) -> O::State {
        self.sync();
        op.reduce_across(self, read(Share::new(self.rank(), self.size())))
    }

    #[inline(always)]
    fn scan<T, O: Operator<T>, const INCLUSIVE: bool>(
        self,
        op: &O,
        state: O::State,
    ) -> Scan<O::State> {
        self.scan_blocks::<T, O, INCLUSIVE>(
            op,
            inlined!(|| self.block.scan::<T, O, INCLUSIVE>(op, state)),
        )
    }

    #[inline(always)]
    fn prefix_count(self, predicate: bool) -> Scan<u32> {
        self.scan_blocks::<u32, _, false>(&Sum, inlined!(|| self.block.prefix_count(predicate)))
    }

    #[inline(always)]
    fn count(self, predicate: bool) -> u32 {
        self.reduce_blocks::<u32, _>(&Sum, inlined!(|| self.block.count(predicate)))
    }
}
