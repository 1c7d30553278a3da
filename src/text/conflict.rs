//! What an unfinished merge leaves in a file.

pub const CONFLICT: &str = "unresolved merge conflict marker";

/// Where the first conflict starts.
pub fn conflict_marker(text: &str) -> Option<usize> {
    text.match_indices("<<<<<<< ")
        .map(|(at, _)| at)
        .find(|&at| at == 0 || text[..at].ends_with('\n'))
}
