//! Where a whole document ends, for removing it or adding one after it.

use super::editor::Splice;
use super::{Written, statements};

fn is_separator(line: &str) -> bool {
    line.trim_end() == "---"
}

/// Its lines and one of the separators around it. Comments above it stay.
pub fn removal(root: Written<'_>) -> Splice {
    let (text, range) = (root.text(), root.range());
    let (mut start, mut end) = (root.line_start(range.start), root.next_line(range.end));
    let mut depth = if root.dialect().is_some() { statements::balance(&text[start..end]).0 } else { 0 };
    for line in text[end..].split_inclusive('\n') {
        if depth <= 0 {
            break;
        }
        depth += statements::balance(line).0;
        end += line.len();
    }
    match text[..start].split_inclusive('\n').next_back().filter(|line| is_separator(line)) {
        Some(before) => start -= before.len(),
        None => end += text[end..].split_inclusive('\n').next().filter(|line| is_separator(line)).map_or(0, str::len),
    }
    (start..end, String::new())
}

/// The next separator that is in no block of a template, or else the end of the file.
pub fn gap_after(root: Written<'_>) -> usize {
    let text = root.text();
    let mut offset = root.next_line(root.range().end);
    let opened = |text| if root.dialect().is_some() { statements::balance(text).0 } else { 0 };
    let mut depth = opened(&text[..offset]);
    for line in text[offset..].split_inclusive('\n') {
        if depth <= 0 && (line.starts_with("---") || line.starts_with("...") || root.is_flow()) {
            break;
        }
        depth += opened(line);
        offset += line.len();
    }
    offset
}
