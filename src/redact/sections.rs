//! A shortcut for showing a few lines of a large file. Most documents prove by their own text that they hold no secret,
//! and then the rest of the file need not be searched.

use std::ops::Range;
use std::sync::OnceLock;

use super::{addresses, indirect_secrets, scan};
use crate::text::{File, Section};

/// Whether a search of the whole file would surely hide none of these bytes. A `false` proves nothing.
pub fn is_surely_shown(file: &File, range: &Range<usize>) -> bool {
    let sections = file.sections.get_or_init(|| sections_of(&file.text));

    let position = sections.partition_point(|section| section.range.end <= range.start);
    let Some(section) = sections.get(position) else {
        return false;
    };
    if range.start < section.range.start || range.end > section.range.end {
        return false;
    }

    let previous_end = position
        .checked_sub(1)
        .map_or(0, |it| sections[it].range.end);
    let is_open = || is_open(&file.text, previous_end, section.range.clone());
    *section.is_open.get_or_init(is_open)
}

fn sections_of(text: &str) -> Box<[Section]> {
    // A NUL anywhere hides the whole file.
    if memchr::memchr(0, text.as_bytes()).is_some() {
        return Box::default();
    }

    let section = |range| Section {
        range,
        is_open: OnceLock::new(),
    };
    crate::yaml::split(text).into_iter().map(section).collect()
}

fn is_open(text: &str, previous_end: usize, document: Range<usize>) -> bool {
    let with_marker = &text[previous_end..document.end];

    // A macro of the document before ends only at a `---`, so it takes in any directives.
    !with_marker.starts_with('%')
        && scan::is_ordinary(&text[document])
        && !indirect_secrets::defines_any(with_marker)
        && !addresses::may_hold_password(with_marker)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::redact::touched;

    const PARTS: [&str; 22] = [
        "---\n",
        "---\n",
        "--- # &shared\n",
        "--- &shared\n",
        "%YAML 1.1\n---\n",
        "apiVersion: v1\nkind: ConfigMap\n",
        "kind: ConfigMap\ndata:\n",
        "kind: Service\r\nspec:\r\n",
        "kind: Secret\ndata:\n",
        "kind: Secret\nstringData:\n  a: *shared\n  b: {{ token }}{{ pem() }}\n",
        "  plain: value\n",
        "  plain: value",
        "  rule: a && b\n",
        "  anchored: &shared\n    value\n",
        "  old: mac\r&shared line\n",
        "{% set token = 'value' %}\n",
        "{% macro pem() %}\n",
        "  url: https://me:value@example.com/\n",
        "  url: https://example.com/me@home\n",
        "# a comment\n",
        "\n",
        "  nul: \0\n",
    ];

    #[test]
    fn the_shortcut_shows_nothing_that_the_whole_search_hides() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut shown_beside_secrets = 0;

        for _ in 0..5000 {
            let parts = (0..random.usize(2..10)).map(|_| PARTS[random.usize(..PARTS.len())]);
            let file = File::new("all.yaml", parts.collect(), Default::default());
            let hidden = scan::secrets(&file.name, &file.text).lines;

            for start in 0..=file.text.len() {
                let range = start..start + random.usize(..20);
                if is_surely_shown(&file, &range) {
                    assert!(touched(&hidden, &range).is_empty(), "{:?}", file.text);
                    shown_beside_secrets += usize::from(!hidden.is_empty());
                }
            }
        }
        assert!(shown_beside_secrets > 1000, "{shown_beside_secrets}");
    }
}
