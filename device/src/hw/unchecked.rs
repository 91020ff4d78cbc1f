//! What the simulator checks, where there is none.

/// Marks a collective call, whose threads must agree on the type `Signature`.
pub struct Collective;

#[inline(always)]
#[expect(clippy::extra_unused_type_parameters, reason = "the simulator uses it")]
pub fn enter<Signature>(_name: &'static str) -> Collective {
    Collective
}

impl Collective {
    #[inline(always)]
    pub fn of_whole_grid(self) -> Self {
        self
    }
}

pub const IS_SIMULATED: bool = false;

#[inline(always)]
pub fn with_common_operator<R>(
    _operand: impl Iterator<Item = u32>,
    _apply: impl FnOnce(&[u32], &[u32], &mut dyn FnMut(u32)),
    collective: impl FnOnce() -> R,
) -> R {
    collective()
}

pub fn report_global_race(_reason: &'static str) {}

/// The block that a shared array belongs to.
#[derive(Clone, Copy)]
pub struct Owner;

impl Owner {
    #[inline(always)]
    pub fn current() -> Self {
        Self
    }

    #[inline(always)]
    pub fn check(self) {}
}
