//! Misuse that must not compile, with the messages that a user sees.
//!
//! After a change to a message, `TRYBUILD=overwrite` renews the `.stderr` files.

#[test]
fn misuse_does_not_compile() {
    let cases = trybuild::TestCases::new();
    // With a passing case, trybuild builds and not only checks, so constants' assertions run too.
    cases.pass("tests/accepted/*.rs");
    cases.compile_fail("tests/rejected/*.rs");
}
