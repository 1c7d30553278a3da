//! Cutting a source into chunks that parse independently.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::{memchr, memmem, memrchr};

/// The non-empty chunks between `---` lines.
///
/// A `---` that has content on its line, or directives before it, stays inside the chunk that it starts.
pub fn split(source: &str) -> Vec<Range<usize>> {
    static MARKER: LazyLock<memmem::Finder<'_>> = LazyLock::new(|| memmem::Finder::new("\n---"));
    let bytes = source.as_bytes();
    let first_line = source.len() - source.strip_prefix('\u{feff}').unwrap_or(source).len();
    let first = bytes[first_line..]
        .starts_with(b"---")
        .then_some(first_line);
    let mut chunks = Vec::new();
    let mut start = 0;
    for marker in first
        .into_iter()
        .chain(MARKER.find_iter(bytes).map(|at| at + 1))
    {
        let line_end = memchr(b'\n', &bytes[marker..]).map_or(bytes.len(), |at| marker + at + 1);
        let rest = &bytes[marker + 3..line_end];
        let is_bare = matches!(rest.trim_ascii_start().first(), None | Some(b'#'));
        if !is_bare && !rest[0].is_ascii_whitespace() {
            continue;
        }
        let (end, next) = match first_directive(bytes, start.max(first_line), marker) {
            Some(directive) => (directive, directive),
            None => (marker, if is_bare { line_end } else { marker }),
        };
        if end > start.max(first_line) {
            chunks.push(start..end);
        }
        start = next;
    }
    if start < bytes.len() {
        chunks.push(start..bytes.len());
    }
    chunks
}

/// Where the directives that lead up to the line at `end` begin.
fn first_directive(bytes: &[u8], start: usize, mut end: usize) -> Option<usize> {
    let mut found = None;
    while end > start {
        let line_start = memrchr(b'\n', &bytes[start..end - 1]).map_or(start, |at| start + at + 1);
        let line = &bytes[line_start..end];
        if is_directive(line) {
            found = Some(line_start);
        } else if !matches!(line.trim_ascii_start().first(), None | Some(b'#')) {
            break;
        }
        end = line_start;
    }
    found
}

pub(super) fn is_directive(line: &[u8]) -> bool {
    matches!(
        line.strip_prefix(b"%YAML")
            .or_else(|| line.strip_prefix(b"%TAG")),
        Some([b' ' | b'\t', ..])
    )
}
