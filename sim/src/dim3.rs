//! Shapes of grids and blocks.

use std::fmt;

/// The extent of a grid or a block. Dimensions left out of a conversion are 1.
///
/// ```
/// use cuda_reduce_sim::Dim3;
///
/// assert_eq!(Dim3::from((8, 4)), Dim3 { x: 8, y: 4, z: 1 });
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dim3 {
    /// The dimension that varies fastest with rank.
    pub x: u32,
    /// The middle dimension.
    pub y: u32,
    /// The dimension that varies slowest with rank.
    pub z: u32,
}

impl Dim3 {
    /// Saturates, so that any shape can be compared with a limit.
    pub(crate) fn volume(self) -> u32 {
        self.x.saturating_mul(self.y).saturating_mul(self.z)
    }

    pub(crate) fn fits_in(self, limit: Self) -> bool {
        self.x <= limit.x && self.y <= limit.y && self.z <= limit.z
    }

    /// How many whole `part`s fit along each dimension.
    pub(crate) fn in_units_of(self, part: Self) -> Self {
        (self.x / part.x, self.y / part.y, self.z / part.z).into()
    }

    pub(crate) fn rank_of(self, [x, y, z]: [u32; 3]) -> u32 {
        x + self.x * (y + self.y * z)
    }

    pub(crate) fn index_of(self, rank: u32) -> [u32; 3] {
        let row = rank / self.x;
        [rank % self.x, row % self.y, row / self.y]
    }
}

impl From<u32> for Dim3 {
    fn from(x: u32) -> Self {
        Self { x, y: 1, z: 1 }
    }
}

impl From<(u32, u32)> for Dim3 {
    fn from((x, y): (u32, u32)) -> Self {
        Self { x, y, z: 1 }
    }
}

impl From<(u32, u32, u32)> for Dim3 {
    fn from((x, y, z): (u32, u32, u32)) -> Self {
        Self { x, y, z }
    }
}

impl From<[u32; 3]> for Dim3 {
    fn from([x, y, z]: [u32; 3]) -> Self {
        Self { x, y, z }
    }
}

impl From<Dim3> for [u32; 3] {
    fn from(Dim3 { x, y, z }: Dim3) -> Self {
        [x, y, z]
    }
}

impl fmt::Display for Dim3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} x {} x {}", self.x, self.y, self.z)
    }
}
