//! A merged text, as a run of agreed text and conflicts.

/// The same thing on each of the three sides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Three<T> {
    pub base: T,
    pub upstream: T,
    pub ours: T,
}

impl<T> Three<T> {
    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> Three<U> {
        Three {
            base: convert(self.base),
            upstream: convert(self.upstream),
            ours: convert(self.ours),
        }
    }

    pub fn as_ref(&self) -> Three<&T> {
        Three {
            base: &self.base,
            upstream: &self.upstream,
            ours: &self.ours,
        }
    }
}

/// Whole lines of the result.
#[derive(Clone, Debug)]
pub enum Piece {
    Agreed(String),
    Disputed(Dispute),
}

/// Lines that both sides changed, each in its own way.
#[derive(Clone, Debug)]
pub struct Dispute {
    pub texts: Three<String>,
    /// Where our text starts in our file, counted from 0.
    pub our_line: usize,
    pub yaml_path: Option<String>,
}
