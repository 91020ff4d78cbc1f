//! What the reductions should give, computed in order.

use std::num::Wrapping;

use crate::item::Scored;

pub fn total(values: impl IntoIterator<Item = f32>) -> f32 {
    values.into_iter().map(f64::from).sum::<f64>() as f32
}

pub fn sum(values: &[f32]) -> f32 {
    total(values.iter().copied())
}

pub fn max(values: &[f32]) -> f32 {
    values.iter().copied().fold(f32::NAN, f32::max)
}

pub fn min(values: &[f32]) -> f32 {
    values.iter().copied().fold(f32::NAN, f32::min)
}

pub fn wrapping_sum<T>(values: impl Iterator<Item = T>) -> T
where
    Wrapping<T>: std::iter::Sum,
{
    values.map(Wrapping).sum::<Wrapping<T>>().0
}

pub fn argmax(values: &[Scored]) -> Scored {
    values.iter().fold(
        values[0],
        |best, &next| if next.0 > best.0 { next } else { best },
    )
}

pub fn prefix_sums(start: f32, values: &[f32]) -> Vec<f32> {
    let step = |running: &mut f64, &value| {
        *running += f64::from(value);
        Some(*running as f32)
    };
    values.iter().scan(start.into(), step).collect()
}
