//! Merges upstream's changed lines into a long string of ours that has changes or expressions of its own.

use std::ops::Range;

use similar::{Algorithm, DiffOp};

use super::Winner;
use crate::diff::UnmergedField;
use crate::edit::{Editor, Refusal, SourceNode};
use crate::model::pattern;
use crate::template::{Purpose, hole};
use crate::yaml::{Span, Style};

const UNCLEAR: Refusal = Refusal("our text does not have the lines around it");

pub fn needs_merging(pending: &UnmergedField<'_>) -> bool {
    let (base, ours) = (pending.change.old, pending.difference.new);
    let is_templated = |it: SourceNode<'_>| {
        // In a block, the lines that do not change keep their own way of escaping braces.
        let has_tags = match it.0.style() {
            Style::Literal => !it.tags().within(&it.range()).is_empty(),
            _ => !it.tags().is_literal(&it.range()),
        };
        has_tags || it.end_in_any_branch() > it.lines().end || it.has_filled_variable()
    };
    pending.is_text()
        && (ours.is_unknown()
            || ours.text() != base.text() && pending.is_edited
            || SourceNode::of(ours).is_ok_and(is_templated))
}

/// A line without its layout, or the comma that JSON needs when another follows.
fn gist(line: &str) -> String {
    line.trim_end()
        .trim_end_matches(',')
        .split_whitespace()
        .collect()
}

fn gists(lines: &[&str]) -> Vec<String> {
    lines.iter().map(|line| gist(line)).collect()
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// Our text, as a literal block in its file.
struct Block<'a> {
    written: SourceNode<'a>,
    lines: Vec<&'a str>,
    /// For each of those, the file's line without its break. A template's statements may stand between them.
    places: Vec<Range<usize>>,
}

impl<'a> Block<'a> {
    fn of(written: SourceNode<'a>) -> Option<Self> {
        let (document, span) = (written.0.document(), written.0.span());
        let lines: Vec<&str> = written.0.text().lines().collect();
        let rest = document
            .text
            .get(span.start as usize..)
            .filter(|_| written.0.style() == Style::Literal)?;
        let starts = rest
            .match_indices('\n')
            .map(|(at, _)| span.start + at as u32 + 1)
            .take(lines.len());
        let place = |start| {
            written.file().line_range(
                document
                    .provenance
                    .place(Span {
                        start,
                        end: start + 1,
                    })
                    .line(),
            )
        };
        let places: Vec<_> = starts.map(place).collect();
        (places.len() == lines.len()).then_some(Self {
            written,
            lines,
            places,
        })
    }

    /// How far the file indents the text.
    fn margin(&self) -> usize {
        let is_literal = |index: &usize| {
            self.written.text()[self.places[*index].clone()].trim() == self.lines[*index].trim()
        };
        let mut lines = (0..self.lines.len()).filter(|index| !self.lines[*index].trim().is_empty());
        let index = lines.clone().find(is_literal).or(lines.next());
        index.map_or(0, |it| {
            indent(&self.written.text()[self.places[it].clone()])
                .saturating_sub(indent(self.lines[it]))
        })
    }

    fn remove(&self, index: usize, editor: &mut Editor<'a>) -> Result<(), Refusal> {
        let place = &self.places[index];
        let tags = self.written.tags();
        let is_escaped = !tags.within(place).is_empty() && tags.is_literal(place);
        if !is_escaped && gist(&self.written.text()[place.clone()]) != gist(self.lines[index]) {
            return Err(Refusal("it is on a line with a template expression"));
        }
        editor.splice(
            self.written,
            place.start..self.written.next_line(place.end),
            String::new(),
        )
    }

    /// Removes a line whose expressions have nothing left to give a value to.
    fn remove_with_expressions(
        &self,
        index: usize,
        editor: &mut Editor<'a>,
    ) -> Result<(), Refusal> {
        let place = &self.places[index];
        let tags = self.written.tags().within(place);
        if !hole::has_holes(self.lines[index])
            || tags.iter().any(|tag| tag.purpose != Purpose::Writes)
        {
            return self.remove(index, editor);
        }
        editor.splice_with_tags(
            self.written,
            place.start..self.written.next_line(place.end),
            String::new(),
        )
    }

    /// The place for new lines that no switch of ours decides on, after this line or else before it.
    fn gap(&self, index: usize, is_after: bool) -> usize {
        let (written, place) = (self.written, &self.places[index]);
        let depth = written.tags().depth(written.range().start);
        match is_after {
            true => written.outside_blocks(written.next_line(place.end), depth),
            false => written.line_start(written.tags().enter(place.start, depth)),
        }
    }
}

