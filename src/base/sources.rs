//! Upstream's source files in a kept base, which a merge of a forked chart or kustomize tree needs.
//!
//! They stand after the objects, each as a list of lines, so that every byte is kept and git can still merge two bases.
//! What may be a Secret's value is replaced by a token, as it is in the objects.

use std::ops::Range;

use foldhash::HashSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::mask::{self, Mask};
use super::seal::{self, Hidden, Seal, Sort};
use super::{KeptBase, damaged, read, write};
use crate::failure::Result;
use crate::merge::SourceTree;
use crate::model::{Bundle, Document};
use crate::redact::{self, Redacted};
use crate::text::File;

/// The line between the objects and the sources.
pub const SOURCES_MARK: &str = "# The source files of this release.";

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Source {
    source: String,
    /// The text, split at each line feed.
    lines: Vec<String>,
}

/// Finds the lines of a source file that must not be stored as they are.
struct SecretLines<'a> {
    mask: &'a Mask,
    /// Each line of each value that the release's Secrets hold. A generator or a chart took it from some source file.
    secret_lines: HashSet<String>,
}

/// The documents that keep `sources`, the files that `upstream` was built from. Empty if there are none.
pub fn text_of(sources: &SourceTree, upstream: &Bundle, mask: &Mask, seal: &Seal<'_>) -> String {
    let secret_lines = SecretLines::of(upstream, mask);

    // A digest of a value that is kept out of git would let a reader test guesses.
    let public = sources
        .par_iter()
        .filter(|(_, file)| !Redacted::new(file).is_private());
    let documents: Vec<String> = public
        .map(|(path, file)| {
            let text = secret_lines.hide(file, seal);
            let source = Source {
                source: path.clone(),
                lines: text.split('\n').map(str::to_owned).collect(),
            };
            format!("---\n{}", write::document(&source))
        })
        .collect();

    if documents.is_empty() {
        return String::new();
    }
    format!("{SOURCES_MARK}\n{}", documents.concat())
}

impl<'a> SecretLines<'a> {
    fn of(upstream: &Bundle, mask: &'a Mask) -> Self {
        let mut secret_lines = HashSet::default();
        for value in mask::secret_values(upstream) {
            for line in value.lines() {
                secret_lines.insert(line.trim().to_owned());
            }
        }
        secret_lines.remove("");

        Self { mask, secret_lines }
    }

    fn hide(&self, file: &File, seal: &Seal<'_>) -> String {
        let is_hidden = |line: &Range<usize>| {
            let text = file.text.get(line.clone()).unwrap_or_default();
            self.mask.hides_line(file, line) || self.feeds_secret(text)
        };

        let mut tokens = Vec::new();
        for piece in redact::value_pieces(&file.text, is_hidden) {
            let token = seal.token(&Hidden::new(&file.text[piece.clone()]), Sort::Text);
            tokens.push((piece, token));
        }
        file.spliced(tokens)
    }

    /// Whether a line gives a Secret its value, or may give one in a branch that is switched off.
    fn feeds_secret(&self, line: &str) -> bool {
        let line = line.trim();
        if self.secret_lines.contains(line) {
            return true;
        }

        let Some((key, value)) = line.split_once([':', '=']) else {
            return false;
        };
        let key = key.trim_start_matches(['-', ' ']).trim_matches(['"', '\'']);
        let value = value.split(" #").next().unwrap_or_default();
        let value = value.trim().trim_matches(['"', '\'']);

        if self.secret_lines.contains(value) {
            return true;
        }

        let is_literal = !matches!(value, "" | "true" | "false") && !value.contains("{{");
        let is_one_word = !key.contains(' ');
        is_literal && is_one_word && redact::sounds_secret(key) && !redact::names_object(key)
    }
}

