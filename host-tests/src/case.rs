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
    /// Why the sanitizers skip it.
    pub unsanitized: Option<&'static str>,
}

impl Case {
    pub fn module(&self) -> &str {
        self.name.split_once('/').expect("names have a module").0
    }

    pub fn gpu_only(&mut self, reason: &'static str) -> &mut Self {
        self.gpu_only = Some(reason);
        self
    }

    pub fn unsanitized(&mut self, reason: &'static str) -> &mut Self {
        self.unsanitized = Some(reason);
        self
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
            unsanitized: None,
        })
    }
}

/// Adds a case for each kernel of a family. The body may name the type by its alias:
/// `add_each!(table, k::block_sum<T in [u32, u64]>, |run, kernel| ..)`.
macro_rules! add_each {
    ($table:expr, $module:ident::$name:ident<$alias:ident in [$($type:ident),+ $(,)?]>, $body:expr) => {
        pastey::paste! {$({
            #[allow(dead_code)]
            type $alias = $type;
            $table.add($module::[<$name _ $type:snake>], $body);
        })+}
    };
}
