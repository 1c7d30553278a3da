//! The four kinds of pattern by which Argo CD picks paths. They differ in what `*` and braces mean.

use globset::{GlobBuilder, GlobMatcher};

#[derive(Clone, Copy)]
pub enum Syntax {
    /// Go's `path.Match`, for a git generator's `directories`. `*` stops at a slash.
    GoPath,
    /// A pathspec of git's, for a git generator's `files`. `*` matches slashes too.
    Pathspec,
    /// A directory's `include` and `exclude`. `*` matches slashes too, and `{a,b}` is a choice.
    Filter,
    /// An entry of `valueFiles`. `*` stops at a slash, `**` does not, and `{a,b}` is a choice.
    DoubleStar,
}

/// A pattern that is not well formed matches nothing, as in Argo CD.
pub struct Glob(Option<GlobMatcher>);

impl Glob {
    pub fn new(pattern: &str, syntax: Syntax) -> Self {
        let mut pattern = pattern.to_owned();
        if matches!(syntax, Syntax::GoPath | Syntax::Pathspec) {
            pattern = pattern.replace('{', r"\{").replace('}', r"\}");
        }
        while !matches!(syntax, Syntax::DoubleStar) && pattern.contains("**") {
            pattern = pattern.replace("**", "*");
        }

        let glob = GlobBuilder::new(&pattern)
            .literal_separator(matches!(syntax, Syntax::GoPath | Syntax::DoubleStar))
            .backslash_escape(true)
            .build();
        Self(glob.ok().map(|glob| glob.compile_matcher()))
    }

    pub fn matches(&self, path: &str) -> bool {
        self.0.as_ref().is_some_and(|glob| glob.is_match(path))
    }
}

pub fn has_wildcard(pattern: &str) -> bool {
    pattern.contains(['*', '?', '['])
}

/// The folder below which all matches of a pattern lie: `apps` for `apps/*/config.json`.
pub fn fixed_folder(pattern: &str) -> &str {
    let end = pattern.find(['*', '?', '[', '{', '\\']);
    let fixed = &pattern[..end.unwrap_or(pattern.len())];
    fixed.rsplit_once('/').map_or("", |(folder, _)| folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_syntax_has_its_own_star() {
        for (syntax, pattern, path, expected) in [
            (Syntax::GoPath, "apps/[a-w]*", "apps/web", true),
            (Syntax::GoPath, "apps/[^a-w]*", "apps/web", false),
            (Syntax::GoPath, "apps/**", "apps/web/base", false),
            (Syntax::GoPath, "apps/{web,db}", "apps/web", false),
            (Syntax::Pathspec, "apps/*.json", "apps/web/a.json", true),
            (Syntax::Pathspec, "apps/**/a.json", "apps/a.json", false),
            (Syntax::Filter, "{*.yml,a.yaml}", "web/b.yml", true),
            (Syntax::DoubleStar, "env/**/*.yaml", "env/a.yaml", true),
            (Syntax::DoubleStar, "env/*.yaml", "env/eu/a.yaml", false),
        ] {
            let matches = Glob::new(pattern, syntax).matches(path);
            assert_eq!(matches, expected, "{pattern} on {path}");
        }
    }
}
