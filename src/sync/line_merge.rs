//! Merges upstream's changed lines into a long string in ours (the user's copy of upstream) that has changes or
//! template expressions of its own.
//!
//! It is a three-way merge like diff3's, on lines without their white space and trailing commas. A line of ours with a
//! hole, the marker for an expression's unknown value, matches any line that it could render as. The lines of the base,
//! upstream's previous release, are aligned with ours and with upstream's. Then, for each hunk that upstream changed:
//!
//! 1. Skip it if ours has the change already.
//! 2. Find our lines that correspond to the base's. If we changed those too, the side that `--take` chose wins.
//! 3. Remove those lines, except for any that could render as one of upstream's new lines.
//! 4. Insert upstream's other new lines, indented as ours are.

use std::ops::Range;

use similar::{Algorithm, DiffOp, DiffTag};

use super::literal_block::{LiteralBlock, normalized_line};
use super::scope::Winner;
use super::unmerged::Sides;
use crate::diff::UnmergedField;
use crate::edit::{Editor, Refusal, SourceNode};
use crate::model::pattern;
use crate::template::hole;
use crate::text::{align, indentation};
use crate::yaml::Style;

const NO_CONTEXT: Refusal = Refusal("our text does not have the lines around it");

/// Whether a field is a text that cannot simply be replaced, because ours has edits or template code in it.
pub fn needs_merging(field: &UnmergedField<'_>) -> bool {
    if !field.is_text() {
        return false;
    }

    let Sides { base, ours, .. } = Sides::of(field);
    let has_our_edits = field.is_edited && ours.text() != base.text();
    ours.is_unknown() || has_our_edits || SourceNode::of(ours).is_ok_and(is_templated)
}

/// Whether a scalar's source has template code that its value does not show: `{{ }}` tags, lines in another branch, or
/// a variable that was filled in.
fn is_templated(scalar: SourceNode<'_>) -> bool {
    // In a block even an escaped brace counts, so that the lines that do not change keep their own way of escaping.
    let has_tags = if scalar.0.style() == Style::Literal {
        !scalar.tags().within(&scalar.range()).is_empty()
    } else {
        !scalar.tags().is_literal(&scalar.range())
    };
    if has_tags {
        return true;
    }

    let is_longer_in_another_branch = scalar.end_in_any_branch() > scalar.lines().end;
    is_longer_in_another_branch || scalar.has_filled_variable()
}

/// Merges upstream's changes into our text. `winner` settles the lines that both sides changed.
pub fn merge<'a>(
    field: &UnmergedField<'a>,
    winner: Option<Winner>,
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    let sides = Sides::of(field);
    let Some(block) = LiteralBlock::of(SourceNode::of(sides.ours)?) else {
        return take_winner_whole(sides, winner, editor);
    };

    let merge = LineMerge::new(sides, block, winner);
    let is_laid_out_as_base = merge.is_laid_out_as_base();

    for run in &merge.base_to_upstream {
        if run.tag() == DiffTag::Equal {
            merge.take_commas(run, editor)?;
            if is_laid_out_as_base {
                merge.take_indentation(run, editor)?;
            }
        } else {
            merge.take_hunk(&merge.hunk_of(run), editor)?;
        }
    }
    Ok(())
}

/// Settles a text of ours that cannot be edited line by line. Upstream's replaces it only if ours is a single line.
fn take_winner_whole<'a>(
    sides: Sides<'a>,
    winner: Option<Winner>,
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    match winner {
        Some(Winner::Ours) => Ok(()),
        Some(Winner::Upstream) if !sides.ours.text().contains('\n') => {
            editor.set(sides.ours, &sides.upstream.text().into())
        }
        _ => Err(Refusal("our text is not a block of plain lines")),
    }
}

/// The three texts, and how their lines correspond. Everywhere a line is known by its index in its text.
struct LineMerge<'a> {
    base_lines: Vec<&'a str>,
    upstream_lines: Vec<&'a str>,
    ours: LiteralBlock<'a>,
    upstream_normalized: Vec<String>,
    our_normalized: Vec<String>,
    /// The runs of equal and of changed lines that lead from the base to upstream.
    base_to_upstream: Vec<DiffOp>,
    /// For each line of the base, our line for it. `None` where we changed or removed it.
    base_to_ours: Vec<Option<usize>>,
    /// Upstream's lines in all the hunks.
    added_upstream: Vec<usize>,
    /// How far our file indents the text.
    margin: usize,
    winner: Option<Winner>,
}

