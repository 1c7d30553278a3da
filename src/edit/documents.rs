//! Where a whole document ends, for removing it or adding one after it.

use std::ops::Range;

use super::Written;

fn is_separator(line: &str) -> bool {
    line.trim_end() == "---"
}

/// The range that removes a document: its lines and one of the separators around it. Comments above it stay.
pub fn removal(root: Written<'_>) -> Range<usize> {
    let (text, depth) = (root.text(), root.depth());
    let mut start = root.line_start(root.tags().enter(root.range().start, depth));
    let mut end = root.outside_blocks(root.end_in_any_branch(), depth);
    match text[..start].split_inclusive('\n').next_back().filter(|line| is_separator(line)) {
        Some(before) => start -= before.len(),
        None => end += text[end..].split_inclusive('\n').next().filter(|line| is_separator(line)).map_or(0, str::len),
    }
    start..end
}

/// The next separator that is in no block of a template, or else the end of the file.
pub fn gap_after(root: Written<'_>) -> usize {
    let mut offset = root.next_line(root.range().end);
    for line in root.text()[offset..].split_inclusive('\n') {
        if root.tags().depth(offset) == 0 && (line.starts_with("---") || line.starts_with("...") || root.is_flow()) {
            break;
        }
        offset += line.len();
    }
    offset
}
