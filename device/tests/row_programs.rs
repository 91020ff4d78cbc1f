//! The misuse of row programs that the simulator reports, and names.

use std::cell::Cell;

use cuda_reduce::sim::{ErrorKind, Launch};
use cuda_reduce::*;

const SIZE: RowMajor = RowMajor::new(3, 40);
static VALUES: [f32; 200] = [1.0; 200];

/// Memory that outlives the launch, with room for any output or partial sums here.
struct Memory(Vec<Cell<u64>>);

impl Memory {
    const BYTES: usize = 1 << 14;

    fn zeroed() -> Self {
        Self(vec![Cell::new(0); Self::BYTES / 8])
    }

    fn first<T>(&self) -> *mut T {
        self.0.as_ptr().cast_mut().cast()
    }

    fn matrix<L: Rows>(&self, rows: L) -> MatrixMut<f32, L> {
        // SAFETY: the cells have room for the rows, and each test gives them to one view.
        unsafe { MatrixMut::new(self.first(), rows) }
    }

    fn vector(&self, length: u64) -> VectorMut<f32> {
        // SAFETY: as above.
        unsafe { VectorMut::new(self.first(), length) }
    }
}

/// The kernel must fail in this way, and the report have these words.
#[track_caller]
fn assert_reported(kinds: &[ErrorKind], words: &str, threads: u32, kernel: impl Fn()) {
    let error = Launch::new(2, threads).run(kernel).expect_err(words);
    assert!(kinds.contains(&error.kind()), "{error}");
    assert!(
        error.to_string().contains(words),
        "{words:?} is not in: {error}"
    );
}

/// The kernel must run when it is given `right`, and trap with `cause` for each of the `wrong`.
#[track_caller]
fn assert_traps<A: Copy>(cause: &str, right: A, wrong: &[A], kernel: impl Fn(A)) {
    Launch::new(2, 64).run(|| kernel(right)).unwrap();
    for &argument in wrong {
        assert_reported(&[ErrorKind::Trap], cause, 64, || kernel(argument));
    }
}

/// The same of a program on rows of [`SIZE`].
#[track_caller]
fn assert_program_traps<A: Copy>(
    cause: &str,
    right: A,
    wrong: &[A],
    program: impl Fn(Row<f32>, A),
) {
    assert_traps(cause, right, wrong, |argument| {
        for_each_row(SIZE.plan(), |row| program(row, argument))
    });
}

#[test]
fn a_matrix_of_another_shape_traps() {
    let memory = Memory::zeroed();
    type Use<'a> = &'a dyn Fn(Row<f32>, RowMajor);
    let uses: [Use; 4] = [
        &|row, rows| _ = row.load(Matrix::new(&VALUES[..], rows)),
        &|row, rows| _ = row.load_at(Matrix::new(&VALUES[..], rows), 0_u32),
        &|row, rows| row.store(&memory.matrix(rows), row.load(&VALUES[..40])),
        &|row, rows| _ = row.update(&mut memory.matrix(rows), |old| old),
    ];
    for program in uses {
        let wrong = [0, 2, 4].map(|rows| RowMajor::new(rows, 40));
        assert_program_traps("differ in their number of rows", SIZE, &wrong, program);
        let wrong = [0, 39, 41].map(|columns| RowMajor::new(3, columns));
        assert_program_traps("differ in the length of a row", SIZE, &wrong, program);
    }
}

#[test]
fn ragged_rows_of_other_lengths_trap() {
    let (right, wrong) = ([5_u32, 45, 85, 125], [0, 40, 79, 120]);
    assert_program_traps(
        "differ in the length of a row",
        right,
        &[wrong],
        |row, offsets| _ = row.load(Matrix::new(&VALUES[..], Ragged::new(&offsets))),
    );
}

