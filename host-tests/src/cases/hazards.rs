//! Kernels that tempt a compiler to copy a collective into the arms of a branch.

use bytemuck::{Zeroable, cast_slice};
use cuda_reduce_kernels::Kernel;
use cuda_reduce_kernels::hazards::{self as k, Sheet};

use crate::buffer::{Buffer, poison};
use crate::case::Table;
use crate::device::Shape;
use crate::expect::{about, expect_eq};
use crate::reference::fold;
use crate::run::Run;
use crate::sweep::column;

const BLOCKS: usize = 2;
const BLOCK: usize = 512;
const THREADS: usize = BLOCKS * BLOCK;
/// The guard splits the last warp.
const GUARDED_LEN: usize = 1000;
const ROUNDS: usize = 3;

type GuardedKernel = Kernel<(*const u32, *mut u32, *mut Sheet, usize)>;
type LoopKernel = Kernel<(*const u32, *mut u32, *mut Sheet, *mut u32, u32)>;
type MatchKernel = Kernel<(*const u32, *mut u32, *mut Sheet)>;

/// What a collective should do.
#[derive(Clone, Copy)]
enum Model {
    /// In groups of this size, a thread's result follows from its group's values and its rank.
    Group(usize, fn(&[u32], usize) -> u32),
    /// Threads keep their values, and the sheet gets a result.
    Grid(fn(&[u32], &mut Sheet)),
}

use Model::{Grid, Group};

impl Model {
    fn apply(self, values: &[u32], sheet: &mut Sheet) -> Vec<u32> {
        match self {
            Group(size, result) => values
                .chunks(size)
                .flat_map(|group| (0..group.len()).map(move |rank| result(group, rank)))
                .collect(),
            Grid(write) => {
                write(values, sheet);
                values.to_vec()
            }
        }
    }
}

