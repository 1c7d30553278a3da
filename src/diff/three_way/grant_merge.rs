//! Three-way judgement of a role's grants. A grant is one verb on one resource, however the rules
//! group them.
//!
//! A grant that upstream dropped goes from every rule of ours that spells it out, and a grant that upstream gained is
//! added. A grant that we wrote ourselves stays, also where a wildcard of the base had covered it. When upstream
//! narrows a wildcard it adds no grant, so the grants that we had dropped do not come back.
//!
//! The three sides are upstream, ours (the user's copy) and the base (the release that ours last followed).

use foldhash::HashSet;

use super::diff3::Diff3;
use super::state::MergeState;
use super::unmerged::UnmergedField;
use crate::diff::difference::Difference;
use crate::diff::rbac::{self, Grant, RESOURCE};
use crate::finding::Change;
use crate::model::{Node, pattern};

/// What our rules lack of upstream's changes to its grants.
pub fn judge<'a>(diff3: &Diff3<'a>) -> Vec<UnmergedField<'a>> {
    let differences = diff3.upstream_to_ours.all();

    let mut fields = Vec::new();
    for lacking in with_grants(differences, Change::Removed) {
        fields.extend(judge_lacking(diff3, lacking));
    }

    let surplus: Vec<&Difference<'a>> = with_grants(differences, Change::Added).collect();
    let Some(our_rules) = surplus
        .first()
        .and_then(|upstream_to_ours| upstream_to_ours.new.parent())
    else {
        return fields;
    };

    // A comparison reports a grant once, at the first rule that has it, so every rule of ours is
    // looked at.
    for rule in our_rules.items() {
        if rbac::is_spelled_out(rule)
            && let Some(field) = judge_our_rule(diff3, rule, &surplus)
        {
            fields.push(field);
        }
    }
    fields
}

/// Judges the grants that only upstream has. A grant that overlaps what we had dropped is for a person to decide.
fn judge_lacking<'a>(
    diff3: &Diff3<'a>,
    upstream_to_ours: &Difference<'a>,
) -> Vec<UnmergedField<'a>> {
    let our_grants: Vec<Grant<'a>> = match upstream_to_ours.new.parent() {
        Some(our_rules) => our_rules.items().flat_map(rbac::grants_of).collect(),
        None => Vec::new(),
    };
    let dropped_by_us: Vec<&Grant<'a>> =
        grants_in(diff3.base_to_ours.all(), Change::Removed).collect();

    let mut missed = Vec::new();
    let mut conflicting = Vec::new();
    for grant in changed_by_upstream(diff3, Change::Added, &upstream_to_ours.grants) {
        if brings_back(&grant, &dropped_by_us, &our_grants) {
            conflicting.push(grant);
        } else {
            missed.push(grant);
        }
    }

    let missed = unmerged_grants(diff3, MergeState::Missed, upstream_to_ours.clone(), missed);
    let conflict = unmerged_grants(
        diff3,
        MergeState::Conflict,
        upstream_to_ours.clone(),
        conflicting,
    );
    missed.into_iter().chain(conflict).collect()
}

/// Whether a grant allows something that we had dropped and that no grant of ours allows.
fn brings_back<'a>(
    grant: &Grant<'a>,
    dropped_by_us: &[&Grant<'a>],
    our_grants: &[Grant<'a>],
) -> bool {
    for dropped in dropped_by_us {
        if let Some(part) = rbac::overlap(grant, dropped)
            && !our_grants.iter().any(|ours| rbac::includes(ours, &part))
        {
            return true;
        }
    }
    false
}

/// Judges the grants in one rule of ours that upstream has dropped. `surplus` has the differences from upstream to ours
/// for all that only ours grants.
fn judge_our_rule<'a>(
    diff3: &Diff3<'a>,
    rule: Node<'a>,
    surplus: &[&Difference<'a>],
) -> Option<UnmergedField<'a>> {
    let only_ours: HashSet<&Grant<'a>> = surplus
        .iter()
        .flat_map(|difference| &difference.grants)
        .collect();
    let mut grants = rbac::grants_of(rule);
    grants.retain(|grant| only_ours.contains(grant));

    let dropped_by_upstream = changed_by_upstream(diff3, Change::Removed, &grants);
    let upstream_to_ours = difference_at(rule, dropped_by_upstream.first()?, surplus)?;

    // An expression for a whole resource may name a resource of our own, and not the one that upstream dropped.
    let (named, unnamed): (Vec<_>, Vec<_>) = dropped_by_upstream
        .into_iter()
        .partition(|grant| pattern::literal_length(grant[RESOURCE]) > 0);

    if named.is_empty() {
        unmerged_grants(diff3, MergeState::Expression, upstream_to_ours, unnamed)
    } else {
        unmerged_grants(diff3, MergeState::Missed, upstream_to_ours, named)
    }
}

