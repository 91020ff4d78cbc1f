//! Clusters. On a chip without them each block is its own, and no instruction of theirs is emitted.

use super::Shared;
use super::intrinsics::{block_idx, grid_dim, is_from_sm_90};
use super::memory::predicated;
use super::sync::mark_convergent;
use crate::hw::{ALL_LANES, Piece};
use core::arch::asm;

/// rustc writes PTX 7.8 for sm_90 unless it is asked for more, and a relaxed arrival needs 8.0.
const HAS_RELAXED_ARRIVAL: bool = cfg!(any(
    not(target_feature = "sm_90"),
    target_feature = "sm_100",
    target_feature = "ptx80",
));

#[inline(always)]
#[expect(clippy::needless_bool, reason = "the macro is for a condition")]
pub fn has_clusters() -> bool {
    if is_from_sm_90!() { true } else { false }
}

macro_rules! special_register {
    ($name:literal or $otherwise:expr) => {
        if is_from_sm_90!() {
            let value;
            // SAFETY: it only reads a special register.
            unsafe { asm!(concat!("mov.u32 {}, %", $name, ";"), out(reg32) value, options(pure, nomem, nostack)) };
            value
        } else {
            $otherwise
        }
    };
}

#[inline(always)]
pub fn cluster_size() -> u32 {
    special_register!("cluster_nctarank" or 1)
}

#[inline(always)]
pub fn cluster_rank() -> u32 {
    special_register!("cluster_ctarank" or 0)
}

#[inline(always)]
pub fn cluster_idx() -> [u32; 3] {
    [
        special_register!("clusterid.x" or block_idx()[0]),
        special_register!("clusterid.y" or block_idx()[1]),
        special_register!("clusterid.z" or block_idx()[2]),
    ]
}

#[inline(always)]
pub fn cluster_grid_dim() -> [u32; 3] {
    [
        special_register!("nclusterid.x" or grid_dim()[0]),
        special_register!("nclusterid.y" or grid_dim()[1]),
        special_register!("nclusterid.z" or grid_dim()[2]),
    ]
}

/// Never `.aligned`: see [`sync`](super::sync).
macro_rules! cluster_barrier {
    ($($template_and_operands:tt)*) => {
        if is_from_sm_90!() {
            mark_convergent(ALL_LANES);
            // SAFETY: it only orders accesses, and waits.
            unsafe { asm!($($template_and_operands)*, options(nostack)) }
        }
    };
}

/// Arrives at the cluster's barrier, and releases all earlier accesses.
#[inline(always)]
pub fn cluster_arrive() {
    cluster_barrier!("barrier.cluster.arrive;");
}

/// Arrives if `enabled`, once this thread's reads of its block's shared memory are over.
///
/// A relaxed arrival orders nothing, and a release is a fence for the whole GPU. Shared memory has no
/// cache, so the block's own fence is enough: ptxas makes the same `MEMBAR` of PTX 8.6's
/// `fence.release.sync_restrict::shared::cta.cluster`, which is meant for this.
#[inline(always)]
pub fn cluster_arrive_after_reads(enabled: bool) {
    if const { HAS_RELAXED_ARRIVAL } {
        cluster_barrier!(
            "{{ .reg .pred p; setp.ne.u32 p, {}, 0; @p fence.acq_rel.cta; @p barrier.cluster.arrive.relaxed; }}",
            in(reg32) u32::from(enabled)
        );
    } else {
        cluster_barrier!(
            "{{ .reg .pred p; setp.ne.u32 p, {}, 0; @p barrier.cluster.arrive; }}",
            in(reg32) u32::from(enabled)
        );
    }
}

/// Waits until every thread of the cluster has arrived, and acquires what they released.
#[inline(always)]
pub fn cluster_wait() {
    cluster_barrier!("barrier.cluster.wait;");
}

/// Writes 4, 8 or 16 bytes, if `enabled`, at the place that `address` has in a block of the cluster.
///
/// # Safety
/// The block must exist. If `enabled` it must be running, and the piece must lie in shared memory,
/// aligned to its size.
#[inline(always)]
pub unsafe fn store_to_block<const BYTES: usize>(
    block: u32,
    address: Shared,
    [a, b, c, d]: Piece,
    enabled: bool,
) {
    if is_from_sm_90!() {
        let remote: u32;
        // SAFETY: the caller vouches for the block and the address.
        unsafe {
            asm!("mapa.shared::cluster.u32 {}, {}, {};", lateout(reg32) remote, in(reg32) address.0, in(reg32) block, options(pure, nomem, nostack));
            match BYTES {
                4 => predicated!("st.shared::cluster.b32 [{1}], {2}"; enabled, reg32 remote; in a),
                8 => {
                    predicated!("st.shared::cluster.v2.b32 [{1}], {{{2}, {3}}}"; enabled, reg32 remote; in a, b)
                }
                _ => {
                    predicated!("st.shared::cluster.v4.b32 [{1}], {{{2}, {3}, {4}, {5}}}"; enabled, reg32 remote; in a, b, c, d)
                }
            }
        }
    }
}
