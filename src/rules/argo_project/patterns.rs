//! How Argo CD matches the patterns of a project, when a pattern or a value may be unknown.

use globset::Glob;

use crate::model::Node;
use crate::template::hole;
use crate::text::glob_matches;

/// Ordered so that `min` is "and", and `max` is "or".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fits {
    No,
    Maybe,
    Yes,
}

impl From<bool> for Fits {
    fn from(fits: bool) -> Self {
        if fits { Self::Yes } else { Self::No }
    }
}

impl std::ops::Not for Fits {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Maybe => Self::Maybe,
            Self::Yes => Self::No,
        }
    }
}

/// The text of a field, which is empty if it is absent. `None` if a template, a variable or a plugin fills it in.
pub fn known(field: Node<'_>) -> Option<&str> {
    let text = field.str_or("")?;
    let is_filled_later = hole::has_holes(text) || text.contains(['$', '<']) || text.contains("{{");
    (!is_filled_later).then_some(text)
}

/// Whether a pattern starts with `!`, and so refuses what the rest of it matches.
pub fn is_denial(pattern: Node<'_>) -> bool {
    pattern.text().starts_with('!')
}

/// For a name, a namespace, a server, a group or a kind. A denial fits what it does not refuse.
pub fn fits(pattern: Node<'_>, value: Option<&str>) -> Fits {
    match known(pattern) {
        None => Fits::Maybe,
        Some(pattern) => match pattern.strip_prefix('!') {
            Some(refused) => !matches(refused, value),
            None => matches(pattern, value),
        },
    }
}

fn matches(pattern: &str, value: Option<&str>) -> Fits {
    if pattern == "*" {
        return Fits::Yes;
    }
    let Some(value) = value else {
        return Fits::Maybe;
    };

    if !has_more_than_stars(pattern) {
        return glob_matches(pattern, value).into();
    }
    match Glob::new(pattern) {
        Ok(glob) => glob.compile_matcher().is_match(value).into(),
        Err(_) => Fits::Maybe,
    }
}

/// Like `fits`, for an entry of `sourceRepos`. There `*` stops at a slash, and `**` does not.
pub fn fits_repository(pattern: Node<'_>, url: Option<&str>) -> Fits {
    match known(pattern) {
        None => Fits::Maybe,
        Some(pattern) => match pattern.strip_prefix('!') {
            Some(refused) => !matches_repository(refused, url),
            None => matches_repository(pattern, url),
        },
    }
}

fn matches_repository(pattern: &str, url: Option<&str>) -> Fits {
    if pattern == "*" {
        return Fits::Yes;
    }
    let Some(url) = url.filter(|_| !has_more_than_stars(pattern)) else {
        return Fits::Maybe;
    };

    let pattern = normalize_url(pattern);
    let url = normalize_url(url);

    if pattern.contains("**") {
        let has_single_star = pattern.replace("**", "").contains('*');
        return match glob_matches(&pattern, &url) {
            true if has_single_star => Fits::Maybe,
            is_match => is_match.into(),
        };
    }

    let is_as_deep = pattern.split('/').count() == url.split('/').count();
    let mut parts = pattern.split('/').zip(url.split('/'));
    (is_as_deep && parts.all(|(pattern, part)| glob_matches(pattern, part))).into()
}

fn has_more_than_stars(pattern: &str) -> bool {
    pattern.contains(['?', '[', '{', '\\'])
}

/// Argo CD ignores case, a final `.git`, and which of the two ways an SSH address is written in.
fn normalize_url(url: &str) -> String {
    let mut url = url.trim().to_lowercase();

    if let Some(address) = url.strip_prefix("ssh://") {
        url = address.to_owned();
    } else if url.contains('@') && !url.contains("://") {
        url = url.replacen(':', "/", 1);
    }
    url.strip_suffix(".git").unwrap_or(&url).to_owned()
}
