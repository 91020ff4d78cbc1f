//! The macros that declare kernels.

// A PTX module need not use every macro.
#![allow(unused_macros)]

/// A kernel as the host sees it. `Params` is the tuple of its parameter types.
#[derive(Clone, Copy)]
pub struct Kernel<Params> {
    /// The name of its PTX entry.
    pub name: &'static str,
    /// The Rust module that declares it.
    pub path: &'static str,
    /// What one simulated thread runs. The buffers must be as long as the kernel expects.
    pub body: unsafe fn(Params),
}

impl<Params> Kernel<Params> {
    /// The PTX module that holds it.
    pub fn module(&self) -> &'static str {
        let module = self.path.split("::").nth(1);
        module.expect("kernels are declared in a module")
    }
}

/// Declares kernels whose parameters are raw pointers and scalars. On the GPU each is a PTX entry,
/// and on the host a [`Kernel`] constant of the same name.
///
/// `fn name<T in [u32, f32]>(..)` declares `name_u32` and `name_f32`, with `T` for the type.
///
/// A body is an unsafe context with one contract for all: whoever launches a kernel passes buffers
/// as long as it expects.
macro_rules! kernels {
    ($(
        $(#[$attribute:meta])*
        fn $name:ident $(<$alias:ident in $types:tt>)? ($($params:tt)*) $body:block
    )*) => {$(
        kernel_family! { [$(#[$attribute])*] $name $(<$alias in $types>)? ($($params)*) $body }
    )*};
}

macro_rules! kernel_family {
    ($attributes:tt $name:ident <$alias:ident in [$($type:ident),+ $(,)?]> $params:tt $body:block) => {
        pastey::paste! {$(
            mod [<$name _ $type:snake>] {
                #[allow(unused_imports)]
                use super::*;
                type $alias = $type;
                kernel_family! { $attributes [<$name _ $type:snake>] $params $body }
            }
            pub use [<$name _ $type:snake>]::*;
        )+}
    };
    ([$($attribute:tt)*] $name:ident ($($param:ident: $type:ty),* $(,)?) $body:block) => {
        #[cfg(not(target_arch = "nvptx64"))]
        #[allow(missing_docs, non_upper_case_globals, unsafe_op_in_unsafe_fn)]
        #[allow(clippy::type_complexity)]
        $($attribute)*
        pub const $name: $crate::Kernel<($($type,)*)> = {
            unsafe fn thread_body(($($param,)*): ($($type,)*)) $body
            $crate::Kernel { name: stringify!($name), path: module_path!(), body: thread_body }
        };

        #[cfg(all(target_arch = "nvptx64", not(feature = "nvvm")))]
        #[allow(missing_docs, unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]
        #[unsafe(no_mangle)]
        $($attribute)*
        pub unsafe extern "ptx-kernel" fn $name($($param: $type),*) $body

        #[cfg(all(target_arch = "nvptx64", feature = "nvvm"))]
        #[allow(missing_docs, unsafe_op_in_unsafe_fn)]
        #[unsafe(no_mangle)]
        #[nvvm_internal::kernel]
        $($attribute)*
        pub unsafe extern "C" fn $name($($param: $type),*) $body
    };
}

/// A closure that is always inlined on the GPU. A large one would otherwise get its operands
/// through local memory, which the PTX checks would blame on the crate.
macro_rules! inlined {
    ($($closure:tt)*) => {
        core::convert::identity(
            #[cfg_attr(target_arch = "nvptx64", inline(always))]
            $($closure)*
        )
    };
}

/// Declares kernels `(input: *const In, output: *mut Out)` in which each thread maps its own
/// element: `name<T in [u32, f32]>: T => T = block_reduce_sum;`.
macro_rules! map_kernels {
    ($(
        $(#[$attribute:meta])*
        $name:ident $(<$alias:ident in $types:tt>)?: $input:ty => $output:ty = $function:expr;
    )*) => {
        kernels! {$(
            $(#[$attribute])*
            fn $name $(<$alias in $types>)? (input: *const $input, output: *mut $output) {
                $crate::declare::map_own_element(input, output, $function)
            }
        )*}
    };
}

/// # Safety
/// Both buffers have an element for each thread of the grid.
#[allow(dead_code)]
#[inline(always)]
pub(crate) unsafe fn map_own_element<In: Copy, Out>(
    input: *const In,
    output: *mut Out,
    function: impl Fn(In) -> Out,
) {
    let index = cuda_reduce::thread::global_rank() as usize;
    // SAFETY: the index is in bounds, and no other thread has it.
    unsafe { output.add(index).write(function(*input.add(index))) }
}
