//! The copy-in snippets, at every block size.

use cuda_reduce_kernels::Kernel;
use cuda_reduce_kernels::snippets::{self as k, LONGEST};

use crate::buffer::poison;
use crate::case::Table;
use crate::device::Shape;
use crate::expect::{expect_close, expect_eq};
use crate::reference::expect_sum;
use crate::run::Run;
use crate::sweep::agreed;

const WHY: &str = "the snippets are PTX";
const ROUNDS: usize = 5;

/// What the threads of one warp get, from its values and those of its block.
type Reference = fn(&[f32], &[f32]) -> f32;

pub fn add(table: &mut Table) {
    let snippets: [(_, _, Reference); 5] = [
        (k::warp_sum_guarded, k::warp_sum_looping, |warp, _| {
            sum(warp)
        }),
        (k::block_sum_guarded, k::block_sum_looping, |_, block| {
            sum(block)
        }),
        (k::tile_max_guarded, k::tile_max_looping, |_, block| {
            max(block)
        }),
        (
            k::block_count_guarded,
            k::block_count_looping,
            |_, block| count(block),
        ),
        (k::tile_mix_guarded, k::tile_mix_looping, |warp, block| {
            3.0 * sum(block) + max(block) + count(block) + sum(warp)
        }),
    ];
    for (guarded_kernel, looping_kernel, reference) in snippets {
        table
            .add(guarded_kernel, move |run, kernel| {
                guarded(run, kernel, reference)
            })
            .gpu_only(WHY);
        table
            .add(looping_kernel, move |run, kernel| {
                looping(run, kernel, reference)
            })
            .gpu_only(WHY);
    }
    table
        .add_named("inexact_sums_agree", k::block_sum_guarded, |run, _| {
            inexact_sums_agree(run)
        })
        .gpu_only(WHY);
    table
        .add(k::tile_max_of_any_length, |run, _| any_length(run))
        .gpu_only(WHY);
}

fn sum(values: &[f32]) -> f32 {
    values.iter().fold(0.0, |sum, value| sum + value)
}

fn max(values: &[f32]) -> f32 {
    values.iter().copied().fold(f32::NAN, f32::max)
}

fn count(values: &[f32]) -> f32 {
    values.iter().filter(|&&value| value > 0.0).count() as f32
}

/// Every size, and some shapes with more dimensions.
fn blocks(run: &Run) -> impl Iterator<Item = Shape> {
    let sizes = run.block_sizes().into_iter().map(Shape::from);
    sizes.chain([(16, 16, 1), (5, 4, 3), (1, 33, 1), (3, 5, 64)].map(Shape::from))
}

/// Sums of these are exact in any order.
fn whole_numbers(run: &Run, len: usize) -> Vec<f32> {
    run.random(len as u32, |rng| rng.i16(-2000..2000).into())
}

fn expected(input: &[f32], size: usize, reference: Reference) -> Vec<f32> {
    let of_block = |block| {
        let warps = <[f32]>::chunks(block, 32);
        warps.flat_map(move |warp| vec![reference(warp, block); warp.len()])
    };
    input.chunks(size).flat_map(of_block).collect()
}

type Guarded = Kernel<(*const f32, *mut f32, usize)>;
type Looping = Kernel<(*const f32, *mut f32, *mut f32, u32)>;

fn guarded(run: &Run, kernel: Guarded, reference: Reference) {
    let anywhere =
        blocks(run).map(|shape| (shape, shape.threads() + run.rng().usize(..shape.threads())));
    for (shape, len) in anywhere.chain([(512.into(), 1000)]) {
        let size = shape.threads();
        let mut input = whole_numbers(run, len);
        let output = run.poisoned(2 * size);
        run.launch(
            kernel,
            Shape::new(2, shape.block),
            (&run.upload(&input), &output, len),
        );
        input.resize(2 * size, 0.0);
        let mut expected = expected(&input, size, reference);
        expected[len..].fill(poison());
        expect_eq(&output.download(), &expected);
    }
}

fn looping(run: &Run, kernel: Looping, reference: Reference) {
    for shape in blocks(run) {
        let size = shape.threads();
        let input = whole_numbers(run, ROUNDS * size);
        let (output, firsts) = (run.poisoned(input.len()), run.poisoned(ROUNDS));
        run.launch(
            kernel,
            shape,
            (&run.upload(&input), &output, &firsts, ROUNDS as u32),
        );
        let expected = expected(&input, size, reference);
        expect_eq(&output.download(), &expected);
        expect_eq(
            &firsts.download(),
            &Vec::from_iter(expected.into_iter().step_by(size)),
        );
    }
}

fn inexact_sums_agree(run: &Run) {
    for (kernel, group) in [(k::warp_sum_guarded, 32), (k::block_sum_guarded, 1024)] {
        for shape in blocks(run) {
            let input = run.random(shape.threads() as u32, |rng| rng.f32());
            let output = run.poisoned(input.len());
            run.launch(kernel, shape, (&run.upload(&input), &output, input.len()));
            for (values, sums) in input.chunks(group).zip(output.download().chunks(group)) {
                expect_sum(values, agreed(sums));
            }
        }
    }
}

fn any_length(run: &Run) {
    for shape in blocks(run) {
        let size = shape.threads();
        for len in [0, 1, size - 1, size + 1, run.rng().usize(..=LONGEST)] {
            // All negative, so that a stray zero would win.
            let input = run.random(len as u32, |rng| {
                if rng.u8(..8) == 0 {
                    f32::NAN
                } else {
                    -1.0 - rng.f32()
                }
            });
            let (peaks, copy) = (run.poisoned(size), run.poisoned(len));
            run.launch(
                k::tile_max_of_any_length,
                shape,
                (&run.upload(&input), len, &peaks, &copy),
            );
            let expected = max(&input).into();
            peaks
                .download()
                .into_iter()
                .for_each(|peak: f32| expect_close(peak, expected, 0.0));
            expect_eq(&copy.download(), &input);
        }
    }
}
