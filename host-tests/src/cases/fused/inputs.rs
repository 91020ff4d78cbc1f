//! Seeded matrices, whose rows differ enough that one's statistics will not do for another.

use cuda_reduce::{Convert, RowMajor};

use crate::reference::Bounded;
use crate::run::Run;

/// Each row has a centre and a spread of its own. The third is all zeros, which only an epsilon saves.
pub fn activations<T: Convert>(run: &Run, matrix: RowMajor) -> Vec<T> {
    let (mut rng, mut values) = (run.rng(), Vec::new());
    for row in 0..matrix.count() {
        let spread = if row == 2 {
            0.0
        } else {
            0.25 + 8.0 * rng.f32()
        };
        let least = -rng.f32();
        values.extend((0..matrix.columns()).map(|_| T::narrow(spread * (least + rng.f32()))));
    }
    values
}

/// A value from -2 to 2 for each column.
pub fn by_column<T: Convert>(run: &Run, matrix: RowMajor) -> Vec<T> {
    run.random(matrix.columns() as u32, |rng| {
        T::narrow(4.0 * rng.f32() - 2.0)
    })
}

pub fn exact<T: Convert>(values: &[T]) -> Vec<Bounded> {
    values.iter().copied().map(Bounded::exact).collect()
}

pub fn exact_rows<T: Convert>(values: &[T], matrix: RowMajor) -> Vec<Vec<Bounded>> {
    values
        .chunks(matrix.columns() as usize)
        .map(exact)
        .collect()
}
