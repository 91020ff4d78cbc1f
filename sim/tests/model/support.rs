//! Kernel building blocks and assertions on reports.

use std::cell::Cell;
use std::panic::Location;

use cuda_reduce_sim::{Error, ErrorKind, Launch, thread};

pub const FULL: u32 = u32::MAX;
pub const SEEDS: std::ops::Range<u64> = 0..16;

/// Remembers the source line that a kernel last passed it on.
#[derive(Default)]
pub struct Line(Cell<u32>);

impl Line {
    /// Passes `value` through, so that it can wrap an argument of the call that is to fail.
    #[track_caller]
    pub fn mark<T>(&self, value: T) -> T {
        self.0.set(Location::caller().line());
        value
    }

    pub fn get(&self) -> Option<u32> {
        Some(self.0.get())
    }
}

pub fn rank() -> u32 {
    thread::thread_idx()[0]
}

fn word(index: u32) -> *mut u8 {
    thread::shared("words", 4096).wrapping_add(4 * index as usize)
}

#[track_caller]
pub fn store(index: u32, value: u32) {
    // SAFETY: the simulator checks addresses in and near a shared array.
    unsafe { thread::write(word(index), &value.to_ne_bytes()) }
}

#[track_caller]
pub fn store_to(block: u32, index: u32, value: u32) {
    // SAFETY: the simulator checks addresses in and near a shared array.
    unsafe { thread::write_to_block(block, word(index), &value.to_ne_bytes()) }
}

#[track_caller]
pub fn load(index: u32) -> u32 {
    let mut bytes = [0; 4];
    // SAFETY: the simulator checks addresses in and near a shared array.
    unsafe { thread::read(word(index), &mut bytes) };
    u32::from_ne_bytes(bytes)
}

#[track_caller]
pub fn load_uninit(index: u32) -> u32 {
    let mut bytes = [0; 4];
    // SAFETY: the simulator checks addresses in and near a shared array.
    unsafe { thread::read_uninit(word(index), &mut bytes) };
    u32::from_ne_bytes(bytes)
}

#[track_caller]
pub fn merge(index: u32, term: u32) {
    // SAFETY: the simulator checks addresses in and near a shared array.
    unsafe { thread::merge(word(index).cast(), term, thread::Redux::Add) }
}

/// Asserts that one block fails as `kind` under every seed, naming just these threads and lines.
#[track_caller]
pub fn assert_reports(
    kind: ErrorKind,
    threads: u32,
    expected: &[(u32, Option<&Line>)],
    kernel: impl Fn(u32),
) -> Error {
    let mut last = None;
    for seed in SEEDS {
        let error = Launch::new(1, threads)
            .seed(seed)
            .run(|| kernel(rank()))
            .unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        let mut found = Vec::from_iter(error.sites().iter().map(|site| (site.thread, site.line)));
        let mut wanted = Vec::from_iter(expected.iter().map(|(t, l)| (*t, l.and_then(Line::get))));
        found.sort();
        wanted.sort();
        assert_eq!(found, wanted, "{error}");
        let text = error.to_string();
        assert!(text.contains(&format!("(seed {seed})")), "{text}");
        for (thread, line) in wanted {
            assert!(
                text.contains(&format!("block 0, thread {thread} ")),
                "{text}"
            );
            assert!(
                line.is_none_or(|line| text.contains(&format!(".rs:{line}"))),
                "{text}"
            );
        }
        last = Some(error);
    }
    last.unwrap()
}

/// Asserts that one block passes under every seed.
#[track_caller]
pub fn assert_passes(threads: u32, kernel: impl Fn(u32)) {
    for seed in SEEDS {
        Launch::new(1, threads)
            .seed(seed)
            .run(|| kernel(rank()))
            .unwrap();
    }
}
