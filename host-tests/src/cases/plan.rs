//! A launch shape together with a workspace, for the row and grid reductions.

use std::fmt::Debug;

use bytemuck::Pod;
use cuda_reduce::{LaunchShape, Operator};
use cuda_reduce_kernels::Kernel;
use cuda_reduce_kernels::reductions::Job;

use crate::buffer::{Buffer, poison};
use crate::device::Shape;
use crate::expect::{expect_all, expect_eq};
use crate::run::Run;

#[derive(Clone, Copy)]
pub struct Plan {
    pub shape: Shape,
    pub workspace_bytes: usize,
}

impl Plan {
    pub fn without_workspace(shape: impl Into<Shape>) -> Self {
        Self {
            shape: shape.into(),
            workspace_bytes: 0,
        }
    }

    /// What the crate suggests for the operator `O` on values of type `T`.
    pub fn suggested<T, O: Operator<T>>(launch: LaunchShape) -> Self {
        Self {
            shape: shape_of(launch),
            workspace_bytes: launch.workspace_bytes::<T, O>(),
        }
    }

    /// Lends `launch` a workspace of exactly the planned size, which must come back zeroed.
    pub fn with_workspace(self, run: &Run, launch: impl FnOnce(&Buffer<u8>, usize)) {
        let workspace = run.zeroed(self.workspace_bytes);
        launch(&workspace, self.workspace_bytes);
        expect_zeroed(&workspace);
    }

    /// Gives a job an output and a workspace, and returns each row's result.
    pub fn reduce<V: Pod, U: Pod>(
        self,
        run: &Run,
        kernel: Kernel<(Job<V, U>,)>,
        job: Job<V, U>,
    ) -> Vec<U> {
        let mut results = Vec::new();
        self.with_workspace(run, |workspace, _| {
            results = self.reduce_in(run, kernel, job, workspace)
        });
        results
    }

    /// The same in the caller's workspace. Each result must be handed over exactly once.
    pub fn reduce_in<V: Pod, U: Pod>(
        self,
        run: &Run,
        kernel: Kernel<(Job<V, U>,)>,
        job: Job<V, U>,
        workspace: &Buffer<u8>,
    ) -> Vec<U> {
        let rows = job.rows as usize;
        let (output, deliveries) = (run.poisoned(rows), run.zeroed(rows));
        run.launch(
            kernel,
            self.shape,
            (self.equip(job, &output, &deliveries, workspace),),
        );
        expect_eq(&deliveries.download(), &vec![1; rows]);
        output.download()
    }

    /// Launches a job that must trap, having written nothing as far as the device can show.
    pub fn expect_trap<V: Pod, U: Pod + Debug>(
        self,
        run: &Run,
        kernel: Kernel<(Job<V, U>,)>,
        job: Job<V, U>,
    ) {
        // Room for a row's result, or for a value's.
        let room = job.len.max(job.rows as usize);
        let (output, deliveries) = (run.poisoned(room), run.zeroed(room));
        let workspace = run.zeroed(self.workspace_bytes);
        run.expect_trap(
            kernel,
            self.shape,
            (self.equip(job, &output, &deliveries, &workspace),),
        );
        if run.device.survives_a_trap() {
            expect_zeroed(&workspace);
            expect_all(&output.download(), poison());
        }
    }

    pub fn equip<V, U: Pod>(
        self,
        job: Job<V, U>,
        output: &Buffer<U>,
        deliveries: &Buffer<u32>,
        workspace: &Buffer<u8>,
    ) -> Job<V, U> {
        Job {
            output: output.address(),
            deliveries: deliveries.address(),
            workspace: workspace.address(),
            workspace_bytes: self.workspace_bytes,
            ..job
        }
    }
}

pub fn shape_of(launch: LaunchShape) -> Shape {
    Shape::new(launch.blocks, launch.threads)
}

pub fn expect_zeroed(workspace: &Buffer<u8>) {
    let bytes = workspace.download();
    expect_eq(&bytes, &vec![0; bytes.len()]);
}
