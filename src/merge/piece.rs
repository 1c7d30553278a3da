//! A merged text, as a run of agreed text and conflicts.

use super::Side;
use super::indent::Style;
use super::outline::{Kind, Node};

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

    pub fn zip<U>(self, other: Three<U>) -> Three<(T, U)> {
        Three {
            base: (self.base, other.base),
            upstream: (self.upstream, other.upstream),
            ours: (self.ours, other.ours),
        }
    }

    pub fn all(self, mut test: impl FnMut(T) -> bool) -> bool {
        test(self.base) && test(self.upstream) && test(self.ours)
    }

    pub fn as_ref(&self) -> Three<&T> {
        Three {
            base: &self.base,
            upstream: &self.upstream,
            ours: &self.ours,
        }
    }
}

impl<T> Three<Option<T>> {
    pub fn transpose(self) -> Option<Three<T>> {
        Some(Three {
            base: self.base?,
            upstream: self.upstream?,
            ours: self.ours?,
        })
    }
}

impl Three<String> {
    pub fn as_strs(&self) -> Three<&str> {
        self.as_ref().map(String::as_str)
    }
}

impl<'a> Three<&'a str> {
    /// The merged text, unless each side changed it in its own way.
    pub fn undisputed(self) -> Option<&'a str> {
        if self.base == self.upstream || self.ours == self.upstream {
            Some(self.ours)
        } else if self.base == self.ours {
            Some(self.upstream)
        } else {
            None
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

impl Piece {
    pub fn agreed(text: &str) -> Self {
        Self::Agreed(text.to_owned())
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Agreed(text) if text.is_empty())
    }

    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Agreed(text) => vec![text],
            Self::Disputed(Dispute { texts, .. }) => {
                vec![&mut texts.base, &mut texts.upstream, &mut texts.ours]
            }
        }
    }
}

pub fn is_clean(pieces: &[Piece]) -> bool {
    pieces.iter().all(|piece| matches!(piece, Piece::Agreed(_)))
}

pub fn join(pieces: &[Piece], winner: Side) -> String {
    let texts = pieces.iter().map(|piece| match (piece, winner) {
        (Piece::Agreed(text), _) => text.as_str(),
        (Piece::Disputed(dispute), Side::Ours) => &dispute.texts.ours,
        (Piece::Disputed(dispute), Side::Upstream) => &dispute.texts.upstream,
    });
    texts.collect()
}

/// Where in our file the texts that are being merged stand.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// Counted from 0.
    pub our_line: usize,
    /// The YAML path, which is empty at the top.
    pub path: String,
    pub depth: usize,
    /// How to indent what upstream adds, if not as upstream does.
    pub style: Option<Style>,
}

impl Place {
    pub fn inside(&self, node: &Node<'_>, our_line: usize) -> Self {
        let path = match (node.kind, &node.name) {
            (Kind::Entry, Some(key)) if self.path.is_empty() => key.clone(),
            (Kind::Entry, Some(key)) => format!("{}.{key}", self.path),
            (Kind::Item, Some(name)) => format!("{}[{name}]", self.path),
            _ => self.path.clone(),
        };
        Self {
            our_line,
            path,
            depth: self.depth + 1,
            style: self.style,
        }
    }

    /// The place that follows some lines of ours.
    pub fn after(&self, our_text: &str) -> Self {
        Self {
            our_line: self.our_line + our_text.lines().count(),
            ..self.clone()
        }
    }

    pub fn dispute(&self, texts: Three<&str>) -> Piece {
        Piece::Disputed(Dispute {
            texts: texts.map(str::to_owned),
            our_line: self.our_line,
            yaml_path: Some(self.path.clone()).filter(|path| !path.is_empty()),
        })
    }
}
