//! States that one launch stores, merged by another and by the host.

use cuda_reduce_kernels::extended::partials::{self as k, SUMMARY};
use cuda_reduce_kernels::{moments_array, softmax_array};

use super::exact::{self, hard_terms};
use crate::case::Table;
use crate::expect::about;
use crate::reference::{TREE_DEPTH, expect_moments, expect_softmax, fold};
use crate::samples::{logits, measurements, several, side_by_side};
use crate::sweep::agreed;

pub fn add(table: &mut Table) {
    table.add(k::warp_merge, |run, kernel| {
        for count in [1, 2, 3, 5, 9, 34] {
            let mut rng = run.rng();
            let sizes = several(count, || rng.usize(1..=32));
            let len = sizes.iter().sum();
            let columns = [
                measurements(&mut rng, len),
                logits(&mut rng, len),
                hard_terms(&mut rng, len),
            ];
            let mut values = side_by_side(columns.clone()).into_iter();
            let shards = Vec::from_iter(sizes.iter().map(|&size| {
                let input = Vec::from_iter(values.by_ref().take(size));
                run.map(k::warp_unfinished, size as u32, &input)[0]
            }));
            let output = run.poisoned(32);
            run.launch(kernel, 32, (&run.upload(&shards), count, &output));

            let on_host = fold(&shards, |earlier, later| earlier.merge(later, SUMMARY));
            for (place, merged) in [("device", agreed(&output.download())), ("host", on_host)] {
                let (moments, softmax, sum) = merged.finish(SUMMARY);
                about(format_args!("{count} states merged on the {place}"), || {
                    expect_moments(&columns[0], TREE_DEPTH + count, moments_array(moments));
                    expect_softmax(&columns[1], TREE_DEPTH + count, softmax_array(softmax));
                    exact::check(&columns[2], sum);
                });
            }
        }
    });
}
