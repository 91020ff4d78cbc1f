//! The steps of a program, chosen at run time. Each row has its own, so neighbours branch apart.

/// A bit of a recipe.
#[derive(Clone, Copy)]
pub enum Step {
    /// Return before anything else.
    Skip,
    /// A commutative reduction.
    Sum,
    /// Load the column that the results so far choose.
    Pick,
    /// An order-sensitive reduction.
    Hash,
    /// What is reduced depends on the results so far.
    Chain,
    /// Return halfway.
    Leave,
    /// The first update.
    Update,
    /// An order-sensitive reduction straight after it.
    HashUpdated,
    /// The second update.
    UpdateAgain,
    /// An order-sensitive reduction straight before it.
    HashOld,
    /// A commutative reduction straight after it.
    MaxUpdated,
    /// Write the output matrix.
    Store,
}

impl Step {
    /// The steps that make no pass over the row, which every program has.
    pub const CHEAP: u32 = Self::RETURNS | 1 << Self::Pick as u32 | 1 << Self::Chain as u32;
    /// The steps that return early.
    pub const RETURNS: u32 = 1 << Self::Skip as u32 | 1 << Self::Leave as u32;

    /// Whether the recipe has it.
    #[inline(always)]
    pub const fn is_in(self, recipe: u32) -> bool {
        recipe >> self as u32 & 1 != 0
    }
}

/// What a reduction mixes into its values, of the results so far.
#[inline(always)]
pub fn link(recipe: u32, carry: u32) -> u32 {
    if Step::Chain.is_in(recipe) { carry } else { 0 }
}
