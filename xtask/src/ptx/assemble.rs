//! Assembles PTX with ptxas, and checks the memory that it reports for each kernel.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use anyhow::{Result, ensure};
use xshell::cmd;

use super::Unit;
use crate::shell;

const SHARED_BYTES: u32 = 9 * 1024;
const SHARED_BYTES_FOR_NARROW_VALUES: u32 = 4608;
/// What groups of warps add, at most.
const GROUP_SCRATCH_BYTES: u32 = 16 * 1024;
/// What a kernel declares for a handle of its own.
const HANDLE_SCRATCH_BYTES: u32 = 1024;
const NARROW_TYPES: [&str; 9] = ["i8", "u8", "i16", "u16", "f16", "bf16", "i32", "u32", "f32"];

/// What `ptxas --verbose` says of this PTX. It is slow, so the last answer is kept.
pub fn log(ptxas: &Path, unit: &Unit, ptx: &str) -> Result<String> {
    let shell = shell()?;
    let key = BuildHasherDefault::<DefaultHasher>::default().hash_one((ptxas, ptx));
    let (header, log_file) = (format!("{key}\n"), unit.cached_ptx().with_extension("log"));
    if let Ok(log) = shell.read_file(&log_file)
        && log.starts_with(&header)
    {
        return Ok(log);
    }
    let (arch, input) = (unit.build.arch.to_string(), unit.cached_ptx());
    let cubin = input.with_extension("cubin");
    let command = cmd!(
        shell,
        "{ptxas} --verbose --gpu-name sm_{arch} -o {cubin} {input}"
    );
    let output = command.quiet().ignore_status().output()?;
    let log = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "ptxas failed:\n{log}");
    let log = header + &log;
    shell.write_file(log_file, &log)?;
    Ok(log)
}

pub fn find_excess(log: &str, optimized: bool) -> Vec<String> {
    let mut problems = Vec::new();
    let mut kernel = None;
    for line in log.lines() {
        if let Some((_, rest)) = line.split_once("Compiling entry function '") {
            kernel = rest.split('\'').next();
        }
        let name = kernel.unwrap_or("a function");
        for local in ["stack frame", "spill stores", "spill loads"] {
            if optimized
                && !name.contains("spilling")
                && let bytes @ 1.. = bytes_of(line, local)
            {
                problems.push(format!("{name}: {bytes} bytes of local memory ({local})"));
            }
        }
        let (bytes, limit) = (bytes_of(line, "smem"), shared_limit(name));
        if bytes > limit {
            problems.push(format!(
                "{name}: {bytes} bytes of shared memory, over {limit}"
            ));
        }
    }
    if kernel.is_none() {
        problems.push("the module has no kernel".into());
    }
    problems
}

/// The 8 of `8 bytes smem`. ptxas leaves out what is not used.
pub fn bytes_of(line: &str, what: &str) -> u32 {
    let before = line.split_once(&format!(" bytes {what}"));
    let number = before.and_then(|(before, _)| before.rsplit(' ').next());
    number.map_or(0, |number| number.parse().expect("ptxas prints a number"))
}

/// A kernel's name says how much shared memory it may use: docs/harness.md has the table.
fn shared_limit(kernel: &str) -> u32 {
    let words: Vec<_> = kernel.split('_').collect();
    match words[..] {
        _ if words.contains(&"tile") => u32::MAX,
        ["warp", ..] => 0,
        ["warps", ..] => SHARED_BYTES + GROUP_SCRATCH_BYTES,
        _ if words.contains(&"cluster") && words.contains(&"wide") => SHARED_BYTES + 512,
        _ if words.contains(&"scratch") => SHARED_BYTES + HANDLE_SCRATCH_BYTES,
        [.., last]
            if NARROW_TYPES.contains(&last)
                && !words.contains(&"wide")
                && !words.contains(&"variance") =>
        {
            SHARED_BYTES_FOR_NARROW_VALUES
        }
        _ => SHARED_BYTES,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn log(kernel: &str, spilled: u32, shared: u32) -> String {
        format!(
            "ptxas info    : Compiling entry function '{kernel}' for 'sm_90'\n\
             ptxas info    : Function properties for {kernel}\n    \
             0 bytes stack frame, {spilled} bytes spill stores, 0 bytes spill loads\n\
             ptxas info    : Used 10 registers, used 1 barriers, {shared} bytes smem\n"
        )
    }

    #[test]
    fn the_name_sets_the_limit_on_shared_memory() {
        for (kernel, limit) in [
            ("warp_sum_f32", 0),
            ("block_sum_f32", 4608),
            ("block_sum_f64", 9216),
            ("wide_argmax_f32", 9216),
            ("scratch_handle_of_64", 10_240),
            ("warps_of_64_in_960", 25_600),
        ] {
            assert!(find_excess(&log(kernel, 0, limit), true).is_empty());
            assert!(find_excess(&log(kernel, 0, limit + 1), true)[0].starts_with(kernel));
        }
        assert!(find_excess(&log("tile_max_f32", 0, 40_000), true).is_empty());
    }

    #[test]
    fn only_a_debug_build_may_use_local_memory() {
        assert!(find_excess(&log("sum", 8, 0), true)[0].contains("8 bytes of local"));
        assert!(find_excess(&log("sum", 8, 0), false).is_empty());
    }

    #[test]
    fn an_empty_module_is_a_problem() {
        assert_eq!(find_excess("", true), ["the module has no kernel"]);
    }
}
