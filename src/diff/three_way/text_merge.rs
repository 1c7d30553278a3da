//! Three-way judgement of a long string, such as a config file in a ConfigMap.
//!
//! Upstream and ours (the user's copy) may have changed different parts of such a text since the base (the release that
//! ours last followed), so it is not judged as one value. If all three versions are JSON or YAML, it is judged setting
//! by setting, in `text_settings.rs`. Any other text is judged by its lines, in `text_lines.rs`.

use super::state::MergeState;
use super::text_lines;
use super::text_settings::TextSettings;
use crate::model::Node;

/// Whether all three nodes hold a text of several lines, or a JSON object.
pub fn is_text(base: Node<'_>, upstream: Node<'_>, ours: Node<'_>) -> bool {
    is_long(base.text()) && is_long(upstream.text()) && is_long(ours.text())
}

fn is_long(text: &str) -> bool {
    text.trim_end().contains('\n') || text.starts_with("{\"")
}

/// How ours lacks upstream's changes to the text. `None` when ours has all of upstream's changes, so that what still
/// differs is our own.
pub fn judge(base: &str, upstream: &str, ours: &str) -> Option<MergeState> {
    match TextSettings::parse(base, upstream, ours) {
        Some(versions) => versions.judge(),
        None => text_lines::judge(base, upstream, ours),
    }
}

/// Whether ours has upstream's changes in literal text, so that no expression of ours may render as a line that
/// upstream brought in or took out.
pub fn spells_out(base: &str, upstream: &str, ours: &str) -> bool {
    match TextSettings::parse(base, upstream, ours) {
        Some(versions) => versions.unmerged().is_empty(),
        None => text_lines::spells_out(base, upstream, ours),
    }
}
