//! Works out which CA fields a new webhook should have, from its siblings: the webhooks in ours, the user's copy of
//! upstream, that call the same server.
//!
//! The CA fields are `caBundle`, `insecureSkipTLSVerify` and the annotations that ask an injector to fill in the
//! `caBundle`. Where a sibling sets or omits such a field differently from upstream, the new webhook does the same. If
//! the siblings disagree, the edit is refused.

use serde_json::Value;

use super::source_text;
use crate::diff::{CaField, NewWebhook, Sibling, Webhook};
use crate::edit::Refusal;
use crate::model::Object;
use crate::sync::destination::Destination;

const DISAGREEMENT: Refusal =
    Refusal("our webhooks to the same server get their CA in different ways");

/// A CA field as the new webhook is to have it.
#[derive(PartialEq)]
pub struct Setting {
    pub field: CaField,
    /// `None` to leave the field out.
    pub value: Option<Value>,
}

/// The last object of ours in which a template gives a sibling its CA. The same code may mean nothing in another file.
pub fn templated_sibling<'a>(webhooks: &[NewWebhook<'a>]) -> Option<&'a Object> {
    let siblings = webhooks.iter().flat_map(|webhook| &webhook.siblings);

    for sibling in siblings.rev() {
        let object = sibling.ours.object;
        if !sibling.our_choices.is_empty() && object.document.provenance.template().is_some() {
            return Some(object);
        }
    }
    None
}

/// The siblings in the same object, or else those of the same kind that have a CA of our own, or else all.
pub fn closest_siblings<'w, 'a>(
    webhook: &'w NewWebhook<'a>,
    destination: Destination<'_>,
) -> Vec<&'w Sibling<'a>> {
    let mut in_same_object = Vec::new();
    let mut of_same_kind = Vec::new();

    for sibling in &webhook.siblings {
        let object = sibling.ours.object;
        let has_own_ca = !sibling.our_choices.is_empty();

        if let Destination::Within(target) = destination
            && target.identity == object.identity
        {
            in_same_object.push(sibling);
        } else if has_own_ca && object.kind() == webhook.upstream.object.kind() {
            of_same_kind.push(sibling);
        }
    }

    if !in_same_object.is_empty() {
        in_same_object
    } else if !of_same_kind.is_empty() {
        of_same_kind
    } else {
        webhook.siblings.iter().collect()
    }
}

/// The settings that the siblings ask for. Siblings that ask for no setting are ignored, and the rest must agree.
pub fn agreed_settings(
    webhook: &NewWebhook<'_>,
    siblings: &[&Sibling<'_>],
    destination: Destination<'_>,
) -> Result<Vec<Setting>, Refusal> {
    let mut agreed = Vec::new();

    for sibling in siblings {
        let settings = settings_like(sibling, webhook.upstream, destination)?;
        if agreed.is_empty() {
            agreed = settings;
        } else if !settings.is_empty() && settings != agreed {
            return Err(DISAGREEMENT);
        }
    }
    Ok(agreed)
}

/// What to change in upstream's new webhook so that it has its CA as this sibling does.
fn settings_like(
    sibling: &Sibling<'_>,
    new: Webhook<'_>,
    destination: Destination<'_>,
) -> Result<Vec<Setting>, Refusal> {
    // The API server refuses a caBundle beside `insecureSkipTLSVerify`.
    let skips_verifying = new.get(CaField::SkipVerify).is_true();
    if skips_verifying && !sibling.our_choices.contains(&CaField::SkipVerify) {
        return Ok(Vec::new());
    }

    let mut settings = Vec::new();
    for &field in &sibling.our_choices {
        if !applies_to(new, field, sibling, destination) {
            continue;
        }

        let ours = sibling.ours.get(field);
        if !ours.is_written() {
            settings.push(Setting { field, value: None });
            continue;
        }

        // If our text cannot be copied, upstream's text may serve, since our names and namespaces are put into it.
        let upstream_text_serves =
            is_respelled_injector(sibling, field) || ours.text() == upstream_text(sibling, field);

        match source_text::as_written(field, sibling.ours, destination) {
            Ok(value) => settings.push(Setting {
                field,
                value: Some(value),
            }),
            Err(_) if upstream_text_serves => {}
            Err(refusal) => return Err(refusal),
        }
    }
    Ok(settings)
}

/// Whether the way that a sibling has a field is also right for the new webhook.
fn applies_to(
    new: Webhook<'_>,
    field: CaField,
    sibling: &Sibling<'_>,
    destination: Destination<'_>,
) -> bool {
    match field {
        CaField::Bundle => !new.get(field).is_unknown(),
        CaField::SkipVerify => new.object.kind() == "APIService",
        CaField::Injector(_) => {
            if !destination.is_new_object() {
                return false;
            }

            // Our name for one Certificate says nothing about another.
            let names_same_source = new.get(field).text() == upstream_text(sibling, field);
            !is_respelled_injector(sibling, field) || names_same_source
        }
    }
}

/// Whether the field is an injector's annotation that the sibling has on both sides, so that only its text is ours.
fn is_respelled_injector(sibling: &Sibling<'_>, field: CaField) -> bool {
    matches!(field, CaField::Injector(_))
        && sibling.ours.get(field).exists()
        && !upstream_text(sibling, field).is_empty()
}

/// The text of a field in upstream's version of a sibling. It is empty if upstream lacks the field or the sibling.
fn upstream_text<'a>(sibling: &Sibling<'a>, field: CaField) -> &'a str {
    match sibling.upstream {
        Some(upstream) => upstream.get(field).text(),
        None => "",
    }
}
