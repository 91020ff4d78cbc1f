//! Misuse that must not compile, with the words that a user sees.
//!
//! Snapshots of whole messages would not do: those of const assertions quote this crate's source,
//! and `core`'s too where rust-src is installed.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};
use std::sync::Mutex;

/// A wrong call, the nearest right one, and part of the error.
#[rustfmt::skip]
const MISUSES: &[[&str; 3]] = &[
    ["Lanes::<7>::new()", "Lanes::<8>::new()", "1, 2, 4, 8, 16 or 32"],
    ["Block::<0>::new()", "Block::<1>::new()", "from 1 to 1024 threads"],
    ["Block::<1025>::new()", "Block::<1024>::new()", "from 1 to 1024 threads"],
    ["block_reduce([0_u8; 257], |a, _| a)", "block_reduce([0_u8; 256], |a, _| a)", "limited to 256 bytes"],
    ["block_reduce((), |a, _| a)", "block_reduce(0_u8, |a, _| a)", "cannot be zero-sized"],
    ["block_reduce(Padded(1, 2), |a, _| a)", "block_reduce([1_u32, 2], |a, _| a)", "is not an operator on `Padded`"],
    ["block_reduce_items([1_u32; 0], Sum)", "block_reduce_items([1_u32; 1], Sum)", "from 1 to 64 items"],
    ["block_reduce(1.0_f32, Xor)", "block_reduce(1_u32, Xor)", "Xor"],
    ["block_reduce(1_i64, SumAs::<i32>::new())", "block_reduce(1_i32, SumAs::<i64>::new())", "SumAs<i32>"],
    ["block_reduce((1.0_f32, 5_f32), ArgMax)", "block_reduce((1.0_f32, 5_i32), ArgMax)", "ArgMax"],
    ["block_reduce(1.0_f32, ArgMax)", "block_reduce(1.0_f32, Max)", "is not an operator on `f32`"],
    ["[1_u32][..].zip([1_u32].iter())", "[1_u32][..].zip(&[1_u32][..])", "is not an input"],
    ["block_exclusive_scan(1, u32::max)", "block_exclusive_scan(1, OrNone(u32::max))", "needs an identity"],
    ["block_reduce_array(&1_u32, 1, Sum)", "unsafe { block_reduce_array(&1_u32, 1, Sum) }", "is unsafe"],
    ["Workspace::new(core::ptr::null_mut(), 0)", "grid_reduce(1_u32, Sum, Workspace::NONE)", "is unsafe"],
    ["Block::<96>::new().split::<48>()", "Block::<96>::new().split::<32>()", "whole number of the block's warps"],
    ["Block::<96>::new().split::<64>()", "Block::<96>::new().part::<64>(0)", "must fill the block"],
    ["Block::<1024>::new().split::<64>()", "Block::<960>::new().split::<64>()", "barriers for 15 groups"],
    ["Cluster::new().reduce_slice(shared_array![u32; 4], Sum)", "Cluster::new().reduce_slice(&[1_u32][..], Sum)", "its own shared array"],
    ["{ fn f<const N: usize>() { shared_array![u32; N]; } }", "{ const N: usize = 3; shared_array![u32; N] }", "generic parameters"],
];

/// The same for the body of a function of `plan`, a slice `x`, and a `MatrixMut` called `m`.
#[rustfmt::skip]
const ROW_MISUSES: &[[&str; 3]] = &[
    // Values that a later update has overwritten.
    ["for_each_row(plan, |row| { let a = row.update(&mut m, |old| old); let b = row.update(&mut m, |old| old); row.sum(a); })",
     "for_each_row(plan, |row| { let a = row.update(&mut m, |old| old); let b = row.update(&mut m, |old| old); row.sum(b); })",
     "as mutable more than once"],
    ["for_each_row(plan, |row| { let a = row.update(&mut m, |old| old); row.store(&m, row.load(x)); row.sum(a); })",
     "for_each_row(plan, |row| { let a = row.update(&mut m, |old| old); row.sum(a); row.store(&m, row.load(x)); })",
     "also borrowed as mutable"],
    // The old values of an update, kept.
    ["for_each_row(plan, |row| { let mut kept = None; row.update(&mut m, |old| { kept = Some(old); old }); })",
     "for_each_row(plan, |row| { let mut kept = None; kept = Some(row.update(&mut m, |old| old)); })",
     "captured variable in a `Fn` closure"],
    // What belongs to one row, outside its closure.
    ["let mut kept = None; for_each_row(plan, |row| kept = Some(row.load(x)))",
     "let mut kept = None; for_each_row(plan, |row| kept = Some(row.sum(row.load(x))))",
     "escapes outside of closure"],
    ["let mut kept = None; for_each_row(plan, |row| kept = Some(row))",
     "let mut kept = None; for_each_row(plan, |row| kept = Some(row.index()))",
     "escapes outside of closure"],
    // The values of two programs.
    ["for_each_row(plan, |a| for_each_row(plan, |b| { b.sum(a.load(x)); }))",
     "for_each_row(plan, |a| for_each_row(plan, |b| { b.sum(b.load(x)); }))",
     "escapes outside of closure"],
    ["for_each_row(plan, |a| for_each_row(plan, |b| { b.sum(b.load(x) + a.load(x)); }))",
     "for_each_row(plan, |a| for_each_row(plan, |b| { b.sum(b.load(x) + a.load_one(x)); }))",
     "escapes outside of closure"],
    ["for_each_row(plan, |row| { row.load(&m); })",
     "for_each_row(plan, |row| { row.load(Matrix::new(x, plan.rows())); })",
     "is not an input"],
];

