//! Row programs whose steps are chosen at run time, in arithmetic that is exact.

mod job;
mod recipe;
mod steps;
mod words;

use cuda_reduce::{
    BatchInvariant, Block, Group, Matrix, Operator, RowMajor, RowPlan, VectorMut, for_each_row,
    thread,
};

pub use job::{Job, Spacing, View};
pub use recipe::{Step, link};
pub use steps::{Program, Sums};
pub use words::{Element, HASH, WIDE_HASH, mix, term};

use job::{ByColumns, ByOffsets, ByRows};
use steps::{follow, summing_steps};

/// The size of the groups in `warps_around_rows`.
pub const GROUP_THREADS: u32 = 64;

/// Gives each row that is not skipped the hash of its values, each mixed with their sum.
///
/// # Safety
/// The job's pointers are valid, for a matrix of `T`.
#[inline(always)]
unsafe fn hash_rows<T: Element>(job: Job<T>, hash: impl Operator<u32, Output = u32>) {
    // SAFETY: passed on to the caller.
    let (plan, matrix, (recipes, results)) =
        unsafe { (job.plan::<ByRows>(), job.x::<ByRows, T>(), job.by_row()) };
    for_each_row(
        plan,
        #[cfg_attr(target_arch = "nvptx64", inline(always))]
        |row| {
            if !Step::Skip.is_in(row.load_one(recipes)) {
                let x = row.load(matrix).map(T::word);
                let sum = row.sum(x);
                row.store_one(&results, row.reduce(x.map(move |x| x ^ sum), hash));
            }
        },
    );
}

/// For bits 0 to 2 of `calls` in turn: the block's sum, the group's sum and the block's hash.
#[inline(always)]
fn collectives(group: impl Group, calls: u32, mut own: u32) -> u32 {
    if calls & 1 != 0 {
        own = mix(own, Block::any_size().sum(own));
    }
    if calls & 2 != 0 {
        own = mix(own, group.sum(own));
    }
    if calls & 4 != 0 {
        own = mix(own, Block::any_size().reduce(own, HASH));
    }
    own
}

macro_rules! programs {
    ($($name:ident: $Order:ty, $Plan:ty, ($X:ty, $Weight:ty, $State:ty, $Out:ty), $($step:ident)*;)*) => {pastey::paste! {$(
        /// The program of the kernel of this name.
        pub struct [<$name:camel>];

        impl Program for [<$name:camel>] {
            type Order = $Order;
            type Plan = $Plan;
            type X = $X;
            type Weight = $Weight;
            type State = $State;
            type Out = $Out;
            const STEPS: u32 = Step::CHEAP $(| 1 << Step::$step as u32)*;
        }

        kernels! {
            fn $name(job: Job<$Plan>) {
                follow::<[<$name:camel>]>(job)
            }
        }
    )*}};
}

// The order, the plan's type, those of the matrix, the weights, the state and the output, and the steps.
programs! {
    bytes: ByRows, u8, (u8, u16, u8, u32), Sum Update Store;
    halves: ByRows, u16, (u16, u64, u16, u8), Sum UpdateAgain HashOld Store;
    words: ByRows, u32, (u32, u8, u32, [u32; 3]), Sum Hash Update HashUpdated UpdateAgain HashOld MaxUpdated Store;
    longs: ByRows, u64, ([u32; 3], [u8; 3], [u8; 3], u64), Sum UpdateAgain MaxUpdated Store;
    triples: ByRows, u16, ([u8; 3], u8, u8, u8), Sum;
    column_major: ByColumns, u64, (u64, u32, u8, u16), Sum Update HashUpdated;
    ragged: ByOffsets, u64, (u32, u16, u64, u8), Sum Hash Update Store;
}

kernels! {
    fn one_column_sum(job: Job<u8>, sums: Sums<1>) {
        summing_steps::<ByRows, _, u16, 1>(job, sums)
    }

    fn three_column_sums(job: Job<u32>, sums: Sums<3>) {
        summing_steps::<ByRows, _, u8, 3>(job, sums)
    }

    fn column_major_sum(job: Job<u64>, sums: Sums<1>) {
        summing_steps::<ByColumns, _, u32, 1>(job, sums)
    }

    fn spilling_wide_cluster_state(job: Job<u64>) {
        hash_rows(job, WIDE_HASH)
    }

    /// Makes `calls` before the rows and `calls >> 3` after them, and writes each thread's result.
    fn warps_around_rows(job: Job<u32>, calls: u32, output: *mut u32) {
        let (group, rank) = (Block::any_size().split::<GROUP_THREADS>(), thread::global_rank());
        let before = collectives(group, calls, rank as u32);
        hash_rows(job, HASH);
        *output.add(rank as usize) = collectives(group, calls >> 3, before);
    }

    fn invariant_sum_f32(plan: RowPlan<f32, BatchInvariant<RowMajor>>, x: *const f32, sums: *mut f32, rows: u64) {
        let (x, sums) = (Matrix::from_raw(x, plan.rows()), VectorMut::new(sums, rows));
        for_each_row(plan, |row| row.store_one(&sums, row.sum(row.load(x))))
    }
}
