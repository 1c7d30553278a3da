//! Traces one difference between upstream's object and ours (the user's copy) to the changes that brought it about:
//! those that upstream has made since the base, the release that ours last followed.
//!
//! A change is a cause if its node in upstream's object contains the difference's node or lies in it. A difference with
//! no cause is our own edit, and leaves nothing to merge. A difference with a cause is a conflict if an edit of ours
//! touches the same place, and otherwise a change that ours has missed.

use super::diff3::Diff3;
use super::nearby::Entry;
use super::overlap::{contains, is_same_gap, is_same_node, overlap};
use super::state::MergeState;
use super::unmerged::UnmergedField;
use super::{image, literal_words, text_merge};
use crate::diff::difference::Difference;
use crate::diff::pairing::items;
use crate::finding::Change;
use crate::model::{Node, Path, Step, pattern, without_hash_suffix};

/// The unmerged field for a difference, with its causes. `None` if the difference is our own doing.
pub fn trace<'a>(
    diff3: &Diff3<'a>,
    upstream_to_ours: &Difference<'a>,
) -> Option<UnmergedField<'a>> {
    if upstream_to_ours.is_in_template() {
        return trace_template_difference(diff3, upstream_to_ours);
    }

    let upstream = upstream_to_ours.old;
    let mut causes = diff3.base_to_upstream.around(upstream, upstream_to_ours);
    causes.retain(|change| is_cause(diff3, change.difference, upstream_to_ours));

    let has_collision = causes
        .iter()
        .any(|cause| collides_with_our_edits(diff3, cause.difference, upstream_to_ours));
    if causes.is_empty() {
        causes = changes_in_untouched_list(diff3, upstream_to_ours);
    }

    let base_to_upstream = causes.first()?.difference;
    let is_edited = has_collision && !is_part_of_addition(base_to_upstream, upstream_to_ours);
    let state = merge_state(base_to_upstream, upstream_to_ours, is_edited)?;

    let mut field = diff3.unmerged_field(state, upstream_to_ours.clone(), &causes);
    field.is_edited = is_edited;
    Some(field)
}

/// Traces a difference in a template's conditions or included lines. Its cause is the change that brought in the
/// `{{ }}` or `{% %}` tag which upstream has now.
fn trace_template_difference<'a>(
    diff3: &Diff3<'a>,
    upstream_to_ours: &Difference<'a>,
) -> Option<UnmergedField<'a>> {
    let upstream_tag = upstream_to_ours
        .shown
        .as_ref()
        .map(|[upstream, _]| upstream);

    for change in diff3.base_to_upstream.entries() {
        let base_to_upstream = change.difference;
        let new_tag = base_to_upstream
            .shown
            .as_ref()
            .map(|[_, upstream]| upstream);

        if base_to_upstream.is_in_template() && new_tag == upstream_tag {
            // No edit of a value can merge such a change, so a person must merge it.
            let state = MergeState::Conflict;
            return Some(diff3.unmerged_field(state, upstream_to_ours.clone(), &[change]));
        }
    }
    None
}

/// The state of a difference with this first cause. `None` if ours has the change, and what still
/// differs is our own.
fn merge_state(
    base_to_upstream: &Difference<'_>,
    upstream_to_ours: &Difference<'_>,
    is_edited: bool,
) -> Option<MergeState> {
    let base = base_to_upstream.old;
    let upstream = upstream_to_ours.old;
    let ours = upstream_to_ours.new;

    if image::is_mirrored(base, upstream, ours) {
        return None;
    }
    if is_affixed_by_kustomize(upstream, ours) {
        return None;
    }
    if image::next_in_mirror(base, upstream, ours).is_some() {
        return Some(MergeState::Missed);
    }
    if text_merge::is_text(base, upstream, ours) {
        return text_merge::judge(base.text(), upstream.text(), ours.text());
    }

    let is_expression = ours.exists() && !ours.is_fully_known() && ours.len() == 0;
    let state = if is_expression && !literal_words::are_behind(base, upstream, ours) {
        MergeState::Expression
    } else if !is_edited {
        MergeState::Missed
    } else if base_to_upstream.change == Change::Added && ours.is_computed_by_chart() {
        MergeState::Expression
    } else {
        MergeState::Conflict
    };
    Some(state)
}

/// Whether the source of our value is upstream's value, and kustomize has only put a prefix or a suffix around it, as it
/// does with a name and with each reference to that name.
fn is_affixed_by_kustomize(upstream: Node<'_>, ours: Node<'_>) -> bool {
    let provenance = &ours.document().provenance;
    if provenance.build().is_none() || provenance.chart().is_some() {
        return false;
    }

    let name = without_hash_suffix(upstream.text());
    if name.is_empty() || !ours.text().contains(name) {
        return false;
    }

    let source = ours.place();
    let written = source.file.text.get(source.range()).unwrap_or_default();
    written.trim_matches(['"', '\'']) == name
}

/// Whether ours lacks only a part of a collection that upstream added. Where both sides added the same collection, what
/// only upstream put in it is still to be taken.
fn is_part_of_addition(
    base_to_upstream: &Difference<'_>,
    upstream_to_ours: &Difference<'_>,
) -> bool {
    base_to_upstream.change == Change::Added
        && upstream_to_ours.change == Change::Removed
        && upstream_to_ours.path.0.len() > base_to_upstream.path.0.len()
}