const MANIFEST: &str = concat!(
    "[workspace]\n[package]\nname = 'misuse'\nedition = '2024'\n",
    "[dependencies]\ncuda_reduce.path = '",
    env!("CARGO_MANIFEST_DIR"),
    "'\n"
);

/// A full build, as a check would not evaluate the const assertions.
fn build(call: &str, format: &str) -> Output {
    // The tests share one crate.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("misuse");
    let source = format!(
        "use cuda_reduce::*;\n\
         #[derive(Clone, Copy)] pub struct Padded(pub u8, pub u32);\n\
         pub fn kernel() {{ let _ = {call}; }}"
    );
    fs::create_dir_all(folder.join("src")).unwrap();
    fs::write(folder.join("Cargo.toml"), MANIFEST).unwrap();
    fs::write(folder.join("src/lib.rs"), source).unwrap();
    Command::new(env!("CARGO"))
        .args(["build", "--offline", "--target-dir=target"])
        .args(["--message-format", format])
        .current_dir(folder)
        .output()
        .unwrap()
}

fn assert_rejected(wrong: &str, right: &str, words: &str) {
    let accepted = build(right, "short");
    let errors = String::from_utf8_lossy(&accepted.stderr);
    assert!(accepted.status.success(), "{right} is rejected:\n{errors}");

    // The short format leaves out the source, so the call's own text cannot match.
    let rejected = build(wrong, "short");
    let errors = String::from_utf8_lossy(&rejected.stderr);
    assert!(!rejected.status.success(), "{wrong} compiles");
    assert!(
        errors.contains(words),
        "{wrong} does not say {words:?}:\n{errors}"
    );
}

#[test]
fn misused_row_programs_do_not_compile() {
    let in_function = |body| {
        format!("{{ fn f(plan: RowPlan<f32>, x: &[f32], mut m: MatrixMut<f32>) {{ {body} }} }}")
    };
    for [wrong, right, words] in ROW_MISUSES {
        assert_rejected(&in_function(wrong), &in_function(right), words);
    }
}

#[test]
fn misuse_does_not_compile() {
    for [wrong, right, words] in MISUSES {
        assert_rejected(wrong, right, words);
    }
    for call in [
        "block_inclusive_scan(WIDE, |a, _| a)",
        "warp_exclusive_scan(WIDE, OrNone(|a, _| a))",
        "Block::<64>::new().reduce_some(Some(WIDE), |a, _| a)",
        "block_reduce_slice(&[WIDE][..], OrNone(|a, _| a))",
        "grid_reduce(WIDE, |a, _| a, Workspace::NONE)",
        "reduce_rows(&[WIDE][..], RowMajor::new(1, 1), OrNone(|a, _| a), Workspace::NONE, |_, _| {})",
    ] {
        let of_words = |words| build(&call.replace("WIDE", &format!("[0_u32; {words}]")), "human");
        let accepted = of_words(64);
        assert!(
            accepted.status.success(),
            "{call} of 256 bytes:\n{}",
            String::from_utf8_lossy(&accepted.stderr)
        );
        let errors = String::from_utf8(of_words(65).stderr).unwrap();
        let is_clear = errors.matches("error[").count() == 1
            && errors.contains("--> src/lib.rs:3")
            && errors.lines().count() < 50;
        assert!(
            is_clear,
            "{call} should give one short error at its line:\n{errors}"
        );
    }
    // It also leaves out the notes, which name the cure.
    for [wrong, note] in [
        [
            "block_reduce(Padded(1, 2), |a, _| a)",
            "must be `bytemuck::Pod`",
        ],
        ["block_reduce(1.0_f32, ArgMax)", "`.indexed::<u32>()`"],
    ] {
        let errors = String::from_utf8(build(wrong, "human").stderr).unwrap();
        assert!(
            errors.contains(note),
            "{wrong} does not say {note:?}:\n{errors}"
        );
    }
}
