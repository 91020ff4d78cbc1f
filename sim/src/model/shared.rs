//! One block's shared arrays, and the checks on accesses to them.

use std::ops::Range;

use fastrand::Rng;

use super::caller::{Caller, same_name};
use super::cluster::Progress;
use super::fault::{Checked, Fault};
use super::remote::{Touch, Touches};
use super::shadow::{ByteHistory, Conflict, Direction, Shadow};
use crate::{ErrorKind, Launch};

/// What a block can have of static memory, and in all unless its kernel opts in to more.
pub const USUAL_LIMIT: usize = 48 << 10;
/// Unused space on each side of an array, so that a stray address is still known as its own.
const MARGIN: usize = 32 << 10;
const DYNAMIC: Key = ("<dynamic shared memory>", 0);
/// Narrower values match the poison by chance too often for that to prove them unwritten.
const CONCLUSIVE_POISON_BYTES: usize = 4;

#[repr(align(16))]
struct AlignedChunk {
    _bytes: [u8; 16],
}

/// An array's name, and a number that tells apart those of one name.
pub type Key = (&'static str, usize);

struct Array {
    name: &'static str,
    instance: usize,
    start: *mut u8,
    histories: Vec<ByteHistory>,
    touches: Touches,
    poison: [u8; 16],
    has_tracked_write: bool,
    /// Its spare capacity holds the array and the margins.
    _storage: Vec<AlignedChunk>,
}

impl Array {
    fn new((name, instance): Key, bytes: usize, rng: &mut Rng) -> Self {
        let chunks = bytes.div_ceil(size_of::<AlignedChunk>());
        let margin = MARGIN / size_of::<AlignedChunk>();
        // Either sign, but no byte near 0 or 0xff, which programs write most.
        let poison = std::array::from_fn(|_| rng.u8(0x11..0xf0));
        let mut storage = Vec::with_capacity(chunks + 2 * margin);
        for chunk in &mut storage.spare_capacity_mut()[margin..][..chunks] {
            chunk.write(AlignedChunk { _bytes: poison });
        }
        Self {
            name,
            instance,
            start: storage.as_mut_ptr().wrapping_add(margin).cast(),
            histories: vec![ByteHistory::default(); bytes],
            touches: Touches::default(),
            poison,
            has_tracked_write: false,
            _storage: storage,
        }
    }

    fn len(&self) -> usize {
        self.histories.len()
    }

    fn is_near(&self, address: usize) -> bool {
        address.wrapping_sub(self.start.addr() - MARGIN) < self.len() + 2 * MARGIN
    }

    fn locate(&self, address: usize, len: usize) -> Result<Range<usize>, String> {
        let (name, size) = (self.name, self.len());
        let offset = address.wrapping_sub(self.start.addr());
        if offset > size || len > size - offset {
            let offset = offset.cast_signed();
            Err(format!(
                "{len} bytes at offset {offset} are outside the {size} bytes of `{name}`"
            ))
        } else if matches!(len, 2 | 4 | 8 | 16) && offset & (len - 1) != 0 {
            Err(format!(
                "{len} bytes at offset {offset} of `{name}` are misaligned"
            ))
        } else {
            Ok(offset..offset + len)
        }
    }

    fn race(
        &self,
        earlier: Conflict,
        later: &Caller,
        direction: Direction,
        start: usize,
    ) -> Box<Fault> {
        let (name, byte) = (self.name, start + earlier.byte);
        let summary = format_args!("no barrier orders two accesses to byte {byte} of `{name}`");
        Fault::new(ErrorKind::SharedRace, summary)
            .by(&earlier.caller, earlier.direction.verb())
            .by(later, direction.verb())
    }

    /// The first of `bytes` that nothing has written, allowing for writes through plain pointers.
    fn first_unwritten(&self, bytes: Range<usize>) -> Option<usize> {
        let is_untracked = |byte: usize| !self.histories[byte].was_written();
        // SAFETY: every `byte` here indexes `histories`, so it is inside the initialised array.
        let is_poison =
            |byte: usize| unsafe { self.start.add(byte).read() } == self.poison[byte % 16];
        let is_suspect = |byte: usize| is_untracked(byte) && is_poison(byte);
        let first = bytes.clone().find(|&byte| is_suspect(byte))?;
        let has_plain_write = || (0..self.len()).any(|byte| is_untracked(byte) && !is_poison(byte));
        if self.has_tracked_write && !has_plain_write() {
            return Some(first);
        }
        (first..bytes.end.saturating_sub(CONCLUSIVE_POISON_BYTES - 1))
            .find(|&start| (start..start + CONCLUSIVE_POISON_BYTES).all(is_suspect))
    }
}

pub struct SharedMemory {
    arrays: Vec<Array>,
    pub static_bytes: usize,
    pub shadow: Shadow,
    has_peers: bool,
    rng: Rng,
}

impl SharedMemory {
    pub fn new(threads: usize, has_peers: bool, rng: Rng) -> Self {
        Self {
            arrays: Vec::new(),
            static_bytes: 0,
            shadow: Shadow::new(threads),
            has_peers,
            rng,
        }
    }

    pub fn static_array(
        &mut self,
        caller: &Caller,
        key @ (name, _): Key,
        bytes: usize,
        launch: &Launch,
    ) -> Checked<*mut u8> {
        let fail = |summary: String| {
            let action = format_args!("declares `{name}` with {bytes} bytes");
            Err(Fault::new(ErrorKind::InvalidLaunch, summary).by(caller, action))
        };
        match self.find(key) {
            Some(array) if array.len() == bytes => return Ok(array.start),
            Some(array) => return fail(format!("`{name}` already has {} bytes", array.len())),
            None => {}
        }
        let limit = USUAL_LIMIT.min(launch.shared_limit() - launch.dynamic_shared);
        let total = self.static_bytes.saturating_add(bytes);
        if total > limit {
            return fail(format!(
                "{total} bytes of static shared memory, with room for {limit}"
            ));
        }
        self.static_bytes = total;
        Ok(self.allocate(key, bytes))
    }

    pub fn dynamic_array(&mut self, bytes: usize) -> *mut u8 {
        match self.find(DYNAMIC) {
            Some(array) => array.start,
            None => self.allocate(DYNAMIC, bytes),
        }
    }

    pub fn is_near(&self, address: usize) -> bool {
        self.arrays.iter().any(|array| array.is_near(address))
    }

    /// Checks and records an access. Addresses that are not shared memory pass.
    pub fn access(
        &mut self,
        caller: &Caller,
        direction: Direction,
        needs_written: bool,
        address: usize,
        len: usize,
    ) -> Checked {
        let Some(array) = self.arrays.iter_mut().find(|array| array.is_near(address)) else {
            return Ok(());
        };
        let (name, verb) = (array.name, direction.verb());
        let bytes = array.locate(address, len).map_err(|problem| {
            Fault::new(ErrorKind::InvalidSharedAccess, problem).by(caller, verb)
        })?;
        let histories = &mut array.histories[bytes.clone()];
        if let Err(conflict) = self.shadow.access(caller, direction, histories) {
            return Err(array.race(conflict, caller, direction, bytes.start));
        }
        if self.has_peers {
            let touch = Touch {
                caller: *caller,
                direction,
                bytes: bytes.clone(),
                progress: self.shadow.progress(caller.thread),
            };
            if let Err(conflict) = array.touches.add_local(touch) {
                return Err(array.race(conflict, caller, direction, bytes.start));
            }
        }
        if direction == Direction::Write {
            array.has_tracked_write = true;
        } else if needs_written && let Some(byte) = array.first_unwritten(bytes) {
            let summary = format_args!("nothing has written byte {byte} of `{name}`");
            return Err(Fault::new(ErrorKind::UnwrittenRead, summary).by(caller, verb));
        }
        Ok(())
    }

    /// Checks and records a write by a thread of the `writer`'s block, to the place that `address` has
    /// there. Returns the same place here.
    pub fn write_from(
        &mut self,
        writer: &Self,
        caller: &Caller,
        address: usize,
        len: usize,
    ) -> Checked<*mut u8> {
        let fail =
            |problem| Fault::new(ErrorKind::InvalidSharedAccess, problem).by(caller, "writes");
        let Some(twin) = writer.arrays.iter().find(|array| array.is_near(address)) else {
            return Err(fail("the address is not in shared memory".into()));
        };
        let key = (twin.name, twin.instance);
        // This block may not have come to the declaration yet.
        let start = match self.find(key) {
            Some(array) => array.start,
            None => {
                self.static_bytes += if key == DYNAMIC { 0 } else { twin.len() };
                self.allocate(key, twin.len())
            }
        };
        let place = start.wrapping_add(address.wrapping_sub(twin.start.addr()));
        let array = self.arrays.iter_mut().find(|array| array.start == start);
        let array = array.expect("it was just found or made");
        let bytes = array.locate(place.addr(), len).map_err(fail)?;
        let touch = Touch {
            caller: *caller,
            direction: Direction::Write,
            bytes: bytes.clone(),
            progress: writer.shadow.progress(caller.thread),
        };
        if let Err(conflict) = array.touches.add_remote(touch) {
            return Err(array.race(conflict, caller, Direction::Write, bytes.start));
        }
        array.histories[bytes]
            .iter_mut()
            .for_each(ByteHistory::write_remotely);
        array.has_tracked_write = true;
        Ok(place)
    }

    /// See [`Touches::forget`].
    pub fn forget(&mut self, everyone: Progress) {
        for array in &mut self.arrays {
            array.touches.forget(everyone);
        }
    }

    /// See [`Touches::late_writer`].
    pub fn late_writer(&self, progress: Progress) -> Option<&Caller> {
        self.arrays
            .iter()
            .find_map(|array| array.touches.late_writer(progress))
    }

    fn find(&self, (name, instance): Key) -> Option<&Array> {
        self.arrays
            .iter()
            .find(|array| array.instance == instance && same_name(array.name, name))
    }

    fn allocate(&mut self, key: Key, bytes: usize) -> *mut u8 {
        self.arrays
            .push_mut(Array::new(key, bytes, &mut self.rng))
            .start
    }
}
