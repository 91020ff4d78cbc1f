//! Clusters of many shapes.

use std::collections::BTreeMap;

use bytemuck::Pod;
use cuda_reduce_kernels::clusters::{self as k, calls, hazards, stress};
use cuda_reduce_kernels::{Record128, Record256};
use fastrand::Rng;

use super::groups::{check_medley, operands};
use crate::case::{Case, Table};
use crate::device::Shape;
use crate::expect::{about, expect_all, expect_close, expect_eq};
use crate::launch::MapKernel;
use crate::reference::{TREE_DEPTH, expect_softmax, expect_sum, fold};
use crate::run::Run;
use crate::samples::{intervals, logits, noise, several};
use crate::sweep::{agreed, column};

pub fn add(table: &mut Table) {
    table.add(k::place, |run, kernel| {
        expect_all(&run.map(kernel, Shape::new(3, 1), &[0; 3]), [0, 1])
    });
    add_shapes(table, "places", k::place, noise, |_, got| {
        let [_, blocks] = got[0];
        let threads = got.len() as u32 / blocks;
        expect_eq(
            got,
            &Vec::from_iter((0..got.len() as u32).map(|rank| [rank / threads, blocks])),
        );
    });
    add_calls(table);
    let values = |rng: &mut Rng, len| several(len, || rng.u32(..1000));
    add_shapes(table, "in_match", hazards::in_match, values, check_hazard);
    for kernel in [hazards::guarded, hazards::not_inlined] {
        add_shapes(table, kernel.name, kernel, values, check_hazard).optimized_only();
    }
    table
        .add(calls::join_slice, |run, kernel| {
            for (blocks, threads) in [(2, 1), (3, 45), (16, 33)] {
                for len in [0, 1, blocks * threads, blocks * threads + 1, 5003] {
                    let shape = Shape::new(2 * blocks, threads).in_clusters(blocks);
                    let (ranges, output) =
                        (run.zeroed(2 * len as usize), run.poisoned(shape.threads()));
                    run.launch(kernel, shape, (&ranges, len, &output));
                    expect_all(&output.download(), [0, len]);
                }
            }
        })
        .optimized_only();
    table
        .add(calls::cluster_softmax, |run, kernel| {
            let input = run.random(2 * 2048, |rng| 8.0 * rng.f32());
            let output = run.poisoned(input.len());
            let shape = Shape::new(16, 256).in_clusters(8);
            run.launch(
                kernel,
                shape,
                (&run.upload(&input), input.len() as u64, &output),
            );
            for (row, got) in input.chunks(2048).zip(output.download().chunks(2048)) {
                let weights = column(row, |x| f64::from(x).exp());
                let total: f64 = weights.iter().sum();
                for (weight, &got) in weights.iter().zip(got) {
                    expect_close(got, weight / total, 1e-5 * weight / total);
                }
            }
        })
        .optimized_only();
    table
        .add(stress::held_up, |run, _| hold_up(run, 3, 24, 8))
        .optimized_only();
    table
        .add_named("more_clusters_than_fit", stress::held_up, |run, _| {
            hold_up(run, 2500, 200, 300)
        })
        .optimized_only()
        .huge();
}

fn add_calls(table: &mut Table) {
    add_shapes(table, "medley", calls::medley, operands, check_medley).optimized_only();
    add_shapes(table, "join", calls::join, intervals, |input, got| {
        expect_all(got, [input[0][0], input[input.len() - 1][1]])
    })
    .optimized_only();
    add_shapes(
        table,
        "join_to_first",
        calls::join_to_first,
        intervals,
        |input, got| {
            let mut expected = vec![[0; 2]; input.len()];
            expected[0] = [input[0][0], input[input.len() - 1][1]];
            expect_eq(got, &expected)
        },
    )
    .optimized_only();
    add_shapes(table, "merge_128", calls::merge_128, noise, |input, got| {
        expect_all(got, fold(input, Record128::merge))
    })
    .optimized_only();
    add_shapes(
        table,
        "merge_256",
        calls::spilling_merge_256,
        noise,
        |input, got| expect_all(got, fold(input, Record256::merge)),
    )
    .optimized_only();
    add_shapes(
        table,
        "log_sum_exp",
        calls::log_sum_exp,
        logits,
        |input, got| expect_softmax(input, TREE_DEPTH, agreed(got)),
    )
    .optimized_only();
    let zeros_among_terms =
        |rng: &mut Rng, len| several(len, || if rng.bool() { 0.0 } else { rng.f32() });
    add_shapes(
        table,
        "float_scans",
        calls::float_scans,
        zeros_among_terms,
        check_scans,
    )
    .optimized_only();
}

