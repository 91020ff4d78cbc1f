//! Describing, validating and starting a launch.

use std::cell::RefCell;
use std::panic::Location;

use crate::model::fault::Fault;
use crate::model::shared::USUAL_LIMIT;
use crate::runtime::{current, executor, stacks};
use crate::{Dim3, Error, ErrorKind, Isa};

const MAX_BLOCK_THREADS: u32 = 1024;
const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
const MAX_CLUSTER_BLOCKS: u32 = 16;
const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
/// Every thread's result is kept, so a larger launch would exhaust memory instead of failing.
const MAX_LAUNCH_THREADS: u32 = 1 << 28;

/// Runs `f(thread_rank)` as one block of `threads` threads, and returns the results by rank.
///
/// It uses the defaults of [`Launch::new`].
///
/// ```
/// use cuda_reduce_sim::{run_block, thread};
///
/// let odd = run_block(7, |rank| thread::ballot(u32::MAX, rank % 2 == 1))?;
/// assert_eq!(odd, [0b010_1010; 7]);
/// # Ok::<(), cuda_reduce_sim::Error>(())
/// ```
#[track_caller]
pub fn run_block<R>(threads: u32, f: impl Fn(u32) -> R) -> Result<Vec<R>, Error> {
    Launch::new(1, threads).run_ranked(f)
}

/// A grid of blocks, and the choices that the hardware would make in running it.
///
/// ```
/// use cuda_reduce_sim::{Launch, thread};
///
/// for seed in 0..4 {
///     let blocks = Launch::new(3, (8, 5)).seed(seed).run(|| thread::block_idx()[0])?;
///     assert_eq!(blocks, [[0; 40], [1; 40], [2; 40]].concat());
/// }
/// # Ok::<(), cuda_reduce_sim::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use = "a launch does nothing until `run` is called"]
pub struct Launch {
    pub(crate) grid: Dim3,
    pub(crate) block: Dim3,
    pub(crate) cluster: Dim3,
    pub(crate) seed: u64,
    pub(crate) isa: Isa,
    resident_blocks: u32,
    pub(crate) dynamic_shared: usize,
    has_large_shared: bool,
    pub(crate) patience: u64,
}

impl Launch {
    /// A launch with seed 0, [`Isa::Sm90`], two resident blocks, and no clusters or dynamic shared memory.
    ///
    /// ```
    /// use cuda_reduce_sim::{Launch, thread};
    ///
    /// assert_eq!(Launch::new((2, 3), 1).run(thread::grid_dim).unwrap()[0], [2, 3, 1]);
    /// ```
    pub fn new(grid: impl Into<Dim3>, block: impl Into<Dim3>) -> Self {
        Self {
            grid: grid.into(),
            block: block.into(),
            cluster: 1.into(),
            seed: 0,
            isa: Isa::default(),
            resident_blocks: 2,
            dynamic_shared: 0,
            has_large_shared: false,
            patience: 1 << 26,
        }
    }

    /// Groups the blocks into clusters of this shape, which must fill the grid. A cluster has up to 16
    /// blocks, and they are resident together.
    ///
    /// ```
    /// use cuda_reduce_sim::{Launch, thread};
    ///
    /// assert_eq!(Launch::new(4, 1).cluster(2).run(thread::cluster_rank), Ok(vec![0, 1, 0, 1]));
    /// ```
    pub fn cluster(self, blocks: impl Into<Dim3>) -> Self {
        Self {
            cluster: blocks.into(),
            ..self
        }
    }

    /// Picks the order of blocks and threads, and the contents of unwritten shared memory.
    ///
    /// ```
    /// use cuda_reduce_sim::{Launch, thread};
    ///
    /// let first_to_trap = || Launch::new(4, 64).seed(7).run(|| thread::trap("stop")).err();
    /// assert_eq!(first_to_trap(), first_to_trap());
    /// ```
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Picks the instruction set.
    ///
    /// ```
    /// use cuda_reduce_sim::{Isa, Launch, thread};
    ///
    /// assert_eq!(Launch::new(1, 1).isa(Isa::Sm70).run(thread::isa), Ok(vec![Isa::Sm70]));
    /// ```
    pub fn isa(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }

