//! A launch shape together with a workspace, for the row and grid reductions.

use cuda_reduce::{LaunchShape, Operator};

use crate::buffer::Buffer;
use crate::device::Shape;
use crate::expect::expect_eq;
use crate::run::Run;

#[derive(Clone, Copy)]
pub struct Plan {
    pub shape: Shape,
    pub workspace_bytes: usize,
}

impl Plan {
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
}

pub fn shape_of(launch: LaunchShape) -> Shape {
    Shape::new(launch.blocks, launch.threads)
}

pub fn expect_zeroed(workspace: &Buffer<u8>) {
    let bytes = workspace.download();
    expect_eq(&bytes, &vec![0; bytes.len()]);
}
