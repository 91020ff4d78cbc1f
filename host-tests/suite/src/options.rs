//! The options of `test`, the same from xtask and from a bundle.

use clap::Parser;

/// Which tests run, and how.
#[derive(Parser, Clone, Debug, PartialEq)]
pub struct TestOptions {
    /// Run the tests whose name contains every one of these, such as `sim/ block_sum`.
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    /// A filter must be the whole name.
    #[arg(long)]
    pub exact: bool,
    /// Fail if there is no GPU.
    #[arg(long)]
    pub gpu: bool,
    /// Also run the light sweep under compute-sanitizer's four tools. Implies --gpu.
    #[arg(long)]
    pub sanitize: bool,
    /// With no GPU and no filter, add what takes minutes: every architecture's PTX checks, and the
    /// simulator's sm_70 and slowest modules.
    #[arg(long)]
    pub all: bool,
    /// Sweep every block size, row length and launch shape on the simulator, as on a GPU.
    #[arg(long, conflicts_with = "light")]
    pub exhaustive: bool,
    /// Sweep fewer of them on a GPU, as on the simulator.
    #[arg(long)]
    pub light: bool,
    /// Seeds the inputs and the simulator's thread orders.
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
    /// Seconds after which a GPU launch counts as hung. The simulator and the sanitizers get ten
    /// times as long.
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    pub timeout: u32,
}

impl Default for TestOptions {
    fn default() -> Self {
        Self::parse_from(["test"])
    }
}

impl TestOptions {
    /// Whether the test of this name is to run.
    pub fn selects(&self, name: &str) -> bool {
        self.filters.iter().all(|filter| match self.exact {
            true => name == filter,
            false => name.contains(filter.as_str()),
        })
    }

    /// Whether to leave out what takes minutes.
    pub fn is_quick(&self, has_gpu: bool) -> bool {
        !(has_gpu || self.all || self.exhaustive) && self.filters.is_empty()
    }

    /// The arguments that parse back into these options. They must come last on a command line.
    pub fn to_args(&self) -> Vec<String> {
        let mut args = vec![
            "--seed".into(),
            self.seed.to_string(),
            "--timeout".into(),
            self.timeout.to_string(),
        ];
        let flags = [
            ("--gpu", self.gpu),
            ("--sanitize", self.sanitize),
            ("--all", self.all),
            ("--exhaustive", self.exhaustive),
            ("--light", self.light),
            ("--exact", self.exact),
        ];
        args.extend(flags.iter().filter(|flag| flag.1).map(|flag| flag.0.into()));
        args.push("--".into());
        args.extend(self.filters.iter().cloned());
        args
    }

    /// A shell command that starts with `program` and runs the named test alone.
    pub fn repeat_command(&self, program: &[String], name: &str) -> String {
        let alone = Self {
            filters: vec![name.into()],
            exact: true,
            ..self.clone()
        };
        shell_words::join(program.iter().chain(&alone.to_args()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> TestOptions {
        TestOptions::parse_from(shell_words::split(line).unwrap())
    }

    #[test]
    fn every_filter_must_match() {
        let options = parse("test sim/ sum");
        assert!(options.selects("sim/sm_70/collectives/block_sum_u32"));
        assert!(!options.selects("sim/sm_70/collectives/block_max_u32"));
        assert!(!parse("test --exact sum").selects("sum_u32"));
    }

    #[test]
    fn the_repeat_command_keeps_options_and_awkward_names() {
        let name = "--gpu; $(rm x) 'quoted'";
        let options = parse("test --light --seed 7 other");
        let repeat = parse(&options.repeat_command(&["a b".into()], name));
        assert_eq!(repeat.filters, [name]);
        assert_eq!((repeat.seed, repeat.light, repeat.gpu), (7, true, false));
    }
}

/// The options of `bench`.
#[derive(clap::Args)]
pub struct BenchOptions {
    /// Time only the cases whose `suite/case` name contains every one of these. Commas separate
    /// alternatives, as in `/768/,/1024/`. Names in `fused` end in `/latency` or `/throughput`.
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    /// Where to write the results.
    #[arg(long, value_name = "FILE", default_value = "bench.csv")]
    pub csv: std::path::PathBuf,
    /// A Python that has PyTorch and Triton. If it has not, those peers are skipped.
    #[arg(long, value_name = "PROGRAM", default_value = "python3")]
    pub python: std::path::PathBuf,
}
