//! A row program's plan can always be launched.

use std::fmt::Debug;

use bytemuck::Pod;
use cuda_reduce::*;
use fastrand::Rng;

/// As likely to have few bits as many.
fn count(rng: &mut Rng, most_bits: u32) -> u64 {
    let bits = rng.u32(..=most_bits);
    rng.u64(..=1 << bits)
}

fn assert_launches<T: Pod + Debug>(rows: impl Rows + Debug, resources: Resources) {
    for plan in [rows.plan::<T>(), rows.plan().summing_columns()] {
        for (plan, resources) in [
            (plan, Resources::default()),
            (plan.tuned_for(resources), resources),
        ] {
            let launches = (1..=resources.most_threads()).contains(&plan.threads)
                && (1..1 << 31).contains(&plan.blocks)
                && (1..=resources.cluster_size.clamp(1, 16)).contains(&plan.cluster_size)
                && plan.blocks.is_multiple_of(plan.cluster_size);
            assert!(launches, "{plan:?} with {resources:?}");
        }
    }
}

fn assert_launches_for_each_type(rows: impl Rows + Debug, resources: Resources) {
    assert_launches::<u8>(rows, resources);
    assert_launches::<u16>(rows, resources);
    assert_launches::<f32>(rows, resources);
    assert_launches::<f64>(rows, resources);
    assert_launches::<[u8; 3]>(rows, resources);
    assert_launches::<[u64; 32]>(rows, resources);
}

#[test]
fn every_plan_launches() {
    let mut rng = Rng::with_seed(0);
    for _ in 0..20_000 {
        let resources = Resources {
            multiprocessors: count(&mut rng, 9) as u32,
            registers: rng.u32(..=255),
            cluster_size: rng.u32(..=20),
        };
        let (rows, columns) = (count(&mut rng, 36), count(&mut rng, 26));
        let (by_rows, by_columns) = (
            RowMajor::new(rows, columns),
            ColumnMajor::new(rows, columns),
        );
        assert_launches_for_each_type(by_rows, resources);
        assert_launches_for_each_type(by_columns, resources);
        assert_launches_for_each_type(by_rows.batch_invariant(), resources);
        assert_launches_for_each_type(by_columns.batch_invariant(), resources);
        assert_launches_for_each_type(Ragged::new(&[0, columns / 3, columns]), resources);
    }
}