#[test]
fn vectors_of_another_length_trap() {
    let memory = Memory::zeroed();
    assert_program_traps(
        "an operand by column is not as long",
        40,
        &[0, 39, 41],
        |row, length| _ = row.load(&VALUES[..length]),
    );
    assert_program_traps(
        "an operand by row does not have",
        3,
        &[0, 2, 4],
        |row, length| _ = row.load_one(&VALUES[..length]),
    );
    assert_program_traps(
        "an output by row does not have",
        3,
        &[0, 2, 4],
        |row, length| row.store_one(&memory.vector(length), 1.0),
    );
}

#[test]
fn a_column_outside_the_row_traps() {
    let load_at = |row: Row<f32>, column: i32| _ = row.load_at(&VALUES[..40], column);
    assert_program_traps("no such column", 39, &[40, i32::MAX], load_at);
    assert_program_traps("negative", 0, &[-1, i32::MIN], load_at);
}

#[test]
fn output_rows_that_overlap_trap() {
    let (memory, cause) = (Memory::zeroed(), "the rows of the output overlap");
    assert_traps(cause, 40, &[0, 39], |stride| {
        _ = memory.matrix(SIZE.with_stride(stride))
    });
    assert_traps(cause, 3, &[0, 2], |stride| {
        _ = memory.matrix(ColumnMajor::new(3, 40).with_stride(stride))
    });
}

/// Adds nothing to one sum of so many `columns`, in so many `bytes` of `partials`.
fn sum_nothing(
    plan: RowPlan<f32, impl Rows>,
    (output, columns): (&Memory, u64),
    (partials, bytes): (&Memory, usize),
) {
    assert!(bytes <= Memory::BYTES);
    // SAFETY: the memory is long enough and nothing else uses it. If it is not zeroed, the launch traps.
    let sums = unsafe { ColumnSums::new([output.vector(columns)], partials.first(), bytes) };
    sum_columns(plan, sums, |_, _| {});
}

#[test]
fn column_sums_that_do_not_suit_the_plan_trap() {
    let (output, partials, plan) = (
        Memory::zeroed(),
        Memory::zeroed(),
        SIZE.plan().summing_columns(),
    );
    let (whole_output, enough) = ((&output, 40), (&partials, plan.workspace_bytes(1)));
    assert_traps(
        "too small for the plan",
        enough.1,
        &[0, enough.1 - 1],
        |bytes| sum_nothing(plan, whole_output, (&partials, bytes)),
    );
    assert_traps(
        "an output by column is not as long",
        40,
        &[39, 41],
        |columns| sum_nothing(plan, (&output, columns), enough),
    );
    assert_traps("not `summing_columns()`", plan, &[SIZE.plan()], |plan| {
        sum_nothing(plan, whole_output, enough)
    });
    let ragged = plan.with_rows(Ragged::new(&[0_u32, 40, 80, 120]));
    assert_reported(&[ErrorKind::Trap], "ragged rows", 64, || {
        sum_nothing(ragged, whole_output, enough)
    });
}

#[test]
fn column_sums_in_memory_that_was_not_zeroed_trap() {
    for byte in [0x01, 0x7b, 0xff] {
        let (output, partials) = (Memory::zeroed(), Memory::zeroed());
        partials
            .0
            .iter()
            .for_each(|cell| cell.set(u64::from_ne_bytes([byte; 8])));
        assert_reported(&[ErrorKind::Trap], "was not zeroed", 64, || {
            sum_nothing(
                SIZE.plan().summing_columns(),
                (&output, 40),
                (&partials, Memory::BYTES),
            )
        });
    }
}

/// The program must be reported, with a line of this file, whether a few lanes, a warp, one of two groups
/// of warps or a block takes each row.
#[track_caller]
fn assert_reported_in_each_scope(kinds: &[ErrorKind], program: impl Fn(Row<f32>, &[f32])) {
    let card = Resources {
        multiprocessors: 1,
        ..Resources::default()
    };
    for columns in [64, 512, 1024, 4096] {
        let (values, plan) = (
            vec![1.0; columns],
            RowMajor::new(2, columns as u64).plan().tuned_for(card),
        );
        assert_reported(kinds, file!(), plan.threads, || {
            for_each_row(plan, |row| program(row, &values))
        });
    }
}

