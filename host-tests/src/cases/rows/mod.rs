//! `reduce_rows` and `map_rows`.

mod invariant;
mod large;
mod layouts;
mod skewed;
mod suggestions;
mod traps;

use cuda_reduce_kernels::reductions::*;
use cuda_reduce_kernels::rows as k;

use super::sequences::Order::{AcrossAxis, AlongAxis, ColumnMajor, Ragged, RowMajor};
use super::sequences::sweeps::{add_alignments, add_all, add_lengths};
use super::sequences::{Reducer, Reference, Subject, known};
use crate::case::Table;

fn row_major<R: Reference>(kernel: Reducer<R>) -> Subject<R> {
    Subject::rows(kernel, RowMajor)
}

pub fn add(table: &mut Table) {
    add_all(table, row_major::<Dot>(k::dot));
    add_all(table, row_major::<Places>(k::places));
    add_all(table, row_major::<AffineMaps>(k::affine_maps));
    add_all(table, row_major::<Matrices>(k::matrices));
    add_all(
        table,
        Subject::<Places>::rows(k::column_major_places, ColumnMajor),
    );
    add_all(
        table,
        Subject::<AffineMaps>::rows(k::column_major_affine_maps, ColumnMajor),
    );
    add_all(table, Subject::<Places>::rows(k::ragged_places, Ragged));
    add_all(
        table,
        Subject::<AffineMaps>::rows(k::ragged_affine_maps, Ragged),
    );

    add_all(
        table,
        Subject::<Places>::rows(k::along_axis_places, AlongAxis),
    );
    add_all(
        table,
        Subject::<Places>::rows(k::across_axis_places, AcrossAxis),
    );
    add_lengths(
        table,
        Subject::<AffineMaps>::rows(k::across_axis_affine_maps, AcrossAxis),
    );
    add_lengths(
        table,
        Subject::<Places, _>::map(k::map_along_axis_places, AlongAxis),
    );
    add_lengths(
        table,
        Subject::<Dot, _>::map(k::map_across_axis_dot, AcrossAxis),
    );

    add_lengths(table, row_major::<ByteSum>(k::byte_sum));
    add_lengths(table, row_major::<Bitwise>(k::bitwise));
    add_lengths(table, row_major::<FloatSum>(k::float_sum));
    add_lengths(table, row_major::<PreciseSum>(k::precise_sum));
    add_lengths(table, row_major::<Statistics>(k::statistics));
    add_lengths(table, row_major::<Normaliser>(k::normaliser));
    add_lengths(table, row_major::<Extrema>(k::extrema));
    add_lengths(table, row_major::<ArgExtrema>(k::arg_extrema));
    add_lengths(table, row_major::<Generated>(k::generated));
    add_lengths(table, row_major::<Energies>(k::energies));
    add_lengths(table, row_major::<Loudest>(k::loudest));
    add_alignments(table, row_major::<ByteSum>(k::byte_sum));
    add_alignments(table, row_major::<FloatSum>(k::float_sum));
    add_alignments(table, row_major::<Statistics>(k::statistics));

    add_all(table, Subject::<Dot, _>::map(k::map_dot, RowMajor));
    add_all(table, Subject::<Places, _>::map(k::map_places, RowMajor));
    add_all(
        table,
        Subject::<AffineMaps, _>::map(k::map_affine_maps, RowMajor),
    );
    add_all(
        table,
        Subject::<Places, _>::map(k::map_column_major_places, ColumnMajor),
    );
    add_all(
        table,
        Subject::<AffineMaps, _>::map(k::map_ragged_affine_maps, Ragged),
    );
    add_lengths(table, Subject::<ByteSum, _>::map(k::map_bytes, RowMajor));
    add_lengths(
        table,
        Subject::<Matrices, _>::map(k::map_matrices, RowMajor),
    );

    known::arg_extrema(table, row_major(k::arg_extrema));
    known::extrema(table, row_major(k::extrema));
    known::loudest(table, row_major(k::loudest));
    known::dot(table, row_major(k::dot));
    known::statistics(table, row_major(k::statistics));
    known::normaliser(table, row_major(k::normaliser));

    layouts::add(table);
    skewed::add(table);
    invariant::add(table);
    suggestions::add(table);
    traps::add(table);
    large::add(table);
}