/// `winner` settles the lines that both sides changed.
pub fn merge<'a>(
    pending: &UnmergedField<'a>,
    winner: Option<Winner>,
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    let (upstream, ours) = (pending.difference.old, pending.difference.new);
    let Some(block) = Block::of(SourceNode::of(ours)?) else {
        return match winner {
            Some(Winner::Ours) => Ok(()),
            Some(Winner::Upstream) if !ours.text().contains('\n') => {
                editor.set(ours, &upstream.text().into())
            }
            _ => Err(Refusal("our text is not a block of plain lines")),
        };
    };
    let [was, now] =
        [pending.change.old, upstream].map(|node| node.text().lines().collect::<Vec<&str>>());
    let (was_gists, now_gists, own_gists) = (gists(&was), gists(&now), gists(&block.lines));
    let (in_ours, margin) = (align(&was_gists, &own_gists), block.margin());
    let operations = crate::text::align(Algorithm::Patience, &was_gists, &now_gists);
    let changed = operations
        .iter()
        .filter(|operation| !matches!(operation, DiffOp::Equal { .. }));
    let added_lines: Vec<usize> = changed.flat_map(DiffOp::new_range).collect();
    for operation in operations {
        let (old, new) = (operation.old_range(), operation.new_range());
        if let DiffOp::Equal { .. } = operation {
            for (a, b) in old
                .zip(new)
                .filter(|(a, b)| was[*a].ends_with(',') != now[*b].ends_with(','))
            {
                let Some(own) = in_ours[a] else { continue };
                let (end, comma) = (
                    block.places[own].end,
                    if now[b].ends_with(',') { "," } else { "" },
                );
                editor.splice(
                    block.written,
                    end - usize::from(block.lines[own].ends_with(','))..end,
                    comma.to_owned(),
                )?;
            }
            continue;
        }
        // The nearest lines before and after that we left alone, in the base and in ours.
        let before = (0..old.start)
            .rev()
            .find_map(|index| Some((index, in_ours[index]?)));
        let after = (old.end..was.len()).find_map(|index| Some((index, in_ours[index]?)));
        let base_between =
            before.map_or(0, |(index, _)| index + 1)..after.map_or(was.len(), |(index, _)| index);
        let between =
            before.map_or(0, |(_, own)| own + 1)..after.map_or(own_gists.len(), |(_, own)| own);
        let fits = |own: usize, line: usize| pattern::may_equal(&own_gists[own], &now_gists[line]);
        let is_spelled = |own: usize| {
            !hole::has_holes(&own_gists[own]) || pattern::literal_length(&own_gists[own]) > 2
        };
        let has_all = new.clone().all(|line| {
            between
                .clone()
                .any(|own| is_spelled(own) && fits(own, line))
        });
        let untouched: Option<Vec<usize>> = old.clone().map(|index| in_ours[index]).collect();
        let doomed: Vec<usize> = match (untouched, winner) {
            _ if has_all && old.clone().all(|index| in_ours[index].is_none()) => continue,
            (Some(lines), _) => lines,
            (None, Some(Winner::Ours)) => continue,
            (None, Some(_)) if base_between == old => between.collect(),
            (None, Some(_)) if base_between.len() == between.len() => old
                .clone()
                .map(|index| between.start + index - base_between.start)
                .collect(),
            (None, _) => return Err(UNCLEAR),
        };
        // A line with an expression that fits upstream's new line stays as it is.
        let stays = |own: usize| new.clone().find(|line| fits(own, *line));
        let staying: Vec<usize> = doomed.iter().filter_map(|own| stays(*own)).collect();
        for &own in doomed.iter().filter(|own| stays(**own).is_none()) {
            // Where upstream moved or rewrote the line, its new text would take the place of our expression.
            let is_dropped = new.is_empty() && !added_lines.iter().any(|line| fits(own, *line));
            if is_dropped && pattern::literal_length(&own_gists[own]) > 0 {
                block.remove_with_expressions(own, editor)?;
            } else {
                block.remove(own, editor)?;
            }
        }
        let (model, own_model, offset) = match (doomed.first(), before, after) {
            (Some(&first), ..) => (old.start, first, block.places[first].start),
            (_, Some((index, own)), _) if index + 1 == old.start => {
                (index, own, block.gap(own, true))
            }
            (_, _, Some((index, own))) if index == old.end => (index, own, block.gap(own, false)),
            (_, Some((index, own)), _) if winner.is_some() => (index, own, block.gap(own, true)),
            _ => return Err(UNCLEAR),
        };
        let shifted = |line: &str| match line.trim() {
            "" => "\n".to_owned(),
            _ => {
                let width = margin
                    + (indent(block.lines[own_model]) + indent(line))
                        .saturating_sub(indent(was[model]));
                format!("{}{}\n", " ".repeat(width), line.trim_start_matches(' '))
            }
        };
        let added: String = new
            .filter(|line| !staying.contains(line))
            .map(|line| shifted(now[line]))
            .collect();
        editor.splice(
            block.written,
            offset..offset,
            editor.formatter(block.written, offset).finish(&added),
        )?;
    }
    Ok(())
}

/// For each line of the base, the line of ours that is the same or fits it. Both are gists.
fn align(base: &[String], ours: &[String]) -> Vec<Option<usize>> {
    let mut aligned = vec![None; base.len()];
    for operation in crate::text::align(Algorithm::Patience, base, ours) {
        let mut candidates = operation.new_range();
        for index in operation.old_range() {
            aligned[index] = candidates
                .clone()
                .find(|own| pattern::may_equal(&ours[*own], &base[index]));
            candidates.start = aligned[index].map_or(candidates.start, |own| own + 1);
        }
    }
    aligned
}
