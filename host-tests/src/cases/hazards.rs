//! Kernels that tempt a compiler to copy a reduction into the arms of a branch.

use cuda_reduce_kernels::hazards as k;

use crate::case::Table;
use crate::device::Shape;
use crate::expect::expect_all;

pub fn add(table: &mut Table) {
    table.add(k::guarded_max_f32, |run, kernel| {
        let input = run.random(1000, |rng| -1.0 - rng.f32());
        let output = run.poisoned(1000);
        run.launch(
            kernel,
            Shape::new(2, 512),
            (&run.upload(&input), &output, 1000),
        );
        for (input, output) in input.chunks(512).zip(output.download().chunks(512)) {
            expect_all(
                output,
                input.iter().copied().fold(f32::NEG_INFINITY, f32::max),
            );
        }
    });
}