impl KeptBase {
    /// The source files of the release, or `None` if the base holds only objects.
    ///
    /// A hidden value comes back if one of `sides`, which are upstream and ours, still has it in a file of that name.
    pub fn sources(&self, sides: [&SourceTree; 2]) -> Result<Option<SourceTree>> {
        let Some(start) = self.sources_start else {
            return Ok(None);
        };
        self.require_end_mark()?;

        let section = &self.file.text[start..];
        let section = File::new(&self.file.name, section.to_owned(), self.file.encoding);
        let unreadable = || damaged(&self.file, "a source file in it cannot be read");
        let documents = Document::all_in(&section).map_err(|_| unreadable())?;

        let seal = Seal {
            salt: &self.header.salt,
        };
        let mut tree = SourceTree::new();
        for document in documents {
            let json = document.root().to_plain_json();
            let source: Source = serde_json::from_value(json).map_err(|_| unreadable())?;

            let stored = source.lines.join("\n");
            let found = seal.find(&stored, [|| candidates(&source, sides)]);
            let name = format!("{}/{}", self.file.name, source.source);
            let file = read::restored(name, &stored, found.put_back(&stored, true));
            tree.insert(source.source, file);
        }
        Ok(Some(tree))
    }
}

/// The values that the tokens of a source may stand for: those on lines that start the same, in files of the same name.
fn candidates(source: &Source, sides: [&SourceTree; 2]) -> Vec<Hidden> {
    let mut line_starts = HashSet::default();
    for line in &source.lines {
        if let Some(start) = seal::before_token(line) {
            line_starts.insert(start.trim_start().trim_end_matches(['"', '\'']));
        }
    }

    let mut values = Vec::new();
    for (path, file) in sides.into_iter().flatten() {
        if write::file_name(path) != write::file_name(&source.source) {
            continue;
        }

        let starts_the_same = |line: &Range<usize>| {
            let text = file.text.get(line.clone()).unwrap_or_default().trim_start();
            line_starts.iter().any(|start| text.starts_with(start))
        };
        for piece in redact::value_pieces(&file.text, starts_the_same) {
            values.push(Hidden::new(&file.text[piece]));
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(files: &[(&str, &str)]) -> SourceTree {
        let mut tree = SourceTree::new();
        for (path, text) in files {
            let file = File::new(*path, (*text).to_owned(), Default::default());
            tree.insert((*path).to_owned(), file);
        }
        tree
    }

    fn kept(sources: &SourceTree) -> KeptBase {
        let text = write::text_of(&Bundle::default(), "chart", sources, None);
        KeptBase::parse(File::new("web.base", text, Default::default())).unwrap()
    }

    #[test]
    fn every_byte_of_a_source_comes_back() {
        let text = "a: 1 \r\n\t{{ if x }}\n---\n# The end of the base.\n${NAME}\n\n~\nno line feed";
        let sources = tree(&[("templates/a.yaml", text), ("empty.yaml", "")]);

        let read_back = kept(&sources).sources([&tree(&[]); 2]).unwrap().unwrap();

        assert_eq!(*read_back["templates/a.yaml"].text, text);
        assert_eq!(*read_back["empty.yaml"].text, "");
    }

    #[test]
    fn a_password_is_not_stored_and_comes_back_from_a_side_that_has_it() {
        let values = "auth:\n  password: \"hunter2\"\n  enabled: true\n";
        let old = tree(&[("values.yaml", values)]);
        let new = tree(&[("values.yaml", "auth:\n  password: other\n")]);
        let base = kept(&old);
        assert!(!base.file.text.contains("hunter2"));

        let with_ours = base.sources([&new, &old]).unwrap().unwrap();
        let without = base.sources([&new, &new]).unwrap().unwrap();

        assert_eq!(*with_ours["values.yaml"].text, values);
        assert!(without["values.yaml"].text.contains("kcheck_hidden_text_"));
    }

    #[test]
    fn a_base_of_objects_alone_stays_at_version_1() {
        let base = kept(&tree(&[]));

        assert!(base.file.text.contains("\nversion: 1\n"));
        assert!(base.sources([&tree(&[]); 2]).unwrap().is_none());
    }
}
