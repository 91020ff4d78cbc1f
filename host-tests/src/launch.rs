//! Launching a kernel from a case, with the types of its arguments checked.

use std::ffi::c_void;

use bytemuck::Pod;
use cuda_reduce::Resources;
use cuda_reduce_kernels::Kernel;

use crate::buffer::Buffer;
use crate::device::{Call, Ending, Shape};
use crate::run::{Run, fail, or_fail, skip};

/// A kernel in which each thread maps its own element.
pub type MapKernel<In, Out = In> = Kernel<(*const In, *mut Out)>;

impl Run<'_> {
    /// Runs a kernel to its end. The arguments are a tuple of `&buffer`s and scalars.
    pub fn launch<P: Params>(
        &self,
        kernel: Kernel<P>,
        shape: impl Into<Shape>,
        args: impl Args<P>,
    ) {
        if let Ending::Trapped(message) = self.call(kernel, shape.into(), args.into_params()) {
            fail(message);
        }
    }

    /// Runs a kernel that must trap or panic, as the last step of a case.
    pub fn expect_trap<P: Params>(
        &self,
        kernel: Kernel<P>,
        shape: impl Into<Shape>,
        args: impl Args<P>,
    ) {
        if let Ending::Returned = self.launch_or_trap(kernel, shape, args) {
            fail("expected a trap, but the kernel returned");
        }
    }

    /// The same of a kernel that may return instead.
    pub fn launch_or_trap<P: Params>(
        &self,
        kernel: Kernel<P>,
        shape: impl Into<Shape>,
        args: impl Args<P>,
    ) -> Ending {
        if self.options.sanitize {
            skip("the sanitizers count a trap as an error");
        }
        self.call(kernel, shape.into(), args.into_params())
    }

    /// Ends the case as skipped unless the device has clusters. A launch in clusters does so too.
    pub fn require_clusters(&self) {
        if !self.device.has_clusters() {
            skip("clusters need sm_90");
        }
    }

    pub fn resources<P>(&self, kernel: Kernel<P>) -> Resources {
        or_fail(self.device.resources(kernel.module(), kernel.name))
    }

    /// Gives each thread its element of `input`, and returns what each thread wrote.
    pub fn map<In: Pod, Out: Pod>(
        &self,
        kernel: MapKernel<In, Out>,
        shape: impl Into<Shape>,
        input: &[In],
    ) -> Vec<Out> {
        let shape = shape.into();
        assert_eq!(input.len(), shape.threads(), "one input for each thread");
        let output = self.poisoned(input.len());
        self.launch(kernel, shape, (&self.upload(input), &output));
        output.download()
    }

    fn call<P: Params>(&self, kernel: Kernel<P>, shape: Shape, params: P) -> Ending {
        self.call_erased(&Call {
            module: kernel.module(),
            name: kernel.name,
            shape,
            params: &params.addresses(),
            // SAFETY: a case passes buffers as long as its kernel expects, and borrows them for
            // the launch. Cases are trusted with that, to keep them short.
            thread: &|| unsafe { (kernel.body)(params) },
            seed: self.rng().u64(..),
        })
    }

    fn call_erased(&self, call: &Call) -> Ending {
        if self.has_trapped.get() {
            fail("a trap kills a GPU's context, so it must be the last step of its case");
        }
        if call.shape.has_clusters() {
            self.require_clusters();
        }
        let launch = format!("kernel {}, {}", call.name, call.shape);
        let watched = format!("{launch}, seed {}", self.options.seed);
        self.last_launch.replace(launch);
        or_fail(self.device.load(call));
        let _turn = self.device.take_turn();
        let ending = or_fail(self.watchdog.watch(watched, || self.device.launch(call)));
        self.has_trapped.set(matches!(ending, Ending::Trapped(_)));
        ending
    }
}

/// What a case may pass for a parameter of type `P`.
pub trait Arg<P> {
    fn into_param(self) -> P;
}

impl<T: Pod> Arg<*const T> for &Buffer<T> {
    fn into_param(self) -> *const T {
        self.address()
    }
}

impl<T: Pod> Arg<*mut T> for &Buffer<T> {
    fn into_param(self) -> *mut T {
        self.address()
    }
}

impl<T: Copy> Arg<T> for T {
    fn into_param(self) -> T {
        self
    }
}

/// A tuple of [`Arg`]s.
pub trait Args<P> {
    fn into_params(self) -> P;
}

/// A tuple of a kernel's parameters.
pub trait Params: Copy {
    /// Where each one is, as `cuLaunchKernel` takes them.
    fn addresses(&self) -> Vec<*mut c_void>;
}

macro_rules! tuples {
    ([$($done:tt)*]) => {};
    ([$($done:tt)*] $next:tt $($rest:tt)*) => {
        tuples!(@impl $($done)* $next);
        tuples!([$($done)* $next] $($rest)*);
    };
    (@impl $(($index:tt $param:ident $arg:ident))*) => {
        impl<$($param, $arg: Arg<$param>),*> Args<($($param,)*)> for ($($arg,)*) {
            fn into_params(self) -> ($($param,)*) {
                ($(self.$index.into_param(),)*)
            }
        }

        impl<$($param: Copy),*> Params for ($($param,)*) {
            fn addresses(&self) -> Vec<*mut c_void> {
                vec![$((&raw const self.$index).cast_mut().cast()),*]
            }
        }
    };
}

tuples!([] (0 P0 A0) (1 P1 A1) (2 P2 A2) (3 P3 A3) (4 P4 A4) (5 P5 A5) (6 P6 A6) (7 P7 A7) (8 P8 A8) (9 P9 A9) (10 P10 A10));
