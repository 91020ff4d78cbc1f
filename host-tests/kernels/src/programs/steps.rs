//! The programs that follow a recipe.

use core::slice::from_raw_parts;

use cuda_reduce::{ColumnSums, VectorMut, for_each_row, sum_columns};

use super::{Element, HASH, Job, Order, Step, link, mix, term};

/// Every step, on a matrix of `X`, weights of `W`, a state of `S` and an output of `U`.
///
/// # Safety
/// The job's pointers are valid for those types.
#[inline(always)]
pub unsafe fn every_step<O: Order, T: Element, X: Element, W: Element, S: Element, U: Element>(
    job: Job<T>,
) {
    // SAFETY: passed on to the caller.
    let (plan, matrix, (recipes, results)) =
        unsafe { (job.plan::<O>(), job.x::<O, X>(), job.by_row()) };
    // SAFETY: as above.
    let (mut state, out) = unsafe { (job.output::<O, S>(job.state), job.output::<O, U>(job.out)) };
    for_each_row(
        plan,
        #[cfg_attr(target_arch = "nvptx64", inline(always))]
        |row| {
            let recipe = row.load_one(recipes);
            if Step::Skip.is_in(recipe) {
                return;
            }
            let (x, mut carry) = (row.load(matrix).map(X::word), row.index() as u32);
            if Step::Sum.is_in(recipe) {
                // SAFETY: there are weights for the longest row.
                let weights = row
                    .load(unsafe { from_raw_parts(job.weights.cast::<W>(), row.len() as usize) });
                carry = mix(
                    carry,
                    row.sum(x.zip(weights).map(|(x, weight)| mix(x ^ weight.word(), 0))),
                );
            }
            if Step::Pick.is_in(recipe) && !row.is_empty() {
                carry = mix(carry, row.load_at(matrix, carry % row.len() as u32).word());
            }
            if Step::Hash.is_in(recipe) {
                let link = link(recipe, carry);
                carry = mix(carry, row.reduce(x.map(move |x| x ^ link), HASH));
            }
            if Step::Leave.is_in(recipe) {
                return row.store_one(&results, carry);
            }
            if Step::Update.is_in(recipe) {
                let change = move |(old, x): (S, u32)| S::of(mix(old.word(), x ^ carry));
                let new = row.update(&mut state, |old| old.zip(x).map(change));
                if Step::HashUpdated.is_in(recipe) {
                    carry = mix(carry, row.reduce(new.map(S::word), HASH));
                }
            }
            if Step::UpdateAgain.is_in(recipe) {
                let new = row.update(
                    &mut state,
                    #[cfg_attr(target_arch = "nvptx64", inline(always))]
                    |old| {
                        let old = old.map(S::word);
                        let hash = if Step::HashOld.is_in(recipe) {
                            row.reduce(old, HASH)
                        } else {
                            1
                        };
                        old.map(move |old| S::of(mix(old, hash)))
                    },
                );
                if Step::MaxUpdated.is_in(recipe) {
                    let link = link(recipe, carry);
                    carry = mix(carry, row.max(new.map(move |new| new.word() ^ link)));
                }
            }
            if Step::Store.is_in(recipe) {
                row.store(
                    &out,
                    x.indexed()
                        .map(move |(x, column)| U::of(mix(x ^ carry, column))),
                );
            }
            row.store_one(&results, carry);
        },
    );
}

/// Where a kernel's column sums go.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Sums<const SUMS: usize> {
    pub outputs: [*mut f32; SUMS],
    pub memory: *mut u8,
    pub bytes: usize,
}

/// The steps `Skip`, `Sum`, `Leave` and `Update`, around additions to the first, middle and last sums.
///
/// # Safety
/// The pointers are valid, for a matrix of `T` and a state of `S`.
#[inline(always)]
pub unsafe fn summing_steps<O: Order, T: Element, S: Element, const SUMS: usize>(
    job: Job<T>,
    sums: Sums<SUMS>,
) {
    // SAFETY: passed on to the caller.
    let (plan, matrix, (recipes, results)) =
        unsafe { (job.plan::<O>(), job.x::<O, T>(), job.by_row()) };
    // SAFETY: as above.
    let (mut state, sums) = unsafe {
        let outputs = sums
            .outputs
            .map(|first| VectorMut::new(first, job.plan.rows().columns()));
        (
            job.output::<O, S>(job.state),
            ColumnSums::new(outputs, sums.memory, sums.bytes),
        )
    };
    sum_columns(
        plan,
        sums,
        #[cfg_attr(target_arch = "nvptx64", inline(always))]
        |row, mut sums| {
            let recipe = row.load_one(recipes);
            if Step::Skip.is_in(recipe) {
                return;
            }
            let x = row.load(matrix).map(T::word);
            let carry = if Step::Sum.is_in(recipe) {
                row.sum(x)
            } else {
                recipe
            };
            sums[0].add(x.map(move |x| term(x, carry)));
            row.store_one(&results, carry);
            if Step::Leave.is_in(recipe) {
                return;
            }
            if Step::Update.is_in(recipe) {
                let new = row.update(&mut state, |old| {
                    old.map(move |old| S::of(mix(old.word(), carry)))
                });
                sums[SUMS / 2].add(new.map(|new| term(new.word(), 0)));
            }
            sums[SUMS - 1].add(x.indexed().map(|(x, column)| term(x, column)));
        },
    );
}
