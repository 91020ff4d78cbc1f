//! `grid_reduce` and `grid_reduce_array`.

mod large;
mod workspace;

use cuda_reduce_kernels::grid as k;
use cuda_reduce_kernels::reductions::*;

use super::sequences::sweeps::{add_alignments, add_all, add_lengths};
use super::sequences::{Reducer, Reference, Subject, arbitrary_shapes, known};
use crate::case::Table;
use crate::device::Shape;
use crate::run::{AWKWARD_SIZES, Run};

pub fn add(table: &mut Table) {
    add_all(table, Subject::<Dot>::grid(k::dot));
    add_all(table, Subject::<Places>::grid(k::places));
    add_all(table, Subject::<Generated>::grid(k::generated));
    add_all(table, Subject::<AffineMaps>::grid(k::affine_maps));
    add_all(table, Subject::<Matrices>::grid(k::matrices));

    add_lengths(table, Subject::<ByteSum>::grid(k::byte_sum));
    add_lengths(table, Subject::<PeakByte>::grid(k::peak_byte));
    add_lengths(table, Subject::<LeastByte>::grid(k::least_byte));
    add_lengths(table, Subject::<Bitwise>::grid(k::bitwise));
    add_lengths(table, Subject::<FloatSum>::grid(k::float_sum));
    add_lengths(table, Subject::<Statistics>::grid(k::statistics));
    add_lengths(table, Subject::<Normaliser>::grid(k::normaliser));
    add_lengths(table, Subject::<Extrema>::grid(k::extrema));
    add_lengths(table, Subject::<ArgExtrema>::grid(k::arg_extrema));
    add_lengths(table, Subject::<Loudest>::grid(k::loudest));
    add_alignments(table, Subject::<FloatSum>::grid(k::float_sum));

    known::arg_extrema(table, Subject::grid(k::arg_extrema));
    known::extrema(table, Subject::grid(k::extrema));
    known::loudest(table, Subject::grid(k::loudest));
    known::dot(table, Subject::grid(k::dot));
    known::statistics(table, Subject::grid(k::statistics));
    known::normaliser(table, Subject::grid(k::normaliser));

    table.add(k::per_thread_float_sum, per_thread::<FloatSum>);
    table.add(k::per_thread_energies, per_thread::<Energies>);
    table.add(k::per_thread_bare_matrices, per_thread::<BareMatrices>);

    workspace::add(table);
    large::add(table);
}

fn per_thread<R: Reference>(run: &Run, kernel: Reducer<R>) {
    let three_blocks = AWKWARD_SIZES.map(|size| Shape::new(3, size));
    for shape in arbitrary_shapes().into_iter().chain(three_blocks) {
        check::<R>(run, kernel, shape, shape.threads() as u64);
    }
}

/// Reduces `len` random values in a launch of this shape.
fn check<R: Reference>(run: &Run, kernel: Reducer<R>, shape: Shape, len: u64) {
    let subject = Subject::<R>::grid(kernel);
    let problem = subject.random_problem(run, 1, len);
    subject.check_in(run, &problem, shape);
}
