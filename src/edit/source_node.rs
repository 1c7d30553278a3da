//! A node in the file that the user edits.

use std::ops::Range;
use std::sync::Arc;

use super::Refusal;
use crate::model::{Node, Provenance};
use crate::template::{Dialect, Tags};
use crate::text::File;
use crate::yaml::{Span, Style};

#[derive(Clone, Copy)]
pub struct SourceNode<'a>(pub Node<'a>);

impl<'a> SourceNode<'a> {
    /// Refuses a node that does not have one place of its own.
    pub fn of(node: Node<'a>) -> Result<Self, Refusal> {
        let node = match &node.document().provenance {
            Provenance::Built(tracer) => tracer
                .source(node)
                .ok_or(Refusal("its place in the build's sources is not exact"))?,
            _ => node,
        };
        if node.document().root().at("sops.mac").exists() {
            return Err(Refusal(
                "SOPS encrypted its file, and would refuse it after any edit but its own",
            ));
        }
        if [Some(node), node.key()]
            .into_iter()
            .flatten()
            .any(|part| part.document().tree.is_alias(part.id()))
        {
            return Err(Refusal("it comes from an anchor"));
        }
        // A loop may write all that a collection holds, and leave room for more.
        let is_collection = node.style() == Style::Block && node.len() > 0;
        if node
            .key()
            .filter(|_| is_collection)
            .unwrap_or(node)
            .located()
            .is_some_and(|located| located.repeated)
        {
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
        self.0
            .document()
            .provenance
            .template()
            .map(|template| template.dialect)
    }

    pub fn tags(self) -> &'a Tags {
        self.0
            .document()
            .provenance
            .template()
            .map_or(Tags::NONE, |template| &template.tags)
    }

    /// Whether `--var` has filled a `${NAME}` in it, so that the file says more than the value does.
    pub fn has_filled_variable(self) -> bool {
        let is_filled = |node: Node<'_>| {
            let written = node
                .document()
                .text
                .get(node.span().start as usize..node.span().end as usize);
            !node.is_map()
                && !node.is_list()
                && written.unwrap_or_default().matches('$').count()
                    > node.text().matches('$').count()
        };
        self.0.descendants().chain([self.0]).any(is_filled)
    }

    pub fn range(self) -> Range<usize> {
        let range = self.0.document().provenance.place(self.0.span()).range();
        // A block scalar's span may take in its last line break.
        range.start
            ..range.start
                + self
                    .text()
                    .get(range)
                    .unwrap_or_default()
                    .trim_end_matches(['\n', '\r'])
                    .len()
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
        let own = self.0.entries().map(|(_, value)| value).filter(|value| {
            value
                .key()
                .is_some_and(|key| !key.document().tree.is_alias(key.id()))
        });
        own.chain(self.0.items()).map(Self).collect()
    }

    /// From its key or its dash to the end of its value.
    pub fn entry(self) -> Range<usize> {
        let range = self.range();
        let start = match self.key() {
            Some(key) => key.range().start,
            None if self.is_in_flow() || self.parent().is_none() => range.start,
            None => self.dash().unwrap_or(range.start),
        };
        let colon = self
            .key()
            .map(|key| key.range().end)
            .filter(|end| self.text()[*end..].starts_with(':'));
        start..range.end.max(colon.map_or(start, |at| at + 1))
    }

    /// An anchor, a comment or a template's tag between an item and its dash may hold dashes too.
    fn dash(self) -> Option<usize> {
        let document = self.0.document();
        let before = document.text.get(..self.0.span().start as usize)?;
        let is_indicator = |at: &usize| {
            let lead = before[..*at].rsplit('\n').next().unwrap_or_default();
            lead.chars().all(|c| " -?:".contains(c))
                && before[at + 1..]
                    .chars()
                    .next()
                    .is_none_or(char::is_whitespace)
        };
        let at = before
            .rmatch_indices('-')
            .map(|(at, _)| at)
            .find(is_indicator)? as u32;
        Some(
            document
                .provenance
                .place(Span {
                    start: at,
                    end: at + 1,
                })
                .range()
                .start,
        )
    }

    pub fn line_start(self, offset: usize) -> usize {
        self.file().line_range(self.file().line_of(offset)).start
    }

    /// Where the line after this offset's starts.
    pub fn next_line(self, offset: usize) -> usize {
        self.text()[offset..]
            .find('\n')
            .map_or(self.text().len(), |at| offset + at + 1)
    }

    pub fn column(self, offset: usize) -> usize {
        offset - self.line_start(offset)
    }

    pub fn starts_line(self, offset: usize) -> bool {
        self.text()[self.line_start(offset)..offset]
            .trim()
            .is_empty()
    }
}
