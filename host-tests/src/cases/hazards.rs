//! Kernels that tempt a compiler to copy a collective into the arms of a branch.

use cuda_reduce_kernels::{Kernel, hazards as k};

use crate::buffer::poison;
use crate::case::Table;
use crate::device::Shape;
use crate::expect::expect_eq;
use crate::launch::MapKernel;
use crate::reference::fold;
use crate::run::Run;
use crate::sweep::column;

const BLOCKS: usize = 2;
const BLOCK: usize = 512;
const THREADS: usize = BLOCKS * BLOCK;
/// The guard splits the last warp.
const GUARDED_LEN: usize = 1000;
const ROUNDS: usize = 3;

type GuardedKernel = Kernel<(*const u32, *mut u32, usize)>;
type LoopKernel = Kernel<(*const u32, *mut u32, *mut u32, u32)>;

/// What a collective should give.
#[derive(Clone, Copy)]
struct Model {
    group_size: usize,
    /// One thread's result, from its group's values and its rank among them.
    result: fn(&[u32], usize) -> u32,
}

impl Model {
    fn apply(self, values: &[u32]) -> Vec<u32> {
        let groups = values.chunks(self.group_size);
        groups
            .flat_map(|group| (0..group.len()).map(move |rank| (self.result)(group, rank)))
            .collect()
    }
}

pub fn add(table: &mut Table) {
    macro_rules! add_hazards {
        ($name:ident, $result:expr) => {
            pastey::paste! {
                add_hazards!([<block_ $name>], BLOCK, $result);
                add_hazards!([<warp_ $name>], 32, $result);
            }
        };
        ($name:ident, $group_size:expr, $result:expr) => {
            pastey::paste! {
                let model = Model { group_size: $group_size, result: $result };
                let guarded = [k::[<$name _guarded>], k::[<$name _not_inlined>]];
                add_kernels(table, model, guarded, k::[<$name _in_loop>], k::[<$name _in_match>]);
            }
        };
    }
    add_hazards!(reduce, |values, _| fold(values, |a, b| a ^ b));
    add_hazards!(sum, |values, _| sum(values));
    add_hazards!(min, |values, _| fold(values, u32::min));
    add_hazards!(max, |values, _| fold(values, u32::max));
    add_hazards!(some, |values, _| fold(
        &column(values, |x| x * (x % 2)),
        u32::max
    ));
    add_hazards!(items, |values, _| 2 * sum(values));
    add_hazards!(count, |values, _| count_odd(values));
    add_hazards!(all, |values, _| (!values.contains(&0)).into());
    add_hazards!(any, |values, _| values.contains(&0).into());
    add_hazards!(inclusive_scan, |values, rank| sum(&values[..=rank])
        + 3 * sum(values));
    add_hazards!(exclusive_scan, |values, rank| sum(&values[..rank])
        + 3 * sum(values));
    add_hazards!(prefix_count, |values, rank| count_odd(&values[..rank])
        + 3 * count_odd(values));
    add_hazards!(array, |values, _| sum(values));
    add_hazards!(block_to_first, BLOCK, |values, rank| if rank == 0 {
        sum(values)
    } else {
        0
    });
    add_hazards!(block_handle, BLOCK, |values, _| fold(values, u32::max));
    add_hazards!(block_scratch_handle, BLOCK, |values, _| sum(values));
    add_hazards!(warp_votes, 32, |values, _| values
        .iter()
        .rfold(0, |mask, x| (mask << 1) | (x % 2)));
    add_hazards!(warp_lanes, 8, |values, _| sum(values));
    add_hazards!(warp_masked, 32, |values, rank| values[rank % 2..]
        .iter()
        .step_by(2)
        .sum());
}

fn sum(values: &[u32]) -> u32 {
    values.iter().sum()
}

fn count_odd(values: &[u32]) -> u32 {
    values.iter().map(|x| x % 2).sum()
}

fn add_kernels(
    table: &mut Table,
    model: Model,
    guarded: [GuardedKernel; 2],
    in_loop: LoopKernel,
    in_match: MapKernel<u32>,
) {
    for kernel in guarded {
        table.add(kernel, move |run, kernel| check_guarded(run, kernel, model));
    }
    table.add(in_loop, move |run, kernel| check_loop(run, kernel, model));
    table.add(in_match, move |run, kernel| check_match(run, kernel, model));
}

fn shape() -> Shape {
    Shape {
        dynamic_shared: (BLOCK * size_of::<u32>()) as u32,
        ..Shape::new(BLOCKS as u32, BLOCK as u32)
    }
}

/// The one zero makes `all` and `any` differ between groups.
fn values(run: &Run) -> Vec<u32> {
    let mut values = run.random(THREADS as u32, |rng| rng.u32(2..1000));
    values[THREADS - 1] = 0;
    values
}

fn check_guarded(run: &Run, kernel: GuardedKernel, model: Model) {
    let mut input = run.random(GUARDED_LEN as u32, |rng| rng.u32(1..1000));
    let output = run.poisoned(THREADS);
    run.launch(kernel, shape(), (&run.upload(&input), &output, GUARDED_LEN));
    input.resize(THREADS, 0);
    let mut expected = model.apply(&input);
    expected[GUARDED_LEN..].fill(poison());
    expect_eq(&output.download(), &expected);
}

fn check_loop(run: &Run, kernel: LoopKernel, model: Model) {
    let mut values = values(run);
    let (output, log) = (run.poisoned(THREADS), run.poisoned(BLOCKS * ROUNDS));
    run.launch(
        kernel,
        shape(),
        (&run.upload(&values), &output, &log, ROUNDS as u32),
    );
    let mut expected_log = [0; BLOCKS * ROUNDS];
    for round in 0..ROUNDS {
        for (index, result) in model.apply(&values).into_iter().enumerate() {
            if index % BLOCK == 0 {
                expected_log[index / BLOCK * ROUNDS + round] = result;
            }
            values[index] = result.wrapping_add(values[index]) % 1000;
        }
    }
    expect_eq(&log.download(), &expected_log);
    expect_eq(&output.download(), &values);
}

fn check_match(run: &Run, kernel: MapKernel<u32>, model: Model) {
    let input = values(run);
    let results = model.apply(&column(&input, |x| [x, x / 2, 7][x as usize % 3]));
    let stored =
        |(x, result): (&u32, u32)| [!result, result, result.wrapping_add(*x)][*x as usize % 3];
    let expected = Vec::from_iter(input.iter().zip(results).map(stored));
    expect_eq(&run.map(kernel, shape(), &input), &expected);
}
