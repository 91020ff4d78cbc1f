//! A batch-invariant row has the same bits in any batch.

use cuda_reduce::{Resources, RowMajor, Rows};
use cuda_reduce_kernels::programs as k;

use crate::case::Table;
use crate::device::Shape;
use crate::expect::{about, expect_eq};
use crate::reference::{Bounded, expect_bounded};
use crate::samples::several;

/// A card on which five rows are already a large batch.
const CARD: Resources = Resources {
    multiprocessors: 4,
    registers: 64,
    cluster_size: 1,
};

pub fn add(table: &mut Table) {
    table.add(k::invariant_sum_f32, |run, kernel| {
        let mut rng = run.rng();
        for columns in [3, 37, 128, 515, 1000, 1501, 4099, 20_001] {
            // With both signs and many sizes, any other order of additions shows.
            let term = |rng: &mut fastrand::Rng| (rng.f32() - 0.5) * (8.0 * rng.f32()).exp2();
            let rows = several(4, || run.random(columns as u32, term));
            let mut sums_of = |batch: &[usize]| {
                let stride = columns + rng.usize(..6);
                let mut x = vec![f32::NAN; batch.len() * stride];
                for (place, &row) in x.chunks_mut(stride).zip(batch) {
                    place[..columns].copy_from_slice(&rows[row]);
                }
                let matrix =
                    RowMajor::new(batch.len() as u64, columns as u64).with_stride(stride as u64);
                let plan = matrix.batch_invariant().plan().tuned_for(CARD);
                let (x, sums) = (
                    run.upload_at(4 * rng.usize(..4), &x),
                    run.poisoned::<f32>(batch.len()),
                );
                let shape = Shape::new(rng.u32(1..=plan.blocks), plan.threads);
                run.launch(kernel, shape, (plan, &x, &sums, matrix.count()));
                sums.download()
            };
            let first = sums_of(&[0, 1, 2, 3]);
            let exact = rows
                .iter()
                .map(|row| Bounded::sum(row.iter().copied().map(Bounded::exact)));
            expect_bounded("the sums", &first, &Vec::from_iter(exact));
            for count in [1, 5, (40_000 / columns as u32).clamp(2, 150)] {
                let batch = run.random(count, |rng| rng.usize(..rows.len()));
                let expected = Vec::from_iter(batch.iter().map(|&row| first[row]));
                about(format!("{count} x {columns}"), || {
                    expect_eq(&sums_of(&batch), &expected)
                });
            }
        }
    });
}
