//! Tests of the harness itself, on both devices.

use cuda_reduce_kernels::harness as k;
use cuda_reduce_suite::Outcome;

use crate::buffer::poison;
use crate::case::Table;
use crate::device::Shape;
use crate::expect::{expect_all, expect_close, expect_eq};
use crate::run::Run;

pub fn add(table: &mut Table) {
    table.add(k::echo_parameters, |run, kernel| {
        let output = run.poisoned(4);
        run.launch(kernel, 1, (200, &output, 0.5, 1 << 40, -3));
        expect_eq(&output.download(), &[200.0, 0.5, 2f64.powi(40), -3.0]);
    });
    table.add(k::write_ranks, |run, kernel| {
        let shape = Shape {
            dynamic_shared: 1000,
            ..Shape::new((2, 3, 2), (5, 4, 3))
        };
        let output = run.poisoned(shape.threads() + 1);
        run.launch(kernel, shape, (&output,));
        expect_eq(
            &output.download(),
            &Vec::from_iter((0..720).chain([poison()])),
        );
    });
    table.add_named("offset_buffers", k::copy_u8, |run, kernel| {
        let values = run.random(33, |rng| rng.u8(..));
        let (input, output) = (run.upload_at(3, &values), run.poisoned_at(5, 33));
        run.launch(kernel, 33, (&input, &output));
        expect_eq(&output.download(), &values);
        expect_eq(&[input.address().addr() % 256], &[3]);
    });
    table.add_named("filled_buffers", k::copy_u64, |run, kernel| {
        let output = run.zeroed(9);
        run.launch(kernel, 8, (&run.repeated(&[1, 2, 3], 8), &output));
        expect_eq(&output.download(), &[1, 2, 3, 1, 2, 3, 1, 2, 0]);
        expect_eq(&run.upload::<u8>(&[]).download(), &[]);
    });
    table
        .add_named("buffer_past_4_gib", k::copy_u8, |run, kernel| {
            let (input, output) = (run.repeated(&[1, 2, 3], (1 << 32) + 3), run.poisoned(3));
            let tail = input.address().wrapping_add(1 << 32).cast_const();
            run.launch(kernel, 3, (tail, &output));
            expect_eq(&output.download(), &[2, 3, 1]);
        })
        .huge();
    table.add_named("a_panic_traps", k::panic_if, |run, kernel| {
        run.expect_trap(kernel, 33, (1,))
    });
    table.add_named("missing_trap_fails", k::panic_if, |run, kernel| {
        run.launch(kernel, 33, (0,));
        assert_ne!(
            run.attempt(|| run.expect_trap(kernel, 33, (0,))),
            Outcome::Passed
        );
    });
    table.add_named("wrong_values_fail", k::copy_u64, |run, kernel| {
        let got = run.map(kernel, 3, &[7, 8, 7]);
        expect_failure(run, "at index 1", || expect_all(&got, 7));
        expect_failure(run, "got 0", || expect_all(&got[..0], 7));
        expect_failure(run, "the poison", || {
            expect_all(&run.poisoned(1).download(), 7)
        });
        expect_failure(run, "-0.0", || expect_all(&[-0.0], 0.0));
        expect_failure(run, "NaN", || expect_close(f32::NAN, 1.0, 0.5));
        expect_failure(run, "1.75", || expect_close(1.75, 1.0, 0.5));
    });
}

fn expect_failure(run: &Run, text: &str, check: impl FnOnce()) {
    let outcome = run.attempt(check);
    let has_text = matches!(&outcome, Outcome::Failed(message) if message.contains(text));
    assert!(
        has_text,
        "expected a failure that says {text:?}, got {outcome:?}"
    );
}