/// A run of the base's lines that upstream replaced. Either run may be empty.
struct Hunk {
    base: Range<usize>,
    upstream: Range<usize>,
    /// The nearest line before the run that we left alone.
    before: Option<Anchor>,
    /// The nearest line after the run that we left alone.
    after: Option<Anchor>,
}

/// A line of the base, and the line of ours that corresponds to it.
#[derive(Clone, Copy)]
struct Anchor {
    base: usize,
    ours: usize,
}

/// Where the new lines of a hunk go.
struct Insertion {
    /// An offset in our file.
    offset: usize,
    /// A line nearby, which shows how our indentation differs from upstream's.
    indent_like: Anchor,
}

impl<'a> LineMerge<'a> {
    fn new(sides: Sides<'a>, ours: LiteralBlock<'a>, winner: Option<Winner>) -> Self {
        let base_lines: Vec<&str> = sides.base.text().lines().collect();
        let upstream_lines: Vec<&str> = sides.upstream.text().lines().collect();

        let base_normalized = normalized(&base_lines);
        let upstream_normalized = normalized(&upstream_lines);
        let our_normalized = normalized(&ours.lines);

        let base_to_ours = match_lines(&base_normalized, &our_normalized);
        let base_to_upstream = align(Algorithm::Patience, &base_normalized, &upstream_normalized);

        let mut added_upstream = Vec::new();
        for run in &base_to_upstream {
            if run.tag() != DiffTag::Equal {
                added_upstream.extend(run.new_range());
            }
        }

        Self {
            margin: ours.margin(),
            base_lines,
            upstream_lines,
            ours,
            upstream_normalized,
            our_normalized,
            base_to_upstream,
            base_to_ours,
            added_upstream,
            winner,
        }
    }

    /// In a run of lines that are otherwise equal, adds and removes trailing commas as upstream did.
    fn take_commas(&self, run: &DiffOp, editor: &mut Editor<'a>) -> Result<(), Refusal> {
        for (base_line, upstream_line) in run.old_range().zip(run.new_range()) {
            let had_comma = self.base_lines[base_line].ends_with(',');
            let has_comma = self.upstream_lines[upstream_line].ends_with(',');

            if had_comma != has_comma
                && let Some(our_line) = self.base_to_ours[base_line]
            {
                self.ours.set_trailing_comma(our_line, has_comma, editor)?;
            }
        }
        Ok(())
    }

    /// Whether ours has as many lines as the base, and has indented none of the base's in its own way.
    fn is_laid_out_as_base(&self) -> bool {
        for (our_line, base_line) in self.base_to_ours.iter().zip(&self.base_lines) {
            if let Some(our_line) = *our_line
                && !base_line.trim().is_empty()
                && indentation(self.ours.lines[our_line]) != indentation(base_line)
            {
                return false;
            }
        }
        self.ours.lines.len() == self.base_lines.len()
    }

    /// In a run of lines that are otherwise equal, indents as upstream now does, since that has a meaning in YAML.
    fn take_indentation(&self, run: &DiffOp, editor: &mut Editor<'a>) -> Result<(), Refusal> {
        for (base_line, upstream_line) in run.old_range().zip(run.new_range()) {
            let line = self.upstream_lines[upstream_line];
            let old_width = indentation(self.base_lines[base_line]);
            if line.trim().is_empty() || indentation(line) == old_width {
                continue;
            }

            if let Some(our_line) = self.base_to_ours[base_line] {
                self.ours.set_indent(our_line, indentation(line), editor)?;
            }
        }
        Ok(())
    }

    fn hunk_of(&self, run: &DiffOp) -> Hunk {
        let base = run.old_range();
        let mut lines_before = (0..base.start).rev();
        let mut lines_after = base.end..self.base_lines.len();

        Hunk {
            before: lines_before.find_map(|line| self.anchor_at(line)),
            after: lines_after.find_map(|line| self.anchor_at(line)),
            base,
            upstream: run.new_range(),
        }
    }

    fn anchor_at(&self, base_line: usize) -> Option<Anchor> {
        Some(Anchor {
            base: base_line,
            ours: self.base_to_ours[base_line]?,
        })
    }

