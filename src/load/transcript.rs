//! Finds the manifests in what `helm install --dry-run` prints.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

const MANIFEST: &str = "\nMANIFEST:";
const NOTES: &str = "\nNOTES:";

/// Leaves out Helm's status lines, values, headings and notes. Any other text keeps its chunks.
pub fn trim(text: &str, mut chunks: Vec<Range<usize>>) -> Vec<Range<usize>> {
    let head = &text.as_bytes()[..text.len().min(1024)];
    static STATUS: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("\nLAST DEPLOYED: "));
    let has_status = STATUS.find(head).is_some();
    let Some(heading) = has_status.then(|| text.find(MANIFEST)).flatten() else {
        return chunks;
    };
    let notes = text[heading..]
        .find(NOTES)
        .map_or(text.len(), |at| heading + at + 1);
    chunks.retain(|chunk| (1..notes).contains(&chunk.start));
    for chunk in &mut chunks {
        chunk.end = if chunk.contains(&heading) {
            heading + 1
        } else {
            chunk.end.min(notes)
        };
    }
    chunks
}
