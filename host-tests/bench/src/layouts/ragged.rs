//! The lengths of ragged rows.

use fastrand::Rng;

/// The row of rank `k` has a share of `k^-0.8`: the tail of a Pareto distribution of index 1.25.
const POWER: f64 = -0.8;

#[derive(Clone, Copy, PartialEq)]
pub enum Lengths {
    Even,
    /// The middle row has a quarter of all values.
    OneHuge,
    PowerLaw,
    /// The longest first.
    SortedPowerLaw,
    /// Nine rows in ten are empty.
    MostlyEmpty,
}

impl Lengths {
    pub const ALL: [Self; 5] = [
        Self::Even,
        Self::OneHuge,
        Self::PowerLaw,
        Self::SortedPowerLaw,
        Self::MostlyEmpty,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Even => "even",
            Self::OneHuge => "one_huge",
            Self::PowerLaw => "power_law",
            Self::SortedPowerLaw => "sorted_power_law",
            Self::MostlyEmpty => "mostly_empty",
        }
    }

    /// The offsets of `rows` rows that hold `values` in all, which are the same at each call.
    pub fn offsets(self, rows: u64, values: u64) -> Vec<u32> {
        let mut rng = Rng::with_seed(rows);
        let weight = |row: u64| match self {
            Self::Even => 1.0,
            Self::OneHuge => rng.f64(),
            Self::PowerLaw | Self::SortedPowerLaw => ((row + 1) as f64).powf(POWER),
            Self::MostlyEmpty => f64::from(rng.u32(..10) == 0),
        };
        let mut weights: Vec<f64> = (0..rows).map(weight).collect();
        if self == Self::PowerLaw {
            rng.shuffle(&mut weights);
        } else if self == Self::OneHuge {
            let middle = weights.len() / 2;
            weights[middle] = (weights.iter().sum::<f64>() - weights[middle]) / 3.0;
        }
        let scale = values as f64 / weights.iter().sum::<f64>();
        let ends = weights.iter().scan(0.0, |sum, weight| {
            *sum += weight;
            Some((*sum * scale).round() as u32)
        });
        std::iter::once(0).chain(ends).collect()
    }
}
