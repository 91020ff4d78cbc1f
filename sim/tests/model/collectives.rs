use cuda_reduce_sim::ErrorKind::{MismatchedCollectives, NestedCollective, Panic, Trap};
use cuda_reduce_sim::thread::{ballot, barrier, enter, trap};

use crate::support::*;

#[track_caller]
fn collective(name: &'static str, body: impl FnOnce()) {
    let _guard = enter(name);
    body();
}

fn vote() {
    ballot(FULL, true);
}

fn stop() {
    trap("stop");
}

#[test]
fn one_name_may_meet_from_different_lines() {
    assert_passes(40, |rank| {
        if rank % 2 == 0 {
            collective("sum", barrier);
            collective("max", vote);
        } else {
            collective("sum", barrier);
            let _guard = enter("max");
            vote();
        }
    });
}

#[test]
fn different_names_may_not_meet() {
    let (sum, max) = (Line::default(), Line::default());
    for meet in [barrier, vote] {
        let sites = [(0, Some(&sum)), (1, Some(&max))];
        let error = assert_reports(MismatchedCollectives, 2, &sites, |rank| match rank {
            0 => collective(sum.mark("sum"), meet),
            _ => collective(max.mark("max"), meet),
        });
        assert!(error.to_string().contains("in `sum`") && error.to_string().contains("in `max`"));
    }
}

#[test]
fn a_collective_may_not_meet_a_bare_instruction() {
    let (sum, bare) = (Line::default(), Line::default());
    assert_reports(
        MismatchedCollectives,
        2,
        &[(0, Some(&sum)), (1, Some(&bare))],
        |rank| {
            if rank == 0 {
                collective(sum.mark("sum"), vote);
            } else {
                ballot(FULL, bare.mark(true));
            }
        },
    );
}

#[test]
fn collective_inside_an_operator() {
    let (outer, inner) = (Line::default(), Line::default());
    assert_reports(
        NestedCollective,
        8,
        &[(3, Some(&outer)), (3, Some(&inner))],
        |rank| {
            collective(outer.mark("reduce"), || {
                if rank == 3 {
                    collective(inner.mark("sum"), barrier);
                }
            });
        },
    );
}

#[test]
fn reports_give_the_callers_line() {
    let call = Line::default();
    let crash: fn() = || panic!("in an operator");
    for (kind, body) in [(Trap, stop as fn()), (Panic, crash)] {
        assert_reports(kind, 1, &[(0, Some(&call))], |_| {
            collective(call.mark("sum"), body);
        });
    }
}
