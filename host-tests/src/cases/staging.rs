//! Launches the kernels of `arrays`, which copy each array to where it is to be reduced.

use std::fmt::Debug;

use bytemuck::Pod;
use cuda_reduce_kernels::Kernel;
use cuda_reduce_kernels::arrays::{ROUNDS, STATIC_LENGTH};
use fastrand::Rng;

use crate::device::Shape;
use crate::expect::{about, expect_eq};
use crate::run::Run;
use crate::sweep::{Sample, Scope, agreed};

/// Past this, the whole block reads an array.
const SHORT_BYTES: usize = 32 << 10;
const SHARED_BYTES: usize = STATIC_LENGTH * size_of::<f32>();

type ArrayKernel<T, R> = Kernel<(*const T, *mut T, usize, usize, *mut T, *mut R)>;

/// Where the arrays go, and how many values past an aligned address they start.
#[derive(Clone, Copy, Debug)]
enum Place {
    Shared(usize),
    Global(usize),
}

pub struct Staging<'a, T, R> {
    pub run: &'a Run<'a>,
    pub kernel: ArrayKernel<T, R>,
    pub scope: Scope,
}

impl<'a, T: Pod + Debug, R: Pod + Debug> Staging<'a, T, R> {
    pub fn by_block(run: &'a Run, kernel: ArrayKernel<T, R>) -> Self {
        Self {
            run,
            kernel,
            scope: Scope::Block,
        }
    }

    /// What one group makes of one array, which is in shared memory if it fits.
    pub fn reduce(&self, threads: u32, array: &[T]) -> R {
        let place = if size_of_val(array) <= SHARED_BYTES {
            Place::Shared(0)
        } else {
            Place::Global(0)
        };
        agreed(&self.launch(threads.into(), place, &array.repeat(ROUNDS)))
    }

    /// Tries each length at an aligned and at a random place, which must give the same bits.
    pub fn sweep(&self, sample: Sample<T>, check: fn(&[T], R)) {
        let mut rng = self.run.rng();
        for &block in self.blocks() {
            let groups = self.scope.groups(block.into()).len();
            for len in lengths(size_of::<T>(), &mut rng) {
                let input =
                    Vec::from_iter((0..groups * ROUNDS).flat_map(|_| sample(&mut rng, len)));
                let offset = rng.usize(1..16);
                let fits = (offset + groups * len) * size_of::<T>() <= SHARED_BYTES;
                let places = match (fits, rng.bool()) {
                    (true, true) => [Place::Shared(0), Place::Global(offset)],
                    (true, false) => [Place::Global(0), Place::Shared(offset)],
                    (false, _) => [Place::Global(0), Place::Global(offset)],
                };
                about(format_args!("length {len} at {places:?}"), || {
                    let [aligned, shifted] =
                        places.map(|place| self.launch(block.into(), place, &input));
                    for (index, &result) in aligned.iter().enumerate() {
                        check(&input[index * len..][..len], result);
                    }
                    about("the place changed the bits", || {
                        expect_eq(&shifted, &aligned)
                    });
                });
            }
        }
    }

    fn blocks(&self) -> &'static [(u32, u32)] {
        match (self.scope, self.run.options.light) {
            (Scope::Lanes(_), true) => &[(45, 1)],
            (Scope::Lanes(_), false) => &[(1, 1), (7, 1), (32, 1), (15, 5)],
            (_, true) => &[(7, 1), (20, 5), (1000, 1)],
            (_, false) => &[
                (1, 1),
                (7, 1),
                (32, 1),
                (33, 1),
                (64, 1),
                (20, 5),
                (16, 16),
                (1000, 1),
            ],
        }
    }

    /// Returns a result for each array of `input`, having checked that the arrays were unchanged.
    fn launch(&self, mut shape: Shape, place: Place, input: &[T]) -> Vec<R> {
        let (run, groups) = (self.run, self.scope.groups(shape));
        let len = input.len() / (groups.len() * ROUNDS);
        let (Place::Shared(offset) | Place::Global(offset)) = place;
        // The spare value gives even an empty array an address.
        let room = offset + groups.len() * len + 1;
        let (buffer, kept) = (run.poisoned::<T>(room), run.poisoned(input.len()));
        let mut global = buffer.address();
        if let Place::Shared(_) = place {
            global = std::ptr::null_mut();
            let has_static_array = self.kernel.name.contains("_tile_");
            if !has_static_array {
                shape.dynamic_shared = (room * size_of::<T>()) as u32;
            }
        }
        let results = run.poisoned(shape.threads() * ROUNDS);
        run.launch(
            self.kernel,
            shape,
            (&run.upload(input), global, offset, len, &kept, &results),
        );
        about("the array changed", || expect_eq(&kept.download(), input));
        let results = results.download();
        let by_thread = results.as_chunks::<ROUNDS>().0;
        groups
            .into_iter()
            .flat_map(|ranks| agreed(&by_thread[ranks]))
            .collect()
    }
}

/// Around a 16-byte chunk, for each number of reading warps, and on both sides of the short limit.
fn lengths(value_bytes: usize, rng: &mut Rng) -> Vec<usize> {
    let chunk = (16 / value_bytes).max(1);
    let (warp_tile, short) = (32 * 4 * chunk, SHORT_BYTES / value_bytes);
    let mut lengths = vec![0, 1, chunk + 1, rng.usize(2..100), warp_tile, warp_tile + 1];
    lengths.extend([2, 3].map(|warps| warps * warp_tile + rng.usize(1..warp_tile)));
    lengths.extend([short, short + rng.usize(1..short / 16)]);
    lengths
}