/// Whether upstream's change is why upstream and ours differ here.
fn is_cause(
    diff3: &Diff3<'_>,
    base_to_upstream: &Difference<'_>,
    upstream_to_ours: &Difference<'_>,
) -> bool {
    if base_to_upstream.is_in_template() {
        return false;
    }

    // Both are nodes of upstream's object.
    let changed = base_to_upstream.new;
    let differing = upstream_to_ours.old;

    if base_to_upstream.is_reordering() || upstream_to_ours.is_reordering() {
        return base_to_upstream.is_reordering()
            && upstream_to_ours.is_reordering()
            && is_same_node(changed, differing);
    }

    // Only ours has something here, so the cause must be the removal of that very field or item.
    if !differing.is_written() {
        if changed.is_written() || !is_same_gap(changed, differing) {
            return false;
        }

        let is_field = !differing.name().is_empty();
        return is_field || is_same_item(diff3, base_to_upstream, upstream_to_ours);
    }

    if changed.is_written() && contains(changed, differing) {
        return true;
    }
    if !contains(differing, changed) {
        return false;
    }

    // As with a whole object, what we dropped stays dropped whatever upstream does inside it.
    upstream_to_ours.change != Change::Removed || !was_dropped_by_us(diff3, base_to_upstream)
}

/// Whether we removed a part of the base that holds this change.
fn was_dropped_by_us(diff3: &Diff3<'_>, base_to_upstream: &Difference<'_>) -> bool {
    let base = base_to_upstream.old;

    for edit in diff3.base_to_ours.by_base.around(base, base_to_upstream) {
        let base_to_ours = edit.difference;
        if base_to_ours.change == Change::Removed && contains(base_to_ours.old, base) {
            return true;
        }
    }
    false
}

/// Whether the list item that upstream removed is the one that only ours has.
fn is_same_item(
    diff3: &Diff3<'_>,
    base_to_upstream: &Difference<'_>,
    upstream_to_ours: &Difference<'_>,
) -> bool {
    if let Some(Step::Item(base_label)) = base_to_upstream.path.0.last()
        && let Some(Step::Item(our_label)) = upstream_to_ours.path.0.last()
    {
        return pattern::may_equal(base_label, our_label);
    }

    let base = base_to_upstream.old;
    let ours = upstream_to_ours.new;
    if base.fingerprint() == ours.fingerprint() {
        return true;
    }
    if ours.is_unknown() && pattern::may_equal(base.text(), ours.text()) {
        return true;
    }

    // Ours may be an edited version of the base's item.
    let is_edited_version = diff3.base_to_ours.all().iter().any(|base_to_ours| {
        !base_to_ours.is_reordering()
            && contains(base, base_to_ours.old)
            && contains(ours, base_to_ours.new)
    });
    is_edited_version && !items::are_unrelated(base, ours)
}

/// Upstream's changes in the list that a difference lies in, if that list has no keys and we never
/// touched it.
///
/// Two diffs of such a list may pair its items differently, so their nodes need not overlap. Yet
/// all that differs in it is upstream's doing.
fn changes_in_untouched_list<'a>(
    diff3: &Diff3<'a>,
    upstream_to_ours: &Difference<'_>,
) -> Vec<Entry<'a>> {
    let Some(list) = unkeyed_list_of(upstream_to_ours) else {
        return Vec::new();
    };

    let left_to_holes = diff3.base_to_ours.left_to_holes.all;
    let mut our_edits = diff3.base_to_ours.all().iter().chain(left_to_holes);
    if our_edits.any(|edit| edit.path.overlaps(&list)) {
        return Vec::new();
    }

    let changes = diff3.base_to_upstream.entries();
    changes
        .filter(|change| change.difference.path.starts_with(&list))
        .collect()
}

/// The path of the outermost list with no keys that a difference lies in, or else of the list that
/// it reorders.
fn unkeyed_list_of(difference: &Difference<'_>) -> Option<Path> {
    let steps = &difference.path.0;

    match steps.iter().position(|step| matches!(step, Step::Index(_))) {
        Some(length) => Some(Path(steps[..length].to_vec())),
        None if difference.is_reordering() => Some(difference.path.clone()),
        None => None,
    }
}

/// Whether some edit of ours touches what upstream changed.
fn collides_with_our_edits(
    diff3: &Diff3<'_>,
    base_to_upstream: &Difference<'_>,
    upstream_to_ours: &Difference<'_>,
) -> bool {
    let base = base_to_upstream.old;
    let ours = upstream_to_ours.new;
    let near_base = diff3.base_to_ours.by_base.around(base, base_to_upstream);
    let near_ours = diff3.base_to_ours.by_ours.around(ours, upstream_to_ours);

    let mut edits = near_base.iter().chain(&near_ours);
    edits.any(|edit| collides(base_to_upstream, edit.difference, upstream_to_ours))
}

/// Whether this edit of ours touches what upstream changed.
fn collides(
    base_to_upstream: &Difference<'_>,
    base_to_ours: &Difference<'_>,
    upstream_to_ours: &Difference<'_>,
) -> bool {
    if base_to_ours.is_in_template() {
        return false;
    }

    let edited_in_base = base_to_ours.old;
    let changed_in_base = base_to_upstream.old;
    if base_to_ours.is_reordering() || base_to_upstream.is_reordering() {
        return base_to_ours.is_reordering()
            && base_to_upstream.is_reordering()
            && is_same_node(edited_in_base, changed_in_base);
    }
    if overlap(edited_in_base, changed_in_base) {
        return true;
    }

    let have_both_added_one_field = !edited_in_base.is_written()
        && !changed_in_base.is_written()
        && !edited_in_base.name().is_empty()
        && is_same_gap(edited_in_base, changed_in_base);
    if have_both_added_one_field {
        return true;
    }

    let edited_in_ours = base_to_ours.new;
    let differing_in_ours = upstream_to_ours.new;
    edited_in_ours.is_written()
        && differing_in_ours.is_written()
        && overlap(edited_in_ours, differing_in_ours)
}
