//! Whole kernels that load a value in each thread, call once, and store. `peers/kernels.cu` is their
//! twin.

use cuda_reduce::{ArgMax, Block, Float, Group, Max, Sum, shared_array, thread};

use crate::Both;

/// Declares a kernel `WORKLOAD_INTERFACE` for each interface. `$result` goes to the thread's own
/// place, or if it is an option to its group's.
macro_rules! whole_kernels {
    ($($workload:ident: $In:ty => $place:ident $Out:ty = |$group:ident, $x:ident| $result:expr;)*) => {$(
        whole_kernels! {
            @each $workload, $In, $place, $Out, $group, $x, $result;
            plain = Block::any_size(),
            handle128 = Block::<128>::new(),
            handle256 = Block::<256>::new(),
            handle384 = Block::<384>::new(),
            handle512 = Block::<512>::new(),
            handle1024 = Block::<1024>::new(),
            groups = Block::<256>::new().split::<128>()
        }
    )*};
    (@each $workload:ident, $In:ty, $place:ident, $Out:ty, $group:ident, $x:ident, $result:expr; $($interface:ident = $handle:expr),*) => {
        pastey::paste! { kernels! {$(
            fn [<$workload _ $interface>](input: *const $In, output: *mut $Out) {
                let index = thread::block_idx()[0] * thread::block_dim()[0] + thread::thread_idx()[0];
                let $x = *input.add(index as usize);
                let $group = $handle;
                whole_kernels!(@store $place $interface, output, index, $result);
            }
        )*}}
    };
    (@store each $interface:ident, $output:ident, $index:ident, $result:expr) => {
        $output.add($index as usize).write($result)
    };
    (@store first $interface:ident, $output:ident, $index:ident, $result:expr) => {
        if let Some(result) = $result {
            $output.add(whole_kernels!(@number $interface, $index) as usize).write(result);
        }
    };
    (@number groups, $index:ident) => { $index / 128 };
    (@number $interface:ident, $index:ident) => { thread::block_idx()[0] };
}

#[inline(always)]
fn in_first<T>(group: &impl Group, result: T) -> Option<T> {
    (group.rank() == 0).then_some(result)
}

whole_kernels! {
    f32_sum: f32 => first f32 = |group, x| group.reduce_to_first(x, Sum);
    f64_sum: f64 => first f64 = |group, x| group.reduce_to_first(x, Sum);
    i32_sum: i32 => first i32 = |group, x| group.reduce_to_first(x, Sum);
    f32_max: f32 => first f32 = |group, x| group.reduce_to_first(x, Max);
    f32_argmax: f32 => first Both<f32, u32> = |group, x| group.reduce_to_first((x, group.rank()), ArgMax).map(Both::from);
    count: f32 => first i32 = |group, x| in_first(&group, group.count(x > 0.0) as i32);
    softmax: f32 => each f32 = |group, x| {
        let weight = Float::exp(x - group.max(x));
        weight / group.sum(weight)
    };
    rms_norm: f32 => each f32 = |group, x| x * Float::rsqrt(group.sum(x * x) / group.size() as f32);
    scan: f32 => each f32 = |group, x| group.inclusive_scan(x, Sum).prefix;
    tile_max: f32 => first f32 = |group, x| {
        let (tile, first) = (shared_array![f32; 1024], (thread::rank() - group.rank()) as usize);
        let tile = tile.slice(first..first + group.size() as usize);
        tile.write(group.rank() as usize, x);
        in_first(&group, group.reduce_slice(tile, Max))
    };
}
