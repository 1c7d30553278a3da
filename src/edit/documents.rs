//! Where a whole document ends, for removing it or adding one after it.

use std::ops::Range;

use super::SourceNode;

fn is_separator(line: &str) -> bool {
    line.trim_end() == "---"
}

/// The range that removes a document: its lines and one of the separators around it. Comments above it stay.
/// Two documents share the separator between them, so `claim` is asked whether the one at an offset is still free.
pub fn removal(root: SourceNode<'_>, mut claim: impl FnMut(usize) -> bool) -> Range<usize> {
    let (text, depth) = (root.text(), root.depth());
    let start = root.line_start(root.tags().enter(root.range().start, depth));
    let end = root.outside_blocks(root.end_in_any_branch(), depth);

    let before = text[..start]
        .split_inclusive('\n')
        .next_back()
        .unwrap_or_default();
    if is_separator(before) && claim(start - before.len()) {
        return start - before.len()..end;
    }
    let after = text[end..].split_inclusive('\n').next().unwrap_or_default();
    if is_separator(after) && claim(end) {
        return start..end + after.len();
    }
    start..end
}

/// The next separator that is in no block of a template, or else the end of the file.
pub fn gap_after(root: SourceNode<'_>) -> usize {
    let mut offset = root.next_line(root.range().end);
    for line in root.text()[offset..].split_inclusive('\n') {
        if root.tags().depth(offset) == 0
            && (line.starts_with("---") || line.starts_with("...") || root.is_flow())
        {
            break;
        }
        offset += line.len();
    }
    offset
}
