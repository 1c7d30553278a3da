//! A node in the file that the user edits.

use std::ops::Range;
use std::sync::Arc;

use super::Refusal;
use crate::model::{Node, Provenance};
use crate::template::Dialect;
use crate::text::File;
use crate::yaml::Style;

#[derive(Clone, Copy)]
pub struct Written<'a>(pub Node<'a>);

impl<'a> Written<'a> {
    /// Refuses a node that does not have one place of its own.
    pub fn of(node: Node<'a>) -> Result<Self, Refusal> {
        let node = match &node.document().provenance {
            Provenance::Built(builder) => {
                builder.source(node).ok_or(Refusal("its place in the build's sources is not exact"))?
            }
            _ => node,
        };
        if node.document().tree.is_alias(node.id()) {
            return Err(Refusal("it comes from an anchor"));
        }
        if node.located().is_some_and(|located| located.repeated) {
            return Err(Refusal("a loop or a macro writes it"));
        }
        Ok(Self(node))
    }

    pub fn file(self) -> &'a Arc<File> {
        self.0.document().provenance.file()
    }

    pub fn text(self) -> &'a str {
        &self.file().text
    }

    pub fn dialect(self) -> Option<Dialect> {
        self.0.document().provenance.template().map(|template| template.dialect)
    }

    pub fn range(self) -> Range<usize> {
        let range = self.0.document().provenance.place(self.0.span()).range();
        // A block scalar's span may take in its last line break.
        range.start..range.start + self.text()[range].trim_end_matches(['\n', '\r']).len()
    }

    pub fn key(self) -> Option<Self> {
        self.0.key().map(Self)
    }

    pub fn parent(self) -> Option<Self> {
        self.0.parent().map(Self)
    }

    pub fn is_flow(self) -> bool {
        self.0.style() == Style::Flow
    }

    pub fn is_in_flow(self) -> bool {
        self.parent().is_some_and(Self::is_flow)
    }

    /// The values of a mapping or the items of a list, without those that a merge key brings in.
    pub fn children(self) -> Vec<Self> {
        let own = self
            .0
            .entries()
            .map(|(_, value)| value)
            .filter(|value| value.key().is_some_and(|key| !key.document().tree.is_alias(key.id())));
        own.chain(self.0.items()).map(Self).collect()
    }

    /// From its key or its dash to the end of its value.
    pub fn entry(self) -> Range<usize> {
        let range = self.range();
        let start = match self.key() {
            Some(key) => key.range().start,
            None if self.is_in_flow() || self.parent().is_none() => range.start,
            None => self.text()[..range.start].rfind('-').unwrap_or(range.start),
        };
        start..range.end.max(self.key().map_or(0, |key| key.range().end + 1))
    }

    pub fn line_start(self, offset: usize) -> usize {
        self.file().line_range(self.file().line_of(offset)).start
    }

    /// Where the line after this offset's starts.
    pub fn next_line(self, offset: usize) -> usize {
        self.text()[offset..].find('\n').map_or(self.text().len(), |at| offset + at + 1)
    }

    pub fn column(self, offset: usize) -> usize {
        offset - self.line_start(offset)
    }

    pub fn starts_line(self, offset: usize) -> bool {
        self.text()[self.line_start(offset)..offset].trim().is_empty()
    }
}
