//! Three-way judgement of a role's grants.
//!
//! A grant that upstream dropped goes from every rule of ours that spells it out, and one that upstream gained is added.
//! A grant that we wrote ourselves stays, also where a wildcard of the base had covered it. A wildcard that upstream
//! narrows gains nothing, so it brings back none of what we had dropped.

use foldhash::HashSet;

use super::causes::Moves;
use super::changes::{MergeState, UnmergedField};
use crate::diff::difference::Difference;
use crate::diff::rbac::{self, Grant, RESOURCE};
use crate::finding::Change;
use crate::model::{Node, pattern};

/// One of upstream's changes, with its position among them.
type Cause<'a> = (usize, &'a Difference<'a>);

impl<'a> Moves<'a> {
    /// What our rules lack of upstream's changes to its grants.
    pub(super) fn judge_grants(&self) -> Vec<UnmergedField<'a>> {
        let mut pending = Vec::new();
        for lacking in with_grants(self.differences.all, Change::Removed) {
            pending.extend(self.judge_lacking(lacking));
        }

        // A comparison reports a grant once, at the first rule that has it.
        let surplus: Vec<&Difference<'a>> =
            with_grants(self.differences.all, Change::Added).collect();
        let rules = surplus
            .first()
            .and_then(|difference| difference.new.parent());
        for rule in rules
            .into_iter()
            .flat_map(Node::items)
            .filter(|rule| rbac::is_spelled_out(*rule))
        {
            pending.extend(self.judge_rule(rule, &surplus));
        }
        pending
    }

    /// For grants that only upstream has. One that reaches into what we had dropped is for a person to decide.
    fn judge_lacking(&self, lacking: &'a Difference<'a>) -> Vec<UnmergedField<'a>> {
        let ours = grants_in(lacking.new.parent());
        let dropped: Vec<&Grant<'a>> = with_grants(self.edits_by_base.all, Change::Removed)
            .flat_map(|edit| &edit.grants)
            .collect();
        let brings_back = |grant: &Grant<'a>| {
            let mut parts = dropped
                .iter()
                .filter_map(|dropped| rbac::overlap(grant, dropped));
            parts.any(|part| !ours.iter().any(|own| rbac::includes(own, &part)))
        };

        let gained = self.changed_grants(Change::Added, &lacking.grants);
        let (disputed, missed): (Vec<_>, Vec<_>) = gained.into_iter().partition(brings_back);
        let missed = self.pending_grants(MergeState::Missed, lacking.clone(), missed);
        let disputed = self.pending_grants(MergeState::Conflict, lacking.clone(), disputed);
        missed.into_iter().chain(disputed).collect()
    }

    /// For the grants of one rule that upstream has dropped. `surplus` has all that only ours grants.
    fn judge_rule(
        &self,
        rule: Node<'a>,
        surplus: &[&'a Difference<'a>],
    ) -> Option<UnmergedField<'a>> {
        let only_ours: HashSet<&Grant<'a>> = surplus
            .iter()
            .flat_map(|difference| &difference.grants)
            .collect();
        let mut grants = rbac::grants_of(rule);
        grants.retain(|grant| only_ours.contains(grant));
        let lost = self.changed_grants(Change::Removed, &grants);

        let first = lost.first()?;
        let at_rule = surplus
            .iter()
            .find(|difference| difference.new.id() == rule.id());
        let reported = at_rule.or_else(|| {
            surplus
                .iter()
                .find(|difference| difference.grants.contains(first))
        })?;
        let difference = Difference {
            new: rule,
            ..(*reported).clone()
        };

        // An expression for a whole resource may give one of our own.
        let (named, unnamed): (Vec<_>, Vec<_>) = lost
            .into_iter()
            .partition(|grant| pattern::literal_length(grant[RESOURCE]) > 0);
        if named.is_empty() {
            self.pending_grants(MergeState::Expression, difference, unnamed)
        } else {
            self.pending_grants(MergeState::Missed, difference, named)
        }
    }

    /// Those of the grants that upstream added, or those that it removed.
    fn changed_grants(&self, how: Change, grants: &[Grant<'a>]) -> Vec<Grant<'a>> {
        let is_changed = |grant: &&Grant<'a>| {
            with_grants(self.changes.all, how).any(|change| is_of(grant, change))
        };
        grants.iter().filter(is_changed).copied().collect()
    }

    /// `None` when there are no grants.
    fn pending_grants(
        &self,
        verdict: MergeState,
        difference: Difference<'a>,
        grants: Vec<Grant<'a>>,
    ) -> Option<UnmergedField<'a>> {
        let is_cause = |(_, change): &Cause<'a>| {
            change.change != difference.change && grants.iter().any(|grant| is_of(grant, change))
        };
        let causes: Vec<Cause<'a>> = self
            .changes
            .all
            .iter()
            .enumerate()
            .filter(is_cause)
            .collect();
        if causes.is_empty() {
            return None;
        }
        Some(UnmergedField {
            grants,
            ..self.pending(verdict, difference, &causes)
        })
    }

    /// Whether a wider or narrower grant of our own still gives some of what upstream dropped.
    pub(super) fn overrides_grants(&self, change: &Difference<'a>) -> bool {
        let surplus = with_grants(self.differences.all, Change::Added)
            .flat_map(|difference| &difference.grants);
        let mut own = surplus.filter(|grant| !rbac::has_holes(grant));
        change.change == Change::Removed
            && own.any(|own| {
                change
                    .grants
                    .iter()
                    .any(|lost| rbac::overlap(own, lost).is_some())
            })
    }
}

fn with_grants<'a>(
    differences: &'a [Difference<'a>],
    how: Change,
) -> impl Iterator<Item = &'a Difference<'a>> {
    differences
        .iter()
        .filter(move |difference| difference.change == how && !difference.grants.is_empty())
}

fn is_of(grant: &Grant<'_>, change: &Difference<'_>) -> bool {
    change
        .grants
        .iter()
        .any(|changed| rbac::may_equal(changed, grant))
}

fn grants_in(rules: Option<Node<'_>>) -> Vec<Grant<'_>> {
    rules
        .into_iter()
        .flat_map(Node::items)
        .flat_map(rbac::grants_of)
        .collect()
}