/// Two clusters of each shape. The large ones have small blocks, so that any card has room for one.
fn shapes(run: &Run) -> Vec<Shape> {
    let mut shapes = vec![
        Shape::new(2, 40),
        Shape::new((4, 3), (5, 7)).in_clusters((2, 3)),
        Shape::new((2, 2, 4), 3).in_clusters((2, 2, 2)),
    ];
    let mut sizes = vec![
        (2, 1),
        (2, 100),
        (3, 45),
        (5, 32),
        (8, 33),
        (16, 1),
        (16, 7),
    ];
    if !run.options.light {
        sizes.extend([
            (2, 1024),
            (4, 513),
            (7, 255),
            (8, 1000),
            (13, 64),
            (16, 256),
        ]);
    }
    shapes.extend(
        sizes
            .iter()
            .map(|&(blocks, threads)| Shape::new(2 * blocks, threads).in_clusters(blocks)),
    );
    shapes
}

/// For each cluster, the ranks in the grid of its threads, in its own order.
fn members(shape: Shape) -> Vec<Vec<usize>> {
    let (Shape { grid, cluster, .. }, threads) = (shape, Shape::from(shape.block).threads());
    let mut clusters = BTreeMap::<_, Vec<_>>::new();
    for rank in 0..shape.threads() {
        let block = (rank / threads) as u32;
        let [x, y, z] = [
            block % grid.x,
            block / grid.x % grid.y,
            block / grid.x / grid.y,
        ];
        clusters
            .entry([x / cluster.x, y / cluster.y, z / cluster.z])
            .or_default()
            .push(rank);
    }
    clusters.into_values().collect()
}

/// Adds a case that gives each cluster of each shape a `sample`, and checks its results.
fn add_shapes<'t, In: Pod, Out: Pod>(
    table: &'t mut Table,
    name: &str,
    kernel: MapKernel<In, Out>,
    sample: fn(&mut Rng, usize) -> Vec<In>,
    check: fn(&[In], &[Out]),
) -> &'t mut Case {
    table.add_named(name, kernel, move |run, kernel| {
        run.require_clusters();
        for shape in shapes(run) {
            let (clusters, mut input) = (members(shape), vec![In::zeroed(); shape.threads()]);
            for ranks in &clusters {
                for (&rank, value) in ranks.iter().zip(sample(&mut run.rng(), ranks.len())) {
                    input[rank] = value;
                }
            }
            let got = run.map(kernel, shape, &input);
            for ranks in &clusters {
                about(format_args!("the cluster of thread {}", ranks[0]), || {
                    check(
                        &column(ranks, |rank| input[rank]),
                        &column(ranks, |rank| got[rank]),
                    )
                });
            }
        }
    })
}

fn check_hazard(input: &[u32], got: &[u32]) {
    let values = column(input, |x| if x % 2 == 0 { x } else { 0 });
    let mut running = values.iter().sum::<u32>() + values[values.len() - 1];
    let expected = input.iter().zip(values).map(|(x, value)| {
        let own = running;
        running += u32::from(value > 500);
        if x % 2 == 0 { own } else { 0 }
    });
    expect_eq(got, &Vec::from_iter(expected));
}

/// The guarantees of docs/numerics.md.
fn check_scans(input: &[f32], got: &[[f32; 4]]) {
    let [inclusive, totals, exclusive, exclusive_totals] =
        [0, 1, 2, 3].map(|part| column(got, |scans| scans[part]));
    let (&last, earlier) = inclusive.split_last().expect("a cluster has threads");
    expect_sum(input, last);
    expect_all(&[totals, exclusive_totals].concat(), last);
    expect_eq(&exclusive, &[&[0.0], earlier].concat());
    for (rank, &term) in input.iter().enumerate() {
        let (before, after) = (exclusive[rank], inclusive[rank]);
        assert!(
            if term == 0.0 {
                after == before
            } else {
                after >= before
            },
            "thread {rank} adds {term} to {before}, and gets {after}"
        );
    }
}

fn hold_up(run: &Run, clusters: u32, steps: u32, most_delay: u32) {
    for (blocks, threads) in [(2, 200), (3, 45), (8, 96), (16, 33)] {
        let shape = Shape::new(clusters * blocks, threads).in_clusters(blocks);
        let wrong = run.poisoned(shape.threads());
        run.launch(
            stress::held_up,
            shape,
            (run.rng().u32(..), steps, most_delay, &wrong),
        );
        about("wrong results of each thread", || {
            expect_all(&wrong.download(), 0)
        });
    }
}
