//! Patterns for the names of objects and the paths of fields.

/// `*` stands for any text. Brackets and dots are part of paths, and stand for themselves.
pub fn glob_matches(glob: &str, text: &str) -> bool {
    let mut parts = glob.split('*');
    let Some(mut rest) = parts.next().and_then(|first| text.strip_prefix(first)) else {
        return false;
    };
    let Some(last) = parts.next_back() else {
        return rest.is_empty();
    };
    parts.all(|part| {
        rest.split_once(part)
            .map(|(_, after)| rest = after)
            .is_some()
    }) && rest.ends_with(last)
}
