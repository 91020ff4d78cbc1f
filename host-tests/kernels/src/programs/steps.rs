//! The programs that follow a recipe.

use core::slice::from_raw_parts;

use cuda_reduce::{ColumnSums, VectorMut, for_each_row, sum_columns};

use super::job::Order;
use super::{Element, HASH, Job, Step, link, mix, term};

/// The types of a kernel's operands, and the steps that it is compiled with.
#[allow(missing_docs)]
pub trait Program {
    type Order: Order;
    type Plan: Element;
    type X: Element;
    type Weight: Element;
    type State: Element;
    type Out: Element;
    /// A recipe. With every step in every kernel, the module would take minutes to compile.
    const STEPS: u32;
}

/// Takes those of the program's steps that each row's recipe has.
///
/// # Safety
/// The job's pointers are valid for the program's types.
#[inline(always)]
pub unsafe fn follow<P: Program>(job: Job<P::Plan>) {
    /// The steps that the program lacks never reach the optimiser.
    macro_rules! takes {
        ($step:ident, $recipe:ident) => {
            const { Step::$step.is_in(P::STEPS) }
            &&Step::$step.is_in($recipe)
        };
    }
    // SAFETY: passed on to the caller.
    let (plan, matrix, (recipes, results)) = unsafe {
        (
            job.plan::<P::Order>(),
            job.x::<P::Order, P::X>(),
            job.by_row(),
        )
    };
    // SAFETY: as above.
    let (mut state, out) = unsafe {
        (
            job.output::<P::Order, P::State>(job.state),
            job.output::<P::Order, P::Out>(job.out),
        )
    };
    for_each_row(
        plan,
        #[cfg_attr(target_arch = "nvptx64", inline(always))]
        |row| {
            let recipe = row.load_one(recipes) & P::STEPS;
            if Step::Skip.is_in(recipe) {
                return;
            }
            let (x, mut carry) = (row.load(matrix).map(P::X::word), row.index() as u32);
            if takes!(Sum, recipe) {
                // SAFETY: there are weights for the longest row.
                let weights = row.load(unsafe {
                    from_raw_parts(job.weights.cast::<P::Weight>(), row.len() as usize)
                });
                carry = mix(
                    carry,
                    row.sum(x.zip(weights).map(|(x, weight)| mix(x ^ weight.word(), 0))),
                );
            }
            if Step::Pick.is_in(recipe) && !row.is_empty() {
                carry = mix(carry, row.load_at(matrix, carry % row.len() as u32).word());
            }
            if takes!(Hash, recipe) {
                let link = link(recipe, carry);
                carry = mix(carry, row.reduce(x.map(move |x| x ^ link), HASH));
            }
            if Step::Leave.is_in(recipe) {
                return row.store_one(&results, carry);
            }
            if takes!(Update, recipe) {
                let change =
                    move |(old, x): (P::State, u32)| P::State::of(mix(old.word(), x ^ carry));
                let new = row.update(&mut state, |old| old.zip(x).map(change));
                if takes!(HashUpdated, recipe) {
                    carry = mix(carry, row.reduce(new.map(P::State::word), HASH));
                }
            }
            if takes!(UpdateAgain, recipe) {
                let new = row.update(
                    &mut state,
                    #[cfg_attr(target_arch = "nvptx64", inline(always))]
                    |old| {
                        let old = old.map(P::State::word);
                        let hash = if takes!(HashOld, recipe) {
                            row.reduce(old, HASH)
                        } else {
                            1
                        };
                        old.map(move |old| P::State::of(mix(old, hash)))
                    },
                );
                if takes!(MaxUpdated, recipe) {
                    let link = link(recipe, carry);
                    carry = mix(carry, row.max(new.map(move |new| new.word() ^ link)));
                }
            }
            if takes!(Store, recipe) {
                row.store(
                    &out,
                    x.indexed()
                        .map(move |(x, column)| P::Out::of(mix(x ^ carry, column))),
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