    /// Sets how many blocks run interleaved, which is rounded up to whole clusters. Together they may
    /// hold up to 16,384 threads.
    ///
    /// ```
    /// use cuda_reduce_sim::{Launch, thread};
    ///
    /// assert!(Launch::new(8, 32).resident_blocks(8).run(thread::barrier).is_ok());
    /// ```
    pub fn resident_blocks(self, resident_blocks: u32) -> Self {
        Self {
            resident_blocks,
            ..self
        }
    }

    /// Sets the size of each block's [dynamic shared memory](crate::thread::dynamic_shared).
    ///
    /// ```
    /// use cuda_reduce_sim::{Launch, thread};
    ///
    /// let launch = Launch::new(1, 1).dynamic_shared(100);
    /// assert_eq!(launch.run(|| thread::dynamic_shared().1), Ok(vec![100]));
    /// ```
    pub fn dynamic_shared(self, bytes: usize) -> Self {
        Self {
            dynamic_shared: bytes,
            ..self
        }
    }

    /// Lets a block have more than 48 KiB of shared memory, up to what its [`Isa`] has. On a GPU that
    /// takes the kernel's attribute `CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES`.
    ///
    /// ```
    /// use cuda_reduce_sim::Launch;
    ///
    /// let launch = Launch::new(1, 1).dynamic_shared(64 << 10);
    /// assert!(launch.run(|| ()).is_err() && launch.large_shared().run(|| ()).is_ok());
    /// ```
    pub fn large_shared(self) -> Self {
        Self {
            has_large_shared: true,
            ..self
        }
    }

    /// Sets how many steps may pass with no thread returning, before the launch ends with
    /// [`ErrorKind::NoProgress`]. The default is 2^26, which takes some seconds.
    ///
    /// A step is a thread's barrier, warp instruction, atomic or shared access. A block may make a
    /// sixteenth as many shared accesses between two of its barriers.
    ///
    /// ```
    /// use cuda_reduce_sim::{ErrorKind, Launch, thread};
    ///
    /// let endless = Launch::new(1, 2).patience(1000).run(|| loop { thread::barrier() });
    /// assert_eq!(endless.unwrap_err().kind(), ErrorKind::NoProgress);
    /// ```
    pub fn patience(self, steps: u64) -> Self {
        Self {
            patience: steps,
            ..self
        }
    }

    /// Runs `f` in every thread, and returns the results by block rank, then thread rank.
    ///
    /// The first broken rule ends the launch: the other threads are unwound and the results
    /// dropped. Launches on different OS threads share nothing but a pool of 16,384 stacks, and
    /// wait their turn when it runs out.
    ///
    /// ```
    /// use cuda_reduce_sim::{Launch, thread};
    ///
    /// let ids = Launch::new(2, 2).run(|| (thread::block_idx()[0], thread::thread_idx()[0]));
    /// assert_eq!(ids.unwrap(), [(0, 0), (0, 1), (1, 0), (1, 1)]);
    /// ```
    #[track_caller]
    pub fn run<R>(&self, f: impl Fn() -> R) -> Result<Vec<R>, Error> {
        self.run_ranked(|_| f())
    }

    /// The most shared memory that a block can have.
    pub(crate) fn shared_limit(&self) -> usize {
        if self.has_large_shared {
            self.isa.max_shared_bytes()
        } else {
            USUAL_LIMIT
        }
    }

    /// The number of blocks that run at once.
    pub(crate) fn slots(&self) -> usize {
        (self.resident_blocks.min(self.grid.volume()) as usize)
            .next_multiple_of(self.cluster_size().max(1))
    }

