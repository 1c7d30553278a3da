//! Finds the siblings of each webhook that upstream adds: the webhooks in ours (the user's copy of upstream) that call
//! the same server.
//!
//! One server has one certificate, so a new webhook needs the CA that its siblings have, whatever
//! upstream writes.
//!
//! The siblings serve twice. `kcheck sync` writes the new webhook's CA as the siblings have theirs. And once the
//! webhook is in ours, a CA that differs from upstream's in the same way as a sibling's does not count as a missed
//! change.

use super::state::MergeState;
use super::unmerged::{ThreeWay, UnmergedField};
use super::webhook::{CaField, NewWebhook, Sibling, Webhook};
use crate::diff::comparison::Comparison;
use crate::finding::Change;
use crate::model::{Family, Node, Object};

/// Gives each new webhook its siblings, and dismisses the differing CA of the new webhooks that ours has already taken.
pub fn match_webhooks<'a>(three_way: &mut ThreeWay<'a>, upstream_to_ours: &'a Comparison<'a>) {
    let our_webhooks = all_our_webhooks(three_way, upstream_to_ours);
    three_way.dismiss(|field| is_as_siblings_have_it(field, &our_webhooks));

    for new in &mut three_way.new_objects {
        for webhook in Webhook::all_in(&new.upstream[0]) {
            new.webhooks.push(NewWebhook::new(webhook, &our_webhooks));
        }
    }

    for field in &mut three_way.fields {
        let is_lacking_in_ours = field.upstream_to_ours.change == Change::Removed;
        if !is_lacking_in_ours {
            continue;
        }

        let (upstream_form, _) = field.pair.forms_of(Some(&field.upstream_to_ours));
        for webhook in Webhook::all_in(upstream_form) {
            if webhook.is_within(field.upstream_node()) {
                field.webhooks.push(NewWebhook::new(webhook, &our_webhooks));
            }
        }
    }
}

fn all_our_webhooks<'a>(
    three_way: &ThreeWay<'a>,
    upstream_to_ours: &'a Comparison<'a>,
) -> Vec<Sibling<'a>> {
    let mut webhooks = Vec::new();

    for pair in &upstream_to_ours.pairs {
        let upstream = if pair.is_doubtful {
            None
        } else {
            Some(&pair.old[0])
        };
        webhooks.extend(our_webhooks_in(three_way, pair.new, upstream));
    }
    for only_ours in &upstream_to_ours.added {
        webhooks.extend(our_webhooks_in(three_way, only_ours, None));
    }
    webhooks
}

/// The webhooks in one of our objects, in every branch of its template.
fn our_webhooks_in<'a>(
    three_way: &ThreeWay<'a>,
    our_object: Family<'a>,
    upstream_object: Option<&'a Object>,
) -> Vec<Sibling<'a>> {
    let mut webhooks = Vec::new();

    for ours in our_object.iter().flat_map(Webhook::all_in) {
        let upstream = upstream_object.and_then(|object| ours.namesake_in(object));
        let our_choices = CaField::all()
            .filter(|field| is_our_choice(three_way, *field, ours, upstream))
            .collect();

        webhooks.push(Sibling {
            ours,
            upstream,
            our_choices,
        });
    }
    webhooks
}

/// Whether we set a CA field of a webhook, or leave it out, in a way of our own.
fn is_our_choice(
    three_way: &ThreeWay<'_>,
    field: CaField,
    ours: Webhook<'_>,
    upstream: Option<Webhook<'_>>,
) -> bool {
    let our_value = ours.get(field);
    if field == CaField::Bundle && our_value.is_written() && our_value.is_computed_by_chart() {
        return true;
    }

    let upstream_text = upstream.map_or("", |webhook| webhook.get(field).text());
    if our_value.text() == upstream_text {
        return false;
    }

    let is_expression = our_value.exists() && our_value.is_unknown();
    is_expression || !is_still_to_follow(three_way, ours.object, our_value)
}

/// Whether a node of our object differs from upstream's only because a change of upstream's has not
/// been taken.
fn is_still_to_follow(three_way: &ThreeWay<'_>, object: &Object, node: Node<'_>) -> bool {
    for removed in &three_way.removed_objects {
        if !removed.is_changed && removed.ours[0].identity == object.identity {
            return true;
        }
    }

    let path = object.path_of(node);
    for field in &three_way.fields {
        let is_upstreams_doing =
            field.state == MergeState::Missed || field.base_to_upstream.change == Change::Added;

        if is_upstreams_doing
            && field.our_object().identity == object.identity
            && field.upstream_to_ours.path.overlaps(&path)
        {
            return true;
        }
    }
    false
}

/// Whether all that differs in a webhook that upstream added is a CA field, which ours has as a
/// sibling does.
fn is_as_siblings_have_it<'a>(field: &UnmergedField<'a>, our_webhooks: &[Sibling<'a>]) -> bool {
    let base_to_upstream = &field.base_to_upstream;
    if base_to_upstream.change != Change::Added {
        return false;
    }

    let (upstream_form, our_form) = field.pair.forms_of(Some(&field.upstream_to_ours));
    for upstream in Webhook::all_in(upstream_form) {
        if !upstream.is_within(base_to_upstream.new) {
            continue;
        }
        let Some(ours) = upstream.namesake_in(our_form) else {
            continue;
        };
        let Some(differing) = ca_fields_making_up(field.upstream_node(), upstream) else {
            continue;
        };

        for sibling in our_webhooks {
            if sibling.is_sibling_of(upstream) && has_choices_of(ours, sibling, &differing) {
                return true;
            }
        }
    }
    false
}

/// Whether each of these fields is our choice in the sibling, and has the same value in `ours`.
fn has_choices_of(ours: Webhook<'_>, sibling: &Sibling<'_>, fields: &[CaField]) -> bool {
    fields.iter().all(|field| {
        sibling.our_choices.contains(field)
            && sibling.ours.get(*field).text() == ours.get(*field).text()
    })
}

/// The CA fields of a webhook that `node` is or directly holds. `None` if there are no such fields, or `node` holds
/// anything else too.
fn ca_fields_making_up(node: Node<'_>, webhook: Webhook<'_>) -> Option<Vec<CaField>> {
    if !node.is_written() {
        return None;
    }

    let mut fields = Vec::new();
    for field in CaField::all() {
        let value = webhook.get(field);
        let is_child = value
            .parent()
            .is_some_and(|parent| parent.id() == node.id());
        if value.is_written() && (value.id() == node.id() || is_child) {
            fields.push(field);
        }
    }

    if fields.is_empty() || node.len() > fields.len() {
        return None;
    }
    Some(fields)
}
