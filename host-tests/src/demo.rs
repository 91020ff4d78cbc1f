//! Runs the example kernels, checks them, and shows their results.

use anyhow::{Context, Result, bail};
use cuda_reduce::sim::Isa;
use cuda_reduce_suite::{Outcome, TestOptions};

use crate::cases::examples::DEMOS;
use crate::device::{Card, Device, Gpu, PtxDir, Simulator};
use crate::run::Run;
use cuda_reduce_suite::watchdog::Watchdog;

pub fn run(ptx: &PtxDir) -> Result<()> {
    let device = choose_device(ptx)?;
    let options = TestOptions::default();
    for (title, demo) in DEMOS {
        println!("\n{title}");
        let watchdog = Watchdog::start(options.timeout.into(), |problem| println!("{problem}"));
        let show = |run: &Run| demo(run).iter().for_each(|line| println!("  {line}"));
        if let Outcome::Failed(problem) = Run::execute(title, &*device, &options, watchdog, &show) {
            bail!(problem);
        }
    }
    println!("\nEvery result matches its sequential reference.");
    Ok(())
}

fn choose_device(ptx: &PtxDir) -> Result<Box<dyn Device>> {
    match Card::find() {
        Ok(card) => {
            let builds = ptx.builds()?.into_iter();
            let runnable = builds.filter(|&build| build.optimized && card.runs(build));
            let build = runnable.max_by_key(|build| build.arch);
            let build = build.with_context(|| format!("no build runs on {card}"))?;
            println!("Running the {build} build on the GPU: {card}");
            Ok(Box::new(Gpu::open(ptx, build)?))
        }
        Err(error) => {
            println!("Running on the CPU simulator, as there is {error}");
            Ok(Box::new(Simulator(Isa::Sm90)))
        }
    }
}
