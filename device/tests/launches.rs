//! The suggested launches, and the sizes of their workspaces.

use cuda_reduce::*;

const H100: Resources = Resources {
    multiprocessors: 132,
    registers: 64,
    cluster_size: 1,
};

/// Any launch is right, so only this notices when one of the measured choices changes.
#[test]
fn the_suggested_launches_are_the_tuned_ones() {
    let shape = |launch: LaunchShape| (launch.blocks, launch.threads);
    for (rows, columns, to_reduce, to_map) in [
        (4096, 8, (16, 256), (32, 256)),
        (4096, 33, (32, 256), (32, 256)),
        (4096, 36, (64, 256), (64, 256)),
        (4096, 37, (64, 256), (64, 256)),
        (1 << 24, 32, (16_384, 256), (32_768, 256)),
        (4096, 100, (128, 256), (128, 256)),
        (4096, 512, (512, 256), (512, 256)),
        (4096, 101, (128, 256), (128, 256)),
        (4096, 767, (512, 256), (512, 256)),
        (1 << 15, 8192, (16_384, 256), (8192, 512)),
        (4096, 1000, (512, 256), (4096, 64)),
        (4096, 4097, (1024, 256), (4096, 256)),
        (4096, 32_768, (8192, 256), (4096, 512)),
        (2, 1 << 20, (128, 256), (2, 1024)),
        (2, 1 << 27, (8192, 256), (2, 1024)),
    ] {
        let matrix = RowMajor::new(rows, columns);
        let launches = [
            matrix.launch_to_reduce::<f32>(),
            matrix.launch_to_map::<f32>(),
        ];
        assert_eq!(
            launches.map(|launch| shape(launch.tuned_for(H100))),
            [to_reduce, to_map],
            "{matrix:?}"
        );
    }
    for (rows, blocks) in [(4096, 448), (1 << 16, 7936)] {
        assert_eq!(
            ColumnMajor::new(rows, 2000)
                .launch_to_reduce::<f32>()
                .blocks,
            blocks
        );
    }
    for (length, expected) in [
        (0, (1, 256)),
        (8192, (1, 256)),
        (1 << 19, (256, 128)),
        (1 << 20, (256, 256)),
        (1 << 24, (1024, 256)),
        (1 << 28, (3168, 256)),
    ] {
        assert_eq!(shape(LaunchShape::for_array::<f32>(length)), expected);
    }
}

#[test]
fn every_suggestion_fits_its_kernels_registers() {
    for columns in (0..28).map(|power| 3 << power) {
        let matrix = RowMajor::new(100, columns);
        for launch in [
            matrix.launch_to_map::<f32>(),
            matrix.launch_to_reduce::<u8>(),
            LaunchShape::for_array::<f64>(columns),
        ] {
            assert!(launch.threads <= 256, "{launch:?}");
            for registers in 16..=255 {
                let threads = launch.tuned_for(Resources { registers, ..H100 }).threads;
                assert!(threads.next_multiple_of(128) * registers.next_multiple_of(8) <= 1 << 16);
            }
        }
    }
}

#[test]
fn a_smaller_card_gets_fewer_blocks() {
    let launch = LaunchShape::for_array::<f32>(1 << 28);
    assert_eq!(
        launch
            .tuned_for(Resources {
                multiprocessors: 44,
                ..H100
            })
            .blocks,
        launch.blocks / 3
    );
}

#[test]
fn the_workspace_follows_a_changed_shape() {
    let bytes = LaunchShape::workspace_bytes::<f32, Sum>;
    let (mut array, mut rows) = (
        LaunchShape::for_array::<f32>(1 << 20),
        RowMajor::new(1, 1 << 24).launch_to_reduce::<f32>(),
    );
    (array.blocks, rows.blocks) = (1000, 1000);
    assert_eq!(
        [array, rows].map(bytes),
        [bytes(LaunchShape::for_grid(1000, 1)); 2]
    );
}
