//! Merges the three texts of one file, in the way that its name calls for, and writes the result as ours is written.

use foldhash::HashSet;

use super::piece::{Piece, Place, Three, is_clean, join};
use super::soundness::{is_sound, means_the_same};
use super::{Side, lines, structure};
use crate::template::has_template_extension;

/// The keys of `Chart.yaml` that describe the chart's publisher. Where we changed one, it is ours for good.
const PUBLISHER_KEYS: [&str; 9] = [
    "name",
    "version",
    "description",
    "home",
    "icon",
    "sources",
    "maintainers",
    "keywords",
    "annotations",
];

/// What the pieces of a merge leave out of our file's form.
#[derive(Clone, Debug, Default)]
pub struct Form {
    /// JSON is merged without the commas that end its lines, since those depend on what follows.
    lacks_commas: bool,
    has_final_newline: bool,
}

/// The texts have line feeds only.
pub fn merge(path: &str, texts: Three<&str>) -> (Vec<Piece>, Form) {
    let is_untouched = texts.ours == texts.base;
    let ends_like = if is_untouched {
        texts.upstream
    } else {
        texts.ours
    };
    let mut form = Form {
        lacks_commas: false,
        has_final_newline: ends_like.is_empty() || ends_like.ends_with('\n'),
    };

    let whole_lines = texts.map(with_final_newline);
    let texts = whole_lines.as_strs();
    if let Some(text) = texts.undisputed() {
        return (vec![Piece::agreed(text)], form);
    }

    let name = path.rsplit('/').next().unwrap_or(path);
    let extension = name.rsplit('.').next().unwrap_or(name);
    let is_structured = matches!(extension, "yaml" | "yml" | "json" | "env" | "Kustomization");

    let mut pieces = if texts.base.is_empty() {
        merge_unrelated(texts)
    } else if extension == "json" && texts.all(|text| with_commas(&without_commas(text)) == text) {
        form.lacks_commas = true;
        merge_structured(texts.map(without_commas).as_strs())
    } else if is_structured || (has_template_extension(name) && !name.contains(".md.")) {
        merge_structured(texts)
    } else {
        structure::merge_prose(texts, &Place::default())
    };

    if name == "Chart.yaml" {
        keep_publisher(&mut pieces);
    }
    (pieces, form)
}

/// A result with conflicts stands only if merging it again would change nothing, because sync is run again while any
/// conflict is open. Where the sides are far apart, nodes may match differently the second time.
fn merge_structured(texts: Three<&str>) -> Vec<Piece> {
    let is_stable = |pieces: &[Piece]| {
        let merged = join(pieces, Side::Ours);
        merged == texts.ours
            || join(
                &structure::merge(Three {
                    ours: &merged,
                    ..texts
                }),
                Side::Ours,
            ) == merged
    };

    let by_structure = structure::merge(texts);
    if is_clean(&by_structure) || is_stable(&by_structure) {
        return by_structure;
    }

    let by_lines = lines::merge(texts, &Place::default());
    if is_sound(&by_lines, texts) && is_stable(&by_lines) {
        by_lines
    } else {
        vec![Place::default().dispute(texts)]
    }
}

/// Both sides added the file. With no base, nothing tells a line that one side lacks from one that it turned down.
fn merge_unrelated(texts: Three<&str>) -> Vec<Piece> {
    if means_the_same(texts.ours, texts.upstream) {
        return vec![Piece::agreed(texts.ours)];
    }

    vec![Place::default().dispute(texts)]
}

fn keep_publisher(pieces: &mut [Piece]) {
    for piece in pieces {
        if let Piece::Disputed(dispute) = piece
            && let Some(path) = &dispute.yaml_path
            && path
                .split(['.', '['])
                .next()
                .is_some_and(|key| PUBLISHER_KEYS.contains(&key))
        {
            *piece = Piece::agreed(&dispute.texts.ours);
        }
    }
}

impl Form {
    /// Makes the joined pieces a file like `original`, which is ours as it was. No line is added or removed.
    pub fn apply(&self, mut text: String, original: &str) -> String {
        if self.lacks_commas {
            text = with_commas(&text);
        }
        if !self.has_final_newline && text.ends_with('\n') {
            text.pop();
        }
        if original.contains("\r\n") {
            with_endings_of(original, &text)
        } else {
            text
        }
    }
}

/// A line that `original` has keeps its ending, and a new line gets the more common one.
fn with_endings_of(original: &str, text: &str) -> String {
    if original.replace("\r\n", "\n") == text {
        return original.to_owned();
    }

    let known: HashSet<_> = original.split_inclusive('\n').collect();
    let prefers_returns = original.matches("\r\n").count() * 2 > original.matches('\n').count();
    let mut written = String::new();

    for line in text.split_inclusive('\n') {
        let returned = line.replace('\n', "\r\n");
        let (usual, other) = if prefers_returns {
            (returned.as_str(), line)
        } else {
            (line, returned.as_str())
        };
        written.push_str(if known.contains(other) && !known.contains(usual) {
            other
        } else {
            usual
        });
    }

    written
}

fn with_final_newline(text: &str) -> String {
    if text.is_empty() || text.ends_with('\n') {
        text.to_owned()
    } else {
        format!("{text}\n")
    }
}

fn without_commas(json: &str) -> String {
    json.replace(",\n", "\n")
}

fn with_commas(json: &str) -> String {
    let lines: Vec<_> = json.lines().collect();
    let mut written = String::new();

    for (index, line) in lines.iter().enumerate() {
        let next = lines[index + 1..]
            .iter()
            .map(|next| next.trim())
            .find(|next| !next.is_empty());
        let ends_value = !line.trim().is_empty() && !line.ends_with(['{', '[', ':']);
        let has_sibling = next.is_some_and(|next| !next.starts_with(['}', ']']));

        written.push_str(line);
        written.push_str(if ends_value && has_sibling {
            ",\n"
        } else {
            "\n"
        });
    }

    written
}
