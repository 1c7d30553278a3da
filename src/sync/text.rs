//! Merges upstream's changed lines into a long string of ours that has changes or expressions of its own.

use similar::{Algorithm, DiffOp};

use crate::diff::Pending;
use crate::edit::{Editor, Refusal, Written};
use crate::model::{Node, pattern};
use crate::yaml::Style;

const UNCLEAR: Refusal = Refusal("our text does not have the lines around it");

pub fn needs_merging(pending: &Pending<'_>) -> bool {
    let (base, ours) = (pending.change.upstream, pending.difference.ours);
    pending.is_text() && (ours.is_unknown() || ours.text() != base.text() && pending.is_edited)
}

/// A line without its layout, or the comma that JSON needs when another follows.
fn gist(line: &str) -> String {
    line.trim_end().trim_end_matches(',').split_whitespace().collect()
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

pub fn merge<'a>(base: &str, upstream: &str, node: Node<'a>, editor: &mut Editor<'a>) -> Result<(), Refusal> {
    let source = Written::of(node)?;
    let [was, now, own] = [base, upstream, node.text()].map(|text| text.lines().collect::<Vec<&str>>());
    let (file, header) = (source.file(), source.file().line_of(source.range().start));
    let last = own.iter().rposition(|line| !line.trim().is_empty()).map_or(0, |index| index + 1);
    if source.0.style() != Style::Literal
        || source.0.text() != node.text()
        || file.line_of(source.range().end) < header + last
    {
        return Err(Refusal("our text is not a block of plain lines"));
    }
    let line = |index: usize| file.line_range(header + 1 + index);
    let gists = |lines: &[&str]| lines.iter().map(|line| gist(line)).collect::<Vec<_>>();
    let was_gists = gists(&was);
    let in_ours = align(&was_gists, &gists(&own));
    let mut splices = Vec::new();
    for operation in similar::capture_diff_slices(Algorithm::Patience, &was_gists, &gists(&now)) {
        let (old, new) = (operation.old_range(), operation.new_range());
        if let DiffOp::Equal { .. } = operation {
            for (own_index, has_comma) in old
                .zip(new)
                .filter(|(a, b)| was[*a].ends_with(',') != now[*b].ends_with(','))
                .filter_map(|(a, b)| Some((in_ours[a]?, now[b].ends_with(','))))
            {
                let end = line(own_index).end;
                splices.push((
                    end - usize::from(own[own_index].ends_with(','))..end,
                    if has_comma { "," } else { "" }.to_owned(),
                ));
            }
            continue;
        }
        let has = |line: &&str| own.iter().any(|own| pattern::may_equal(&gist(own), &gist(line)));
        let doomed: Option<Vec<usize>> = old.clone().map(|index| in_ours[index]).collect();
        if doomed.is_none() && now[new.clone()].iter().all(has) {
            continue;
        }
        let doomed = doomed.ok_or(UNCLEAR)?;
        // A line with an expression that fits upstream's new line stays as it is.
        let stays = |own_index: &usize| {
            now[new.clone()].iter().find(|line| pattern::may_equal(&gist(own[*own_index]), &gist(line))).copied()
        };
        let staying: Vec<&str> = doomed.iter().filter_map(stays).collect();
        for &own_index in doomed.iter().filter(|index| stays(index).is_none()) {
            if crate::template::hole::has_holes(own[own_index]) {
                return Err(Refusal("it is on a line with a template expression"));
            }
            splices.push((line(own_index).start..source.next_line(line(own_index).end), String::new()));
        }
        let (model, own_model, offset) =
            match (doomed.first(), old.start.checked_sub(1).and_then(|index| Some((index, in_ours[index]?)))) {
                (Some(&first), _) => (old.start, first, line(first).start),
                (_, Some((index, own_index))) => (index, own_index, source.next_line(line(own_index).end)),
                _ => in_ours
                    .get(old.end)
                    .copied()
                    .flatten()
                    .map(|next| (old.end, next, line(next).start))
                    .ok_or(UNCLEAR)?,
            };
        let margin = own
            .iter()
            .position(|line| !line.is_empty())
            .map_or(0, |index| indent(&file.text[line(index)]).saturating_sub(indent(own[index])));
        let shifted = |line: &&str| match line.trim() {
            "" => "\n".to_owned(),
            _ => format!(
                "{:width$}{}\n",
                "",
                line.trim_start_matches(' '),
                width = margin + (indent(own[own_model]) + indent(line)).saturating_sub(indent(was[model]))
            ),
        };
        let added: String = now[new].iter().filter(|line| !staying.contains(line)).map(shifted).collect();
        splices.push((offset..offset, editor.formatter(source, offset).finish(&added)));
    }
    splices.into_iter().try_for_each(|(range, text)| editor.splice(source, range, text))
}

/// For each line of the base, the line of ours that is the same or fits it. Both are gists.
fn align(base: &[String], ours: &[String]) -> Vec<Option<usize>> {
    let mut aligned = vec![None; base.len()];
    for operation in similar::capture_diff_slices(Algorithm::Patience, base, ours) {
        let mut candidates = operation.new_range();
        for index in operation.old_range() {
            aligned[index] = candidates.clone().find(|own| pattern::may_equal(&ours[*own], &base[index]));
            candidates.start = aligned[index].map_or(candidates.start, |own| own + 1);
        }
    }
    aligned
}
