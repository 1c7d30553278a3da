//! Finds the differences of ours from upstream that a merge of source files would undo.

use super::changes::{self, FileChange};
use super::layout::Layout;
use super::lines;
use crate::diff::Pair;
use crate::meaning::{self, Meaning};
use crate::model::{Crds, Family, Node};

/// Whether a value that a line of the user's own gave an object is gone from it, though that line stays.
pub fn loses_own_value(pair: &Pair<'_>, layout: &Layout, files: &[FileChange]) -> bool {
    for difference in &pair.differences {
        let old = difference.old;
        if !old.is_written() || difference.path.is_version_mark() {
            continue;
        }

        for node in old.descendants().chain([old]) {
            if let Some(value) = own_value_in(node, layout, files)
                && !holds_text(pair.new, &value)
            {
                return true;
            }
        }
    }
    false
}

/// The part of a scalar that a line of the user's own spells out, if the merge keeps that line.
fn own_value_in(node: Node<'_>, layout: &Layout, files: &[FileChange]) -> Option<String> {
    if node.is_key() || node.text().is_empty() {
        return None;
    }

    let place = lines::place_of_value(node);
    let written = place
        .file
        .text
        .get(place.range())?
        .trim_matches(['"', '\'']);
    if written.is_empty() || written.contains('\n') || !node.text().contains(written) {
        return None;
    }

    let view = &layout.our_root.view;
    if !view.is_file(place.file.name.as_ref()) || !changes::is_own_line(&place, layout, files) {
        return None;
    }

    let changed = files
        .iter()
        .find(|file| file.names().any(|name| name == place.file.name));
    if let Some(file) = changed
        && !lines::has_line(&file.result()?.text, lines::line_at(&place))
    {
        return None;
    }
    Some(written.to_owned())
}

fn holds_text(object: Family<'_>, text: &str) -> bool {
    let mut nodes = object.iter().flat_map(|form| form.root().descendants());
    nodes.any(|node| !node.is_key() && node.text().contains(text))
}

/// Whether an object gains a field that the base had, that upstream left alone, and that ours had dropped or changed.
pub fn gets_back_what_we_dropped<'a>(
    pair: &Pair<'a>,
    base: Family<'a>,
    upstream: Family<'a>,
    crds: &'a Crds<'a>,
) -> bool {
    let base = Meaning::of(base, crds);
    let upstream = Meaning::of(upstream, crds);
    let before = Meaning::of(pair.old, crds);
    let after = Meaning::of(pair.new, crds);

    !meaning::Merge::new(&base, &upstream)
        .returns(&before, &after)
        .is_empty()
}