pub fn add(table: &mut Table) {
    macro_rules! add_hazards {
        ($($name:ident: $model:expr;)*) => {pastey::paste! {$(
            let guarded = [k::[<$name _guarded>], k::[<$name _not_inlined>]];
            add_kernels(table, $model, guarded, k::[<$name _in_loop>], k::[<$name _in_match>]);
        )*}};
    }
    macro_rules! add_scoped_hazards {
        ($($name:ident: $result:expr;)*) => {pastey::paste! { add_hazards! {$(
            [<block_ $name>]: Group(BLOCK, $result);
            [<warp_ $name>]: Group(32, $result);
        )*}}};
    }
    add_scoped_hazards! {
        reduce: |values, _| fold(values, |a, b| a ^ b);
        called_operator: |values, _| sum(values);
        sum: |values, _| sum(values);
        min: |values, _| fold(values, u32::min);
        max: |values, _| fold(values, u32::max);
        some: |values, _| fold(&column(values, |x| x * (x % 2)), u32::max);
        argmax: |values, _| fold(values, u32::max) + 1;
        elements: |values, _| 3 * sum(values);
        items: |values, _| 2 * sum(values);
        to_first: |values, rank| if rank == 0 { sum(values) } else { 7 };
        broadcast: |values, _| values[30];
        count: |values, _| count_odd(values);
        all: |values, _| (!values.contains(&0)).into();
        any: |values, _| values.contains(&0).into();
        inclusive_scan: |values, rank| sum(&values[..=rank]) + 3 * sum(values);
        exclusive_scan: |values, rank| sum(&values[..rank]) + 3 * sum(values);
        prefix_count: |values, rank| count_odd(&values[..rank]) + 3 * count_odd(values);
        array: |values, _| sum(values);
    }
    add_hazards! {
        block_integer_sums: Group(BLOCK, |values, _| 2 * sum(values));
        block_handle: Group(BLOCK, |values, _| fold(values, u32::max));
        block_scratch_handle: Group(BLOCK, |values, _| sum(values));
        warps_of_128: Group(128, |values, _| sum(values) + fold(values, u32::max));
        block_barrier: Group(BLOCK, |values, rank| values[BLOCK - 1 - rank]);
        warp_votes: Group(32, |values, _| values.iter().rfold(0, |mask, x| (mask << 1) | (x % 2)));
        warp_lanes: Group(8, |values, _| sum(values));
        warp_masked: Group(32, |values, rank| values[rank % 2..].iter().step_by(2).sum());
        grid: Grid(|values, sheet| sheet.results[0] = sum(values));
        grid_array: Grid(|_, sheet| sheet.results[0] = sum(&sheet.row));
        rows: Grid(|_, sheet| sheet.results[0] = sum(&sheet.row));
        mapped_rows: Grid(|_, sheet| {
            let total = sum(&sheet.row);
            sheet.results = sheet.row.map(|value| value + total);
        });
    }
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
    in_match: MatchKernel,
) {
    for kernel in guarded {
        let check = move |run: &Run, kernel| check_guarded(run, kernel, model);
        table.add(kernel, check).optimized_only();
    }
    let check = move |run: &Run, kernel| check_loop(run, kernel, model);
    table.add(in_loop, check).optimized_only();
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

/// Fresh sheets on the host, and their copy on the device.
fn sheets(run: &Run, count: usize) -> (Vec<Sheet>, Buffer<Sheet>) {
    let sheets = run.random(count as u32, |rng| Sheet {
        row: std::array::from_fn(|_| rng.u32(1..1000)),
        results: poison(),
        ..Sheet::zeroed()
    });
    let buffer = run.upload(&sheets);
    (sheets, buffer)
}

fn expect_sheets(got: &Buffer<Sheet>, expected: &[Sheet]) {
    about("the sheets' words", || {
        expect_eq::<u32>(cast_slice(&got.download()), cast_slice(expected))
    });
}

fn check_guarded(run: &Run, kernel: GuardedKernel, model: Model) {
    let mut input = run.random(GUARDED_LEN as u32, |rng| rng.u32(1..1000));
    let (output, (mut sheets, memory)) = (run.poisoned(THREADS), sheets(run, 1));
    run.launch(
        kernel,
        shape(),
        (&run.upload(&input), &output, &memory, GUARDED_LEN),
    );
    input.resize(THREADS, 0);
    let mut expected = model.apply(&input, &mut sheets[0]);
    expected[GUARDED_LEN..].fill(poison());
    expect_eq(&output.download(), &expected);
    expect_sheets(&memory, &sheets);
}

fn check_loop(run: &Run, kernel: LoopKernel, model: Model) {
    let (mut values, (mut sheets, memory)) = (values(run), sheets(run, ROUNDS));
    let (output, log) = (run.poisoned(THREADS), run.poisoned(BLOCKS * ROUNDS));
    run.launch(
        kernel,
        shape(),
        (&run.upload(&values), &output, &memory, &log, ROUNDS as u32),
    );
    let mut expected_log = [0; BLOCKS * ROUNDS];
    for (round, sheet) in sheets.iter_mut().enumerate() {
        for (index, result) in model.apply(&values, sheet).into_iter().enumerate() {
            if index % BLOCK == 0 {
                expected_log[index / BLOCK * ROUNDS + round] = result;
            }
            values[index] = result.wrapping_add(values[index]) % 1000;
        }
    }
    expect_eq(&log.download(), &expected_log);
    expect_eq(&output.download(), &values);
    expect_sheets(&memory, &sheets);
}

fn check_match(run: &Run, kernel: MatchKernel, model: Model) {
    let input = values(run);
    let (output, (mut sheets, memory)) = (run.poisoned(THREADS), sheets(run, 1));
    run.launch(kernel, shape(), (&run.upload(&input), &output, &memory));
    let operands = column(&input, |x| [x, x / 2, 7][x as usize % 3]);
    let results = model.apply(&operands, &mut sheets[0]);
    let stored =
        |(x, result): (&u32, u32)| [!result, result, result.wrapping_add(*x)][*x as usize % 3];
    let expected = Vec::from_iter(input.iter().zip(results).map(stored));
    expect_eq(&output.download(), &expected);
    expect_sheets(&memory, &sheets);
}
