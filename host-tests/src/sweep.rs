//! Runs a kernel over many block shapes, and checks each group of threads on its own.

use std::fmt::Debug;
use std::ops::Range;

use bytemuck::Pod;
use cuda_reduce::sim::Dim3;
use fastrand::Rng;

use crate::case::Table;
use crate::device::Shape;
use crate::expect::{about, expect_all};
use crate::launch::MapKernel;
use crate::run::{AWKWARD_SIZES, Run};

/// With the awkward sizes, these give each size class both of its ends, a last warp of one lane,
/// and a size that is a multiple of 16 but not of 32.
const MORE_EDGES: [u32; 16] = [
    4, 16, 34, 63, 80, 97, 127, 129, 144, 225, 257, 272, 511, 512, 528, 993,
];
const SHAPES: [[u32; 3]; 4] = [[5, 3, 2], [1, 33, 1], [16, 16, 1], [7, 5, 9]];

/// The threads that reduce together, and the blocks to try them in.
#[derive(Clone, Copy)]
pub enum Scope {
    /// Whole blocks, of sizes at the edges of the size classes and of warps.
    Block,
    /// Whole blocks of every size.
    EveryBlock,
    /// Whole blocks of one size.
    Fixed(u32),
    /// Groups of so many threads, in blocks of one size.
    Warps { group: u32, block: u32 },
    /// Runs of this many lanes, in blocks whose last warp has every length.
    Lanes(u32),
}

impl Scope {
    fn blocks(self, run: &Run) -> Vec<Dim3> {
        let sizes = match self {
            Self::Fixed(size) | Self::Warps { block: size, .. } => return folded_shapes(size),
            Self::Lanes(_) if run.options.light => vec![1, 7, 32, 45, 64],
            Self::Lanes(_) => (1..=33).chain([45, 64, 1000]).collect(),
            Self::Block if !run.options.light => [&AWKWARD_SIZES[..], &MORE_EDGES].concat(),
            Self::Block | Self::EveryBlock => run.block_sizes(),
        };
        let others = SHAPES
            .map(Dim3::from)
            .into_iter()
            .chain([random_block(&mut run.rng(), 1024)]);
        sizes.into_iter().map(Dim3::from).chain(others).collect()
    }

    /// Small blocks are cheap, so they get more inputs.
    fn launch_shape(self, block: Dim3) -> Shape {
        let size = Shape::from(block).threads() as u32;
        let blocks = match self {
            Self::Fixed(_) => 4,
            Self::Warps { .. } => 2,
            _ => (512 / size).clamp(1, 8),
        };
        Shape::new(blocks, block)
    }

    /// The threads of each group in a launch, by their ranks in the grid.
    pub fn groups(self, shape: Shape) -> Vec<Range<usize>> {
        let size = Shape::from(shape.block).threads();
        let width = if let Self::Lanes(width) | Self::Warps { group: width, .. } = self {
            width as usize
        } else {
            size
        };
        let of_block = |start: usize| {
            (start..start + size)
                .step_by(width)
                .map(move |first| first..(first + width).min(start + size))
        };
        (0..shape.threads())
            .step_by(size)
            .flat_map(of_block)
            .collect()
    }
}

/// `size` threads in one, two and, if it divides, three dimensions.
fn folded_shapes(size: u32) -> Vec<Dim3> {
    let depth = (1..=5)
        .rfind(|&depth| size.is_multiple_of(depth))
        .unwrap_or(1);
    vec![
        size.into(),
        (1, size).into(),
        (size / depth, 1, depth).into(),
    ]
}

/// A block of at most `most` threads, in one, two or three dimensions.
pub fn random_block(rng: &mut Rng, most: u32) -> Dim3 {
    let z = if rng.bool() {
        1
    } else {
        rng.u32(1..=most.min(8))
    };
    let y = if rng.bool() {
        1
    } else {
        rng.u32(1..=(most / z).min(20))
    };
    (rng.u32(1..=most / (y * z)), y, z).into()
}

/// Makes the inputs of a group of this size.
pub type Sample<In> = fn(&mut Rng, usize) -> Vec<In>;
/// Checks what a group's threads wrote, given their inputs.
pub type Check<In, Out> = fn(&[In], &[Out]);

impl Run<'_> {
    /// Launches a kernel on inputs made for each of its groups, and checks every group.
    pub fn sweep<In: Pod, Out: Pod>(
        &self,
        kernel: MapKernel<In, Out>,
        scope: Scope,
        sample: Sample<In>,
        check: Check<In, Out>,
    ) {
        for block in scope.blocks(self) {
            let shape = scope.launch_shape(block);
            let (groups, mut rng) = (scope.groups(shape), self.rng());
            let input = Vec::from_iter(
                groups
                    .iter()
                    .flat_map(|group| sample(&mut rng, group.len())),
            );
            let output = self.map(kernel, shape, &input);
            for group in groups {
                about(format_args!("the grid's threads {group:?}"), || {
                    check(&input[group.clone()], &output[group.clone()])
                });
            }
        }
    }
}

impl Table {
    /// Adds a case that is one [`Run::sweep`].
    pub fn add_sweep<In: Pod, Out: Pod>(
        &mut self,
        kernel: MapKernel<In, Out>,
        scope: Scope,
        sample: Sample<In>,
        check: Check<In, Out>,
    ) {
        self.add(kernel, move |run, kernel| {
            run.sweep(kernel, scope, sample, check)
        });
    }
}

/// Adds sweeps of the `block_` and `warp_` kernels that `scoped_kernels!` declares. The scope is
/// the block's: `add_scoped!(table, k::sum<T in [u32]>, Block, sample, check)`.
macro_rules! add_scoped {
    ($table:expr, $module:ident::$name:ident, $scope:ident, $sample:expr, $check:expr) => {
        pastey::paste! {{
            use $crate::sweep::Scope;
            $table.add_sweep($module::[<block_ $name>], Scope::$scope, $sample, $check);
            $table.add_sweep($module::[<warp_ $name>], Scope::Lanes(32), $sample, $check);
        }}
    };
    ($table:expr, $module:ident::$name:ident<$alias:ident in [$($type:ident),+]>, $scope:ident, $sample:expr, $check:expr) => {
        pastey::paste! {$({
            #[allow(dead_code)]
            type $alias = $type;
            add_scoped!($table, $module::[<$name _ $type:snake>], $scope, $sample, $check);
        })+}
    };
}

/// The result that all threads got, bit for bit.
pub fn agreed<T: Pod + Debug>(got: &[T]) -> T {
    about("the threads disagree", || expect_all(got, got[0]));
    got[0]
}

/// One part of each thread's input or output.
pub fn column<T: Copy, U>(rows: &[T], part: impl Fn(T) -> U) -> Vec<U> {
    rows.iter().copied().map(part).collect()
}
