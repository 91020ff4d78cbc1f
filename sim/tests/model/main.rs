//! Correct kernels pass, and each broken rule is reported with its thread and line.

mod barriers;
mod clusters;
mod collectives;
mod failures;
mod launches;
mod progress;
mod schedules;
mod shared_memory;
mod shared_races;
mod support;
mod warps;