    fn take_hunk(&self, hunk: &Hunk, editor: &mut Editor<'a>) -> Result<(), Refusal> {
        if self.is_taken_already(hunk) {
            return Ok(());
        }

        let replaced = match (self.our_unchanged_lines(hunk), self.winner) {
            (Some(lines), _) => lines,
            (None, Some(Winner::Ours)) => return Ok(()),
            (None, Some(Winner::Upstream)) => self.our_conflicting_lines(hunk)?,
            (None, None) => return Err(NO_CONTEXT),
        };

        let mut already_rendered = Vec::new();
        for &our_line in &replaced {
            match self.new_line_rendered_by(our_line, hunk) {
                Some(upstream_line) => already_rendered.push(upstream_line),
                None => self.remove_line(our_line, hunk, editor)?,
            }
        }

        let insertion = self.insertion_for(hunk, &replaced)?;
        self.insert_lines(hunk, &already_rendered, &insertion, editor)
    }

    /// Whether ours has none of the hunk's old lines, and has all its new lines between the anchors.
    fn is_taken_already(&self, hunk: &Hunk) -> bool {
        let old_lines = &self.base_to_ours[hunk.base.clone()];
        if old_lines.iter().any(Option::is_some) {
            return false;
        }

        let mut new_lines = hunk.upstream.clone();
        new_lines.all(|upstream_line| self.has_between_anchors(upstream_line, hunk))
    }

    fn has_between_anchors(&self, upstream_line: usize, hunk: &Hunk) -> bool {
        let mut our_lines = self.our_lines_between_anchors(hunk);
        our_lines.any(|line| self.is_distinctive(line) && self.may_render_as(line, upstream_line))
    }

    /// Whether a match with this line of ours means anything. A line that has at most two characters outside its holes
    /// matches nearly every line.
    fn is_distinctive(&self, our_line: usize) -> bool {
        let text = &self.our_normalized[our_line];
        !hole::has_holes(text) || pattern::literal_length(text) > 2
    }

    /// Whether our line is the same as upstream's, or could be for some value of its holes.
    fn may_render_as(&self, our_line: usize, upstream_line: usize) -> bool {
        pattern::may_equal(
            &self.our_normalized[our_line],
            &self.upstream_normalized[upstream_line],
        )
    }

    fn our_lines_between_anchors(&self, hunk: &Hunk) -> Range<usize> {
        let start = hunk.before.map_or(0, |anchor| anchor.ours + 1);
        let end = hunk
            .after
            .map_or(self.ours.lines.len(), |anchor| anchor.ours);
        start..end
    }

    fn base_lines_between_anchors(&self, hunk: &Hunk) -> Range<usize> {
        let start = hunk.before.map_or(0, |anchor| anchor.base + 1);
        let end = hunk
            .after
            .map_or(self.base_lines.len(), |anchor| anchor.base);
        start..end
    }

    /// Our lines for the hunk's old lines. `None` if we changed one of them, which is a conflict. A blank line that
    /// we dropped is no such change.
    fn our_unchanged_lines(&self, hunk: &Hunk) -> Option<Vec<usize>> {
        let mut lines = Vec::new();

        for base_line in hunk.base.clone() {
            match self.base_to_ours[base_line] {
                Some(our_line) => lines.push(our_line),
                None if self.base_lines[base_line].trim().is_empty() => {}
                None => return None,
            }
        }
        Some(lines)
    }

    /// Our lines that give way to upstream's in a conflict, where the anchors leave no doubt which they are.
    fn our_conflicting_lines(&self, hunk: &Hunk) -> Result<Vec<usize>, Refusal> {
        let in_base = self.base_lines_between_anchors(hunk);
        let in_ours = self.our_lines_between_anchors(hunk);

        // Upstream replaced all that is between the anchors.
        if in_base == hunk.base {
            return Ok(in_ours.collect());
        }

        // We have as many lines there as the base, so they correspond by position.
        if in_base.len() == in_ours.len() {
            let to_ours = |base_line| in_ours.start + base_line - in_base.start;
            return Ok(hunk.base.clone().map(to_ours).collect());
        }

        Err(NO_CONTEXT)
    }

