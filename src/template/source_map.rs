//! From a variant's text back to the template.

use std::ops::Range;

/// Where a piece of output came from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Located {
    /// Covers the whole tag where the output came from one.
    pub source: Range<usize>,
    /// The output is a verbatim copy of `source`.
    pub literal: bool,
    /// It starts inside an undecided branch.
    pub conditional: bool,
    /// It starts inside a loop, macro or define.
    pub repeated: bool,
    /// It starts inside a branch that depends on the cluster's version or APIs.
    pub by_capability: bool,
    /// It starts in an arm of a conditional inside an expression.
    pub is_arm: bool,
}

/// The origin of each run of a variant's text.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    /// By the offset in the output at which each starts.
    runs: Vec<(usize, Located)>,
}

impl SourceMap {
    /// Whether an arm of a conditional inside an expression wrote part of this output.
    pub fn has_arm(&self, output: Range<usize>) -> bool {
        self.arms_in(output).next().is_some()
    }

    /// The origin of each part of this output that such an arm wrote.
    pub fn arms_in(&self, output: Range<usize>) -> impl Iterator<Item = &Located> {
        let first = self
            .runs
            .partition_point(|(start, _)| *start < output.start);
        self.runs[first..]
            .iter()
            .take_while(move |(start, _)| *start < output.end)
            .map(|(_, origin)| origin)
            .filter(|origin| origin.is_arm)
    }

    /// What a tag wrote, each time that it wrote something. `length` is the whole output's.
    pub fn written_by(
        &self,
        tag: &Range<usize>,
        length: usize,
    ) -> impl Iterator<Item = Range<usize>> {
        let ends = self
            .runs
            .iter()
            .skip(1)
            .map(|(start, _)| *start)
            .chain([length]);
        let own = self
            .runs
            .iter()
            .zip(ends)
            .filter(|((_, origin), _)| !origin.literal && origin.source == *tag);
        own.map(|((start, _), end)| *start..end)
    }

    /// Where each run of the output came from.
    pub fn origins(&self) -> impl Iterator<Item = &Located> {
        self.runs.iter().map(|(_, origin)| origin)
    }

    pub(super) fn push(&mut self, start: usize, origin: Located) {
        self.runs.push((start, origin));
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.runs.shrink_to_fit();
    }

    /// Forgets the output from `length` on.
    pub(super) fn truncate(&mut self, length: usize) {
        while self.runs.pop_if(|(start, _)| *start >= length).is_some() {}
        if let Some((start, origin)) = self.runs.last_mut().filter(|(_, origin)| origin.literal) {
            origin.source.end = origin
                .source
                .end
                .min(origin.source.start + (length - *start));
        }
    }

    /// The origin of a range of the output. The result is on character boundaries if `output` is.
    pub fn locate(&self, output: Range<usize>) -> Located {
        let run_at = |offset| {
            self.runs
                .partition_point(|(start, _)| *start <= offset)
                .saturating_sub(1)
        };
        let end = output.end.max(output.start);
        let (first, last) = (
            run_at(output.start),
            run_at(end.saturating_sub(1).max(output.start)),
        );
        let (Some(head), Some(tail)) = (self.runs.get(first), self.runs.get(last)) else {
            return Located::default();
        };
        let within = |(start, origin): &(usize, Located), offset: usize| {
            let offset = origin
                .source
                .start
                .saturating_add(offset.saturating_sub(*start));
            origin.literal.then_some(offset.min(origin.source.end))
        };
        let from = within(head, output.start).unwrap_or(head.1.source.start);
        let to = within(tail, end).unwrap_or(tail.1.source.end);
        // A loop or a macro can put the end before the start.
        let to = if to < from { head.1.source.end } else { to };
        Located {
            source: from..to,
            literal: head.1.literal && first == last,
            ..head.1
        }
    }
}