#[test]
fn a_thread_that_leaves_its_row_is_reported() {
    // In a split block it waits for the other group, and elsewhere it has returned.
    let kinds = [
        ErrorKind::ReturnedEarly,
        ErrorKind::Deadlock,
        ErrorKind::MismatchedCollectives,
    ];
    assert_reported_in_each_scope(&kinds, |row, values| {
        if thread::rank() != 1 {
            row.sum(row.load(values));
        }
    });
}

#[test]
fn threads_of_a_row_in_different_reductions_are_reported() {
    assert_reported_in_each_scope(&[ErrorKind::MismatchedCollectives], |row, values| {
        match thread::rank() {
            1 => row.max(row.load(values)),
            _ => row.sum(row.load(values)),
        };
    });
}

#[test]
fn a_closure_that_reduces_is_reported() {
    assert_reported_in_each_scope(&[ErrorKind::NestedCollective], |row, values| {
        let x = row.load(values);
        row.sum(x.map(|value| value / row.max(x)));
    });
}

/// Every thread holds as many values, so the calls pair up, and only the rule shows the misuse.
#[test]
fn a_closure_that_reduces_in_a_store_is_reported() {
    let (memory, size) = (Memory::zeroed(), RowMajor::new(1, 128));
    let plan = size.plan::<f32>();
    assert_reported(
        &[ErrorKind::NestedCollective],
        file!(),
        plan.threads,
        || {
            for_each_row(plan, |row| {
                let x = row.load(&VALUES[..128]);
                row.store(&memory.matrix(size), x.map(|value| value / row.max(x)));
            })
        },
    );
}

#[test]
fn old_values_that_are_smuggled_out_of_an_update_trap() {
    let (memory, output) = (Memory::zeroed(), Memory::zeroed());
    assert_program_traps(
        "an update has overwritten",
        "unused",
        &["sum", "store"],
        |row, purpose| {
            let (mut matrix, smuggled) = (memory.matrix(SIZE), Cell::new(None));
            _ = row.update(&mut matrix, |old| {
                smuggled.set(Some(old));
                old + 1.0
            });
            let old = smuggled.get().unwrap();
            match purpose {
                "sum" => _ = row.sum(old),
                "store" => row.store(&output.matrix(SIZE), old * 2.0),
                _ => {}
            }
        },
    );
}

/// Rows along an axis are not evenly spaced, so a batch's rows may start at any alignment.
#[test]
fn column_sums_of_unevenly_spaced_rows_are_right() {
    let rows = cuda_reduce::AlongAxis::new(400, 21, 3).with_strides([70, 1, 22]);
    let small = Resources {
        multiprocessors: 1,
        ..Resources::default()
    };
    let plan = rows.plan::<f32>().summing_columns().tuned_for(small);
    let values = Vec::from_iter((0..400 * 70).map(|index| (index % 70 % 22) as f32));
    let (mut totals, mut memory) = ([0.0; 21], vec![0_u64; plan.workspace_bytes(1) / 8]);
    let (first, memory) = (totals.as_mut_ptr(), memory.as_mut_ptr().cast());
    let kernel = || {
        // SAFETY: nothing else uses the totals or the memory, and both are long enough.
        let sums = unsafe {
            ColumnSums::new([VectorMut::new(first, 21)], memory, plan.workspace_bytes(1))
        };
        sum_columns(plan, sums, |row, [mut total]| {
            total.add(row.load(Matrix::new(&values[..], rows)))
        });
    };
    Launch::new(plan.blocks, plan.threads).run(kernel).unwrap();
    assert_eq!(totals, std::array::from_fn(|column| 1200.0 * column as f32));
}
