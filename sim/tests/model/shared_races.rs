use cuda_reduce_sim::ErrorKind::SharedRace;
use cuda_reduce_sim::thread::{self, Redux, ballot, barrier, redux, shuffle, sync_warp};

use crate::support::*;

#[test]
fn barriers_order_reuse() {
    assert_passes(70, |rank| {
        for round in 0..3 {
            store(rank, rank + round);
            barrier();
            assert_eq!(load(69 - rank), 69 - rank + round);
            assert_eq!(load(0), round);
            barrier();
        }
    });
}

#[test]
fn neighbouring_bytes_do_not_race() {
    assert_passes(64, |rank| {
        let byte = thread::shared("words", 4096).wrapping_add(rank as usize);
        // SAFETY: the simulator checks addresses in a shared array.
        unsafe { thread::write(byte, &[rank as u8]) };
        barrier();
        assert_eq!(load(1).to_ne_bytes(), [4, 5, 6, 7]);
    });
}

#[test]
fn writes_that_overlap_in_one_byte() {
    let (wide, narrow) = (Line::default(), Line::default());
    let error = assert_reports(
        SharedRace,
        2,
        &[(0, Some(&wide)), (1, Some(&narrow))],
        |rank| {
            let byte = thread::shared("words", 4096).wrapping_add(7);
            match rank {
                0 => store(1, wide.mark(0)),
                // SAFETY: the simulator checks addresses in a shared array.
                _ => unsafe { thread::write(narrow.mark(byte), &[0]) },
            }
        },
    );
    assert!(error.to_string().contains("byte 7 of `words`"));
}

#[test]
fn first_write_and_read_race_in_either_order() {
    let (write, read) = (Line::default(), Line::default());
    assert_reports(
        SharedRace,
        64,
        &[(3, Some(&write)), (35, Some(&read))],
        |rank| {
            if rank == 3 {
                store(0, write.mark(1));
            } else if rank == 35 {
                load(read.mark(0));
            }
        },
    );
}

#[test]
fn a_later_ordered_read_does_not_hide_an_earlier_one() {
    let (write, read) = (Line::default(), Line::default());
    assert_reports(
        SharedRace,
        3,
        &[(0, Some(&write)), (2, Some(&read))],
        |lane| {
            store(lane, 0);
            barrier();
            load(read.mark(0));
            if lane < 2 {
                sync_warp(0b11);
            }
            if lane == 0 {
                store(0, write.mark(1));
            }
        },
    );
}

#[test]
fn only_sync_warp_orders_lanes() {
    let (write, read) = (Line::default(), Line::default());
    let hand_over = |rank, reader, meet: fn()| {
        if rank == 0 {
            store(0, write.mark(1));
        }
        meet();
        if rank == reader {
            load(read.mark(0));
        }
    };
    let sync = || sync_warp(FULL);
    assert_passes(33, |rank| hand_over(rank, 1, sync));
    let unordered: [(u32, fn()); 4] = [
        (32, sync),
        (1, || _ = shuffle(FULL, 0, 0)),
        (1, || _ = ballot(FULL, true)),
        (1, || _ = redux(FULL, 0, Redux::Or)),
    ];
    for (reader, meet) in unordered {
        let sites = [(0, Some(&write)), (reader, Some(&read))];
        assert_reports(SharedRace, 33, &sites, |rank| hand_over(rank, reader, meet));
    }
}

#[test]
fn sync_warp_is_transitive() {
    assert_passes(3, |lane| {
        if lane == 0 {
            store(0, 9);
        }
        for mask in [0b011, 0b110] {
            if mask >> lane & 1 == 1 {
                sync_warp(mask);
            }
        }
        if lane == 2 {
            assert_eq!(load(0), 9);
        }
    });
}

#[test]
fn sync_warp_does_not_order_what_follows_it() {
    let line = Line::default();
    assert_reports(
        SharedRace,
        2,
        &[(0, Some(&line)), (1, Some(&line))],
        |lane| {
            sync_warp(FULL);
            store(0, line.mark(lane));
        },
    );
}

#[test]
fn spinning_on_a_flag_is_a_race_and_not_a_hang() {
    let (write, read) = (Line::default(), Line::default());
    assert_reports(
        SharedRace,
        2,
        &[(0, Some(&write)), (1, Some(&read))],
        |rank| {
            store(rank, 0);
            barrier();
            match rank {
                0 => store(0, write.mark(1)),
                _ => while load(read.mark(0)) == 0 {},
            }
        },
    );
}

#[test]
fn merges_meet_without_racing() {
    assert_passes(70, |rank| {
        if rank == 0 {
            store(0, 1000);
        }
        barrier();
        merge(0, rank);
        barrier();
        assert_eq!(load(0), 1000 + 69 * 70 / 2);
    });
}

#[test]
fn a_merge_races_with_a_read_or_a_write() {
    let (merged, other) = (Line::default(), Line::default());
    let sites = [(3, Some(&merged)), (35, Some(&other))];
    for writes in [false, true] {
        assert_reports(SharedRace, 64, &sites, |rank| match rank {
            3 => merge(0, merged.mark(1)),
            35 if writes => store(0, other.mark(1)),
            35 => _ = load_uninit(other.mark(0)),
            _ => {}
        });
    }
}
