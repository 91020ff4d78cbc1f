//! A case, and the table that collects them.

use cuda_reduce_kernels::Kernel;

use crate::run::Run;

/// A test that runs unchanged on the simulator and on the GPU.
pub struct Case {
    /// `module/name`, after the PTX module whose kernels it launches.
    pub name: String,
    pub body: Box<dyn Fn(&Run) + Sync>,
    /// Why the simulator skips it.
    pub gpu_only: Option<&'static str>,
    /// It takes GiB or very many launches, so only a GPU with no sanitizer runs it.
    pub is_huge: bool,
    /// Its kernel is left out of debug builds.
    pub is_optimized_only: bool,
}

impl Case {
    pub fn module(&self) -> &str {
        self.name.split_once('/').expect("names have a module").0
    }

    pub fn gpu_only(&mut self, reason: &'static str) -> &mut Self {
        self.gpu_only = Some(reason);
        self
    }

    pub fn huge(&mut self) -> &mut Self {
        self.is_huge = true;
        self.gpu_only("too large for the simulator")
    }

    pub fn optimized_only(&mut self) -> &mut Self {
        self.is_optimized_only = true;
        self
    }

    /// Whether it ends by killing its GPU context, and so should not share one.
    pub fn traps(&self) -> bool {
        self.name.ends_with("_traps")
    }
}

#[derive(Default)]
pub struct Table(pub Vec<Case>);

impl Table {
    /// Adds a case that is named after its kernel.
    pub fn add<P: Copy + 'static>(
        &mut self,
        kernel: Kernel<P>,
        body: impl Fn(&Run, Kernel<P>) + Sync + 'static,
    ) -> &mut Case {
        self.add_named(kernel.name, kernel, body)
    }

    /// Adds a case with a name of its own, for a kernel that has several.
    pub fn add_named<P: Copy + 'static>(
        &mut self,
        name: &str,
        kernel: Kernel<P>,
        body: impl Fn(&Run, Kernel<P>) + Sync + 'static,
    ) -> &mut Case {
        let name = format!("{}/{name}", kernel.module());
        self.push(name, Box::new(move |run| body(run, kernel)))
    }

    fn push(&mut self, name: String, body: Box<dyn Fn(&Run) + Sync>) -> &mut Case {
        assert!(
            self.0.iter().all(|case| case.name != name),
            "two cases are named {name}"
        );
        self.0.push_mut(Case {
            name,
            body,
            gpu_only: None,
            is_huge: false,
            is_optimized_only: false,
        })
    }
}