    /// The first new line of the hunk that our line could render as. Our line then stays as it is, with its
    /// expressions.
    fn new_line_rendered_by(&self, our_line: usize, hunk: &Hunk) -> Option<usize> {
        let mut new_lines = hunk.upstream.clone();
        new_lines.find(|upstream_line| self.may_render_as(our_line, *upstream_line))
    }

    /// Removes a line of ours. Its expressions go too only if upstream has dropped the line for good.
    fn remove_line(
        &self,
        our_line: usize,
        hunk: &Hunk,
        editor: &mut Editor<'a>,
    ) -> Result<(), Refusal> {
        // Where upstream rewrote or moved the line, its new text would take the place of our expression.
        let is_rewritten = !hunk.upstream.is_empty();
        let mut added = self.added_upstream.iter();
        let is_dropped = !is_rewritten && !added.any(|line| self.may_render_as(our_line, *line));

        if is_dropped && pattern::literal_length(&self.our_normalized[our_line]) > 0 {
            self.ours.remove_with_expressions(our_line, editor)
        } else {
            self.ours.remove(our_line, editor)
        }
    }

    /// New lines go where the `replaced` lines were, or else beside an anchor that touches the hunk.
    fn insertion_for(&self, hunk: &Hunk, replaced: &[usize]) -> Result<Insertion, Refusal> {
        if let Some(&first) = replaced.first() {
            return Ok(Insertion {
                offset: self.ours.offset_of(first),
                indent_like: Anchor {
                    base: hunk.base.start,
                    ours: first,
                },
            });
        }

        if let Some(before) = hunk.before
            && before.base + 1 == hunk.base.start
        {
            return Ok(self.insertion_after(before));
        }

        if let Some(after) = hunk.after
            && after.base == hunk.base.end
        {
            return Ok(Insertion {
                offset: self.ours.offset_before(after.ours),
                indent_like: after,
            });
        }

        // We changed the lines on both sides. Once the user has settled the conflict, an earlier line will do.
        match hunk.before {
            Some(before) if self.winner.is_some() => Ok(self.insertion_after(before)),
            _ => Err(NO_CONTEXT),
        }
    }

    fn insertion_after(&self, anchor: Anchor) -> Insertion {
        Insertion {
            offset: self.ours.offset_after(anchor.ours),
            indent_like: anchor,
        }
    }

    /// Inserts the hunk's new lines, except those that a line of ours renders as already.
    fn insert_lines(
        &self,
        hunk: &Hunk,
        already_rendered: &[usize],
        insertion: &Insertion,
        editor: &mut Editor<'a>,
    ) -> Result<(), Refusal> {
        let mut text = String::new();
        for upstream_line in hunk.upstream.clone() {
            if !already_rendered.contains(&upstream_line) {
                text += &self.reindented(upstream_line, insertion.indent_like);
            }
        }

        self.ours.insert(insertion.offset, &text, editor)
    }

    /// Upstream's line with its break, shifted by the difference in indentation between our line and the base's line at
    /// the anchor.
    fn reindented(&self, upstream_line: usize, anchor: Anchor) -> String {
        let line = self.upstream_lines[upstream_line];
        if line.trim().is_empty() {
            return "\n".to_owned();
        }

        let our_indent = indentation(self.ours.lines[anchor.ours]);
        let base_indent = indentation(self.base_lines[anchor.base]);
        let width = self.margin + (our_indent + indentation(line)).saturating_sub(base_indent);

        format!("{}{}\n", " ".repeat(width), line.trim_start_matches(' '))
    }
}

fn normalized(lines: &[&str]) -> Vec<String> {
    lines.iter().map(|line| normalized_line(line)).collect()
}

/// For each normalized line of the base, the line of ours that is the same, or whose holes could make it so.
fn match_lines(base: &[String], ours: &[String]) -> Vec<Option<usize>> {
    let mut matches = vec![None; base.len()];

    for run in align(Algorithm::Patience, base, ours) {
        let mut candidates = run.new_range();

        for base_line in run.old_range() {
            let fits = |our_line: &usize| pattern::may_equal(&ours[*our_line], &base[base_line]);

            if let Some(our_line) = candidates.clone().find(fits) {
                matches[base_line] = Some(our_line);
                candidates.start = our_line + 1;
            }
        }
    }
    matches
}
