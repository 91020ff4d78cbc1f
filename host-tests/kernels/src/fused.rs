//! Whole kernels, as a user writes them: the entries of the row programs in `examples/kernels`.

#[path = "../../../examples/kernels/add_rms_norm.rs"]
pub mod add_rms_norm;
#[path = "../../../examples/kernels/cross_entropy.rs"]
mod cross_entropy;
#[path = "../../../examples/kernels/layer_norm.rs"]
pub mod layer_norm;
#[path = "../../../examples/kernels/layer_norm_backward.rs"]
mod layer_norm_backward;
#[path = "../../../examples/kernels/quantize.rs"]
pub mod quantize;
#[path = "../../../examples/kernels/softmax.rs"]
mod softmax;

use core::slice::from_raw_parts;

use cuda_reduce::{ColumnSums, Matrix, MatrixMut, RowPlan, VectorMut};
use float8::F8E4M3;
use half::bf16;

kernels! {
    fn add_rms_norm<T in [bf16, f32]>(plan: RowPlan<T>, x: *const T, residual: *mut T, weight: *const T, out: *mut T) {
        let (rows, weight) = (plan.rows(), from_raw_parts(weight, plan.rows().columns() as usize));
        let [residual, out] = [MatrixMut::new(residual, rows), MatrixMut::new(out, rows)];
        add_rms_norm::add_rms_norm(plan, Matrix::from_raw(x, rows), residual, weight, out)
    }

    fn layer_norm<T in [bf16, f32]>(
        plan: RowPlan<T>, x: *const T, weight: *const T, bias: *const T, out: *mut T, means: *mut f32, scales: *mut f32,
    ) {
        let (rows, columns) = (plan.rows(), plan.rows().columns() as usize);
        let affine = [from_raw_parts(weight, columns), from_raw_parts(bias, columns)];
        let saved = [VectorMut::new(means, rows.count()), VectorMut::new(scales, rows.count())];
        layer_norm::layer_norm(plan, Matrix::from_raw(x, rows), affine, MatrixMut::new(out, rows), saved)
    }

    fn layer_norm_backward<T in [bf16, f32]>(
        plan: RowPlan<T>, x: *const T, dy: *const T, weight: *const T, means: *const f32, scales: *const f32,
        dx: *mut T, dweight: *mut f32, dbias: *mut f32, workspace: *mut u8, workspace_bytes: usize,
    ) {
        let (rows, count, columns) = (plan.rows(), plan.rows().count() as usize, plan.rows().columns());
        layer_norm_backward::layer_norm_backward(
            plan,
            [Matrix::from_raw(x, rows), Matrix::from_raw(dy, rows)],
            from_raw_parts(weight, columns as usize),
            [from_raw_parts(means, count), from_raw_parts(scales, count)],
            MatrixMut::new(dx, rows),
            ColumnSums::new([VectorMut::new(dweight, columns), VectorMut::new(dbias, columns)], workspace, workspace_bytes),
        )
    }

    fn softmax<T in [bf16, f32]>(plan: RowPlan<T>, x: *const T, out: *mut T) {
        softmax::softmax(plan, Matrix::from_raw(x, plan.rows()), MatrixMut::new(out, plan.rows()))
    }

    fn cross_entropy<T in [bf16, f32]>(plan: RowPlan<T>, logits: *const T, targets: *const i32, losses: *mut f32, gradient: *mut T) {
        let (rows, count) = (plan.rows(), plan.rows().count());
        let (targets, losses) = (from_raw_parts(targets, count as usize), VectorMut::new(losses, count));
        cross_entropy::cross_entropy(plan, Matrix::from_raw(logits, rows), targets, losses, MatrixMut::new(gradient, rows))
    }

    fn quantize_i8<T in [bf16, f32]>(plan: RowPlan<T>, x: *const T, out: *mut i8, scales: *mut f32) {
        let (rows, scales) = (plan.rows(), VectorMut::new(scales, plan.rows().count()));
        quantize::quantize(plan, Matrix::from_raw(x, rows), 127.0, MatrixMut::new(out, rows), scales)
    }

    fn quantize_e4m3<T in [bf16, f32]>(plan: RowPlan<T>, x: *const T, out: *mut F8E4M3, scales: *mut f32) {
        let (rows, scales) = (plan.rows(), VectorMut::new(scales, plan.rows().count()));
        quantize::quantize(plan, Matrix::from_raw(x, rows), 448.0, MatrixMut::new(out, rows), scales)
    }
}
