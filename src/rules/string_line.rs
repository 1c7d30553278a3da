//! Moves a finding about a string of many lines to the line that is at fault.

use crate::finding::Finding;
use crate::model::{Node, Provenance};
use crate::text::Place;

/// Points a finding on `string` at one of its lines, which count from 0. Says whether that line was found.
pub fn point_at(finding: &mut Finding, string: Node<'_>, line: usize) -> bool {
    let place = in_own_file(string, line).or_else(|| in_block(&finding.place, string.text(), line));
    let Some(place) = place else { return false };

    finding.place = place;
    true
}

/// The line in the file that a generator read the string from.
fn in_own_file(string: Node<'_>, line: usize) -> Option<Place> {
    let Provenance::Built(tracer) = &string.document().provenance else {
        return None;
    };
    let file = tracer.data_file_with(string.text())?;

    let mut lines = file.text.split_inclusive('\n');
    let start: usize = lines.by_ref().take(line).map(str::len).sum();
    let own = lines.next()?;

    let start = start + indentation(own);
    Some(Place::new(file, start..start + own.trim().len()))
}

/// The line in the literal block that starts at `header`, if it is written there as it is in the string.
fn in_block(header: &Place, text: &str, line: usize) -> Option<Place> {
    let start = header.range().start;
    let written = header
        .file
        .text
        .get(start..)
        .filter(|it| it.starts_with('|'))?;

    let mut lines = written.split_inclusive('\n');
    let lines_before: usize = lines.by_ref().take(line + 1).map(str::len).sum();
    let own = lines.next()?;
    if own.trim() != text.lines().nth(line)?.trim() {
        return None;
    }

    let start = start + lines_before + indentation(own);
    Some(Place::new(&header.file, start..start + own.trim().len()))
}

/// The spaces and tabs before a line's text. A blank line has none.
fn indentation(line: &str) -> usize {
    let line = line.trim_end();
    line.len() - line.trim_start().len()
}
