use cuda_reduce_sim::ErrorKind::*;
use cuda_reduce_sim::thread::{Redux, ballot, redux, shuffle, sync_warp};
use cuda_reduce_sim::{Isa, Launch};

use crate::support::*;

#[test]
fn full_masks_work_in_a_partial_warp() {
    assert_passes(39, |rank| {
        let (lane, first) = (rank % 32, rank / 32 * 32);
        let lanes = (39 - first).min(32);
        let next = (lane + 1) % lanes;
        assert_eq!(shuffle(FULL, rank, next), first + next);
        assert_eq!(
            ballot(FULL, lane % 2 == 0),
            0x5555_5555 & (FULL >> (32 - lanes))
        );
        assert_eq!(redux(FULL, 1, Redux::Add), lanes);
    });
}

#[test]
fn redux_operations() {
    let values = [0xffff_fff6, 7, 0x8000_0006];
    assert_passes(3, |rank| {
        for (op, expected) in [
            (Redux::Add, 0x8000_0003),
            (Redux::MinSigned, 0x8000_0006),
            (Redux::MaxSigned, 7),
            (Redux::MinUnsigned, 7),
            (Redux::MaxUnsigned, 0xffff_fff6),
            (Redux::And, 6),
            (Redux::Or, 0xffff_fff7),
            (Redux::Xor, 0x7fff_fff7),
        ] {
            assert_eq!(redux(FULL, values[rank as usize], op), expected, "{op:?}");
        }
    });
}

#[test]
fn disjoint_masks_proceed_independently() {
    assert_passes(32, |lane| {
        if lane < 8 {
            (0..3).for_each(|_| assert_eq!(ballot(0xff, true), 0xff));
        } else if lane < 16 {
            assert_eq!(shuffle(0xff00, lane, 9), 9);
        }
        sync_warp(FULL);
    });
}

#[test]
fn shuffle_from_an_absent_lane() {
    let line = Line::default();
    for source in [1, 32, u32::MAX] {
        assert_reports(AbsentLane, 33, &[(32, Some(&line))], |rank| {
            shuffle(FULL, 0, line.mark(if rank == 32 { source } else { 0 }));
        });
    }
    let error = assert_reports(AbsentLane, 2, &[(0, Some(&line))], |lane| {
        shuffle(1 << lane, 0, line.mark(1));
    });
    assert!(error.to_string().contains("lane 1 is outside the mask"));
}

#[test]
fn lane_outside_its_own_mask() {
    let line = Line::default();
    assert_reports(LaneNotInMask, 4, &[(3, Some(&line))], |_| {
        sync_warp(line.mark(0b0111));
    });
}

#[test]
fn named_lane_returns() {
    let line = Line::default();
    assert_reports(
        ReturnedEarly,
        34,
        &[(32, Some(&line)), (33, None)],
        |rank| {
            if rank != 33 {
                ballot(FULL, line.mark(true));
            }
        },
    );
}

#[test]
fn different_instructions_meet() {
    let line = Line::default();
    assert_reports(
        MismatchedCollectives,
        2,
        &[(0, Some(&line)), (1, Some(&line))],
        |lane| {
            redux(FULL, 0, line.mark([Redux::And, Redux::Or][lane as usize]));
        },
    );
}

#[test]
fn overlapping_masks_deadlock() {
    let line = Line::default();
    assert_reports(
        Deadlock,
        3,
        &[0, 1, 2].map(|lane| (lane, Some(&line))),
        |lane| {
            sync_warp(line.mark([0b011, 0b110, 0b101][lane as usize]));
        },
    );
}

#[test]
fn sm70_has_no_redux() {
    let line = Line::default();
    let kernel = || redux(line.mark(1), 0, Redux::Add);
    let error = Launch::new(1, 1).isa(Isa::Sm70).run(kernel).unwrap_err();
    assert_eq!(error.kind(), MissingInstruction);
    assert_eq!(
        (error.sites()[0].thread, error.sites()[0].line),
        (0, line.get())
    );
}