/// The difference of `surplus` that is reported at this rule of ours, or else that of `grant`,
/// moved to this rule.
fn difference_at<'a>(
    rule: Node<'a>,
    grant: &Grant<'a>,
    surplus: &[&Difference<'a>],
) -> Option<Difference<'a>> {
    let at_rule = surplus
        .iter()
        .find(|upstream_to_ours| upstream_to_ours.new.id() == rule.id());
    let reported = match at_rule {
        Some(difference) => difference,
        None => surplus
            .iter()
            .find(|difference| difference.grants.contains(grant))?,
    };

    Some(Difference {
        new: rule,
        ..(*reported).clone()
    })
}

/// Those of `grants` that upstream added, or those that it removed.
fn changed_by_upstream<'a>(
    diff3: &Diff3<'a>,
    change: Change,
    grants: &[Grant<'a>],
) -> Vec<Grant<'a>> {
    let mut changed = Vec::new();

    for grant in grants {
        let mut changes = with_grants(diff3.base_to_upstream.all, change);
        if changes.any(|base_to_upstream| is_about(base_to_upstream, grant)) {
            changed.push(*grant);
        }
    }
    changed
}

/// The unmerged field for these grants. `None` when no change of upstream's is about any of them.
fn unmerged_grants<'a>(
    diff3: &Diff3<'a>,
    state: MergeState,
    upstream_to_ours: Difference<'a>,
    grants: Vec<Grant<'a>>,
) -> Option<UnmergedField<'a>> {
    let mut causes = Vec::new();
    for change in diff3.base_to_upstream.entries() {
        // What upstream added shows as removed from upstream to ours, and the other way round.
        let base_to_upstream = change.difference;
        let is_opposite = base_to_upstream.change != upstream_to_ours.change;

        if is_opposite && grants.iter().any(|grant| is_about(base_to_upstream, grant)) {
            causes.push(change);
        }
    }
    if causes.is_empty() {
        return None;
    }

    let mut field = diff3.unmerged_field(state, upstream_to_ours, &causes);
    field.grants = grants;
    Some(field)
}

/// Whether a wider or narrower grant of our own still allows some of what upstream dropped.
pub fn is_overridden<'a>(diff3: &Diff3<'a>, base_to_upstream: &Difference<'a>) -> bool {
    if base_to_upstream.change != Change::Removed {
        return false;
    }

    for ours in grants_in(diff3.upstream_to_ours.all(), Change::Added) {
        let overlaps = |dropped| rbac::overlap(ours, dropped).is_some();
        if !rbac::has_holes(ours) && base_to_upstream.grants.iter().any(overlaps) {
            return true;
        }
    }
    false
}

/// The differences that add grants, or those that remove some.
fn with_grants<'a>(
    differences: &'a [Difference<'a>],
    change: Change,
) -> impl Iterator<Item = &'a Difference<'a>> {
    differences
        .iter()
        .filter(move |difference| difference.change == change && !difference.grants.is_empty())
}

/// The grants that these differences add, or those that they remove.
fn grants_in<'a>(
    differences: &'a [Difference<'a>],
    change: Change,
) -> impl Iterator<Item = &'a Grant<'a>> {
    with_grants(differences, change).flat_map(|difference| &difference.grants)
}

fn is_about(difference: &Difference<'_>, grant: &Grant<'_>) -> bool {
    difference
        .grants
        .iter()
        .any(|changed| rbac::may_equal(changed, grant))
}
