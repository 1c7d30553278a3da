//! Ranges of sizes, in arithmetic that stops at the largest number.

#[derive(Clone, Copy)]
pub struct Size {
    pub least: u64,
    pub most: u64,
}

impl Size {
    pub const ONE: Self = Self::exactly(1);
    pub const UNKNOWN: Self = Self::up_to(u64::MAX);

    pub const fn exactly(size: u64) -> Self {
        Self {
            least: size,
            most: size,
        }
    }

    pub const fn up_to(most: u64) -> Self {
        Self { least: 0, most }
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            most: self.most.max(other.most),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            least: self.least.saturating_add(other.least),
            most: self.most.saturating_add(other.most),
        }
    }

    pub fn times(self, other: Self) -> Self {
        Self {
            least: self.least.saturating_mul(other.least),
            most: self.most.saturating_mul(other.most),
        }
    }

    /// The most that it costs at this rate for each unit.
    pub fn at(self, rate: f64) -> u64 {
        (self.most as f64 * rate).ceil() as u64
    }

    /// The cost of one pass over a string.
    pub fn scan(self) -> u64 {
        self.at(0.1)
    }
}

/// The sizes of what a computed list or map holds.
#[derive(Clone, Copy)]
pub struct EntrySizes {
    pub is_list: bool,
    pub keys: Size,
    pub values: Size,
}

impl EntrySizes {
    pub fn union(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        a.zip(b).map(|(a, b)| Self {
            keys: a.keys.union(b.keys),
            values: a.values.union(b.values),
            ..a
        })
    }
}