    pub(crate) fn cluster_size(&self) -> usize {
        self.cluster.volume() as usize
    }

    /// The shape of the grid, in clusters.
    pub(crate) fn clusters(&self) -> Dim3 {
        self.grid.in_units_of(self.cluster)
    }

    /// The rank in the grid of a cluster's `member`.
    pub(crate) fn block_of(&self, cluster: u32, member: u32) -> u32 {
        let (outer, inner) = (
            self.clusters().index_of(cluster),
            self.cluster.index_of(member),
        );
        let shape = <[u32; 3]>::from(self.cluster);
        self.grid
            .rank_of([0, 1, 2].map(|axis| outer[axis] * shape[axis] + inner[axis]))
    }

    #[track_caller]
    fn run_ranked<R>(&self, f: impl Fn(u32) -> R) -> Result<Vec<R>, Error> {
        if let Some(problem) = self.problem() {
            let location = Location::caller();
            let source = Some((location.file().to_owned(), location.line()));
            let fault = Fault::new(ErrorKind::InvalidLaunch, problem);
            return Err(fault
                .by_thread(0, 0, source, "cannot start")
                .into_error(self));
        }
        let threads = self.grid.volume() * self.block.volume();
        let results = RefCell::new(Vec::from_iter((0..threads).map(|_| None)));
        executor::execute(self, &|rank| {
            let result = f(rank);
            results.borrow_mut()[rank as usize] = Some(result);
        })
        .map_err(|fault| fault.into_error(self))?;
        let results = results.into_inner().into_iter();
        Ok(results
            .map(|result| result.expect("every thread returned"))
            .collect())
    }

    fn problem(&self) -> Option<String> {
        let Self {
            grid,
            block,
            cluster,
            isa,
            dynamic_shared,
            ..
        } = *self;
        let (max_grid, max_block) = (Dim3::from(MAX_GRID), Dim3::from(MAX_BLOCK));
        let (max_shared, max_resident) = (isa.max_shared_bytes(), stacks::MAX_STACKS);
        let resident = self.slots().saturating_mul(block.volume() as usize);
        Some(if !(1..=MAX_BLOCK_THREADS).contains(&block.volume()) {
            format!("a block has 1 to {MAX_BLOCK_THREADS} threads, not {block}")
        } else if !block.fits_in(max_block) {
            format!("a block's dimensions are at most {max_block}, not {block}")
        } else if grid.volume() == 0 || !grid.fits_in(max_grid) {
            format!("a grid's dimensions are from 1 to {max_grid}, not {grid}")
        } else if grid.volume().saturating_mul(block.volume()) > MAX_LAUNCH_THREADS {
            format!("{grid} blocks of {block} exceed the simulator's {MAX_LAUNCH_THREADS} threads")
        } else if !(1..=MAX_CLUSTER_BLOCKS).contains(&cluster.volume()) {
            format!("a cluster has 1 to {MAX_CLUSTER_BLOCKS} blocks, not {cluster}")
        } else if cluster.volume() > 1 && isa < Isa::Sm90 {
            format!("{isa:?} has no clusters: they need `Isa::Sm90`")
        } else if self.clusters().volume() * cluster.volume() != grid.volume() {
            format!("clusters of {cluster} do not fill a grid of {grid}")
        } else if dynamic_shared > max_shared {
            format!("{isa:?} has {max_shared} bytes of shared memory, not {dynamic_shared}")
        } else if dynamic_shared > self.shared_limit() {
            format!(
                "{dynamic_shared} bytes of shared memory are over {USUAL_LIMIT}, which takes `large_shared`"
            )
        } else if !(1..=max_resident).contains(&resident) {
            format!("resident blocks must hold 1 to {max_resident} threads in all, not {resident}")
        } else if current::in_launch() {
            "a simulated thread cannot start a launch".into()
        } else if std::thread::panicking() {
            "a launch cannot start while its OS thread unwinds".into()
        } else {
            return None;
        })
    }
}
