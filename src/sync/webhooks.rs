//! Gives a webhook that upstream adds its CA in the way that its siblings in ours have theirs.
//!
//! Upstream often writes a placeholder, or nothing, and leaves the CA to cert-manager. A copy may have a template
//! expression, a certificate or another injector instead. There a webhook that was copied as it is would fail every
//! call. So it takes what its siblings have, and where nothing would give it a CA, it is left for a person to add.

use serde_json::{Map, Value};

use super::Scope;
use super::chart_habits::in_template;
use crate::diff::{CaField, NewWebhook, Sibling, UnmergedField, Webhook};
use crate::edit::{Refusal, SourceNode};
use crate::model::certificate::CaBundle;
use crate::model::{CA_INJECTORS, INJECT_CA_FROM, Node, Object, variable};
use crate::template::{Purpose, hole};
use crate::yaml::Style;

const NO_CA: Refusal = Refusal("nothing in ours would give the new webhook its CA");
const PRIVATE: Refusal =
    Refusal("our other webhooks get their CA from a file that git does not track");
const UNLIKE: Refusal = Refusal("our webhooks to the same server get their CA in different ways");
const NOT_PORTABLE: Refusal =
    Refusal("the template code that gives our other webhooks their CA cannot be copied to it");

/// Where new webhooks are to be written.
#[derive(Clone, Copy)]
pub enum Destination<'a> {
    /// In this object of ours, whose annotations stay as they are.
    Within(&'a Object),
    /// In a new object, which is written like this one of ours.
    Beside(&'a Object),
}

/// A CA field as the new webhook is to have it.
#[derive(PartialEq)]
struct Setting {
    field: CaField,
    /// `None` to leave the field out.
    value: Option<Value>,
}

/// Upstream's value for a field or item that ours lacks.
pub fn lacking_value(pending: &UnmergedField<'_>, scope: &Scope<'_>) -> Result<Value, Refusal> {
    let (_, ours) = pending.pair.forms_of(Some(&pending.difference));
    value_with_ca(
        pending.difference.old,
        &pending.webhooks,
        Destination::Within(ours),
        scope,
    )
}

/// Upstream's value for `node`, with our CA in each of the new webhooks that it holds.
pub fn value_with_ca(
    node: Node<'_>,
    webhooks: &[NewWebhook<'_>],
    destination: Destination<'_>,
    scope: &Scope<'_>,
) -> Result<Value, Refusal> {
    let mut value = scope.value_of(node)?;
    for webhook in webhooks {
        let siblings = closest_siblings(webhook, destination);
        let settings = agreed_settings(webhook, &siblings, destination)?;
        if !gets_ca(webhook, &siblings, &settings, destination, scope) {
            return Err(NO_CA);
        }

        for setting in settings {
            let holder = match setting.field {
                CaField::Injector(_) => annotations_of(&mut value),
                _ => value_at(&mut value, node, webhook.upstream.client.config)
                    .and_then(Value::as_object_mut),
            };
            let holder = holder.ok_or(NO_CA)?;
            let key = setting.field.key();
            match setting.value {
                Some(own) => holder.insert(key.to_owned(), own),
                None => holder.shift_remove(key),
            };
        }
    }

    if !webhooks.is_empty()
        && let Some(Value::Object(metadata)) = value.get_mut("metadata")
        && metadata
            .get("annotations")
            .and_then(Value::as_object)
            .is_some_and(Map::is_empty)
    {
        metadata.shift_remove("annotations");
    }
    Ok(value)
}

/// An object of ours whose template gives a sibling its CA. The same code may mean nothing in another file.
pub fn templated_sibling<'a>(webhooks: &[NewWebhook<'a>]) -> Option<&'a Object> {
    let mut siblings = webhooks.iter().flat_map(|webhook| &webhook.siblings);
    let templated = siblings.rfind(|it| {
        !it.own_fields.is_empty() && it.ours.object.document.provenance.template().is_some()
    });
    templated.map(|sibling| sibling.ours.object)
}

/// The siblings in the same object, or else those of the same kind that have a CA of our own, or else all.
fn closest_siblings<'w, 'a>(
    webhook: &'w NewWebhook<'a>,
    destination: Destination<'_>,
) -> Vec<&'w Sibling<'a>> {
    let mut in_object = Vec::new();
    let mut of_kind = Vec::new();
    for sibling in &webhook.siblings {
        let object = sibling.ours.object;
        if matches!(destination, Destination::Within(own) if own.identity == object.identity) {
            in_object.push(sibling);
        } else if object.kind() == webhook.upstream.object.kind() && !sibling.own_fields.is_empty()
        {
            of_kind.push(sibling);
        }
    }

    if !in_object.is_empty() {
        in_object
    } else if !of_kind.is_empty() {
        of_kind
    } else {
        webhook.siblings.iter().collect()
    }
}

fn agreed_settings(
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
            return Err(UNLIKE);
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
    // The server refuses a caBundle beside this switch.
    if new.get(CaField::SkipVerify).is_true() && !sibling.own_fields.contains(&CaField::SkipVerify)
    {
        return Ok(Vec::new());
    }

    let mut settings = Vec::new();
    for &field in &sibling.own_fields {
        let ours = sibling.ours.get(field);
        let upstream_text = sibling
            .upstream
            .map_or("", |webhook| webhook.get(field).text());
        let is_respelled_injector =
            matches!(field, CaField::Injector(_)) && ours.exists() && !upstream_text.is_empty();
        let applies = match field {
            CaField::Bundle => !new.get(field).is_unknown(),
            CaField::SkipVerify => new.object.kind() == "APIService",
            CaField::Injector(_) if matches!(destination, Destination::Within(_)) => false,
            // Our name for one Certificate says nothing about another.
            CaField::Injector(_) => {
                !is_respelled_injector || new.get(field).text() == upstream_text
            }
        };
        if !applies {
            continue;
        }

        if !ours.is_written() {
            settings.push(Setting { field, value: None });
            continue;
        }
        match as_written(field, sibling.ours, destination) {
            Ok(value) => settings.push(Setting {
                field,
                value: Some(value),
            }),
            // Upstream's text then serves, with our names and namespaces put in.
            Err(_) if is_respelled_injector || ours.text() == upstream_text => {}
            Err(refusal) => return Err(refusal),
        }
    }
    Ok(settings)
}

/// A field as its file has it: with its expressions and `${NAME}`s, and never with what was filled in for them.
fn as_written(
    field: CaField,
    webhook: Webhook<'_>,
    destination: Destination<'_>,
) -> Result<Value, Refusal> {
    let node = webhook.get(field);
    let provenance = &node.document().provenance;
    let written = if provenance.chart().is_some() {
        SourceNode(in_template(node).ok_or(NOT_PORTABLE)?)
    } else if provenance.template().is_some() {
        SourceNode::of(node).map_err(|_| NOT_PORTABLE)?
    } else {
        SourceNode::of(node).unwrap_or(SourceNode(node))
    };

    // A switch that is around this field alone would be lost.
    let owner = match field {
        CaField::Injector(_) => std::iter::successors(Some(written), |it| it.parent()).last(),
        CaField::Bundle | CaField::SkipVerify => written.parent().and_then(SourceNode::parent),
    };
    let depth = written.tags().depth(written.range().start);
    if owner.is_some_and(|owner| owner.depth() < depth) {
        return Err(NOT_PORTABLE);
    }

    let source = written.text().get(written.range()).unwrap_or_default();
    if written.tags().within(&written.range()).is_empty() && !source.contains("${") {
        return if node.private().is_some() {
            Err(PRIVATE)
        } else {
            Ok(node.to_plain_json())
        };
    }

    let (Destination::Within(neighbour) | Destination::Beside(neighbour)) = destination;
    let is_same_file = neighbour.document.provenance.file().name == provenance.file().name;
    let gets_own_file =
        provenance.chart().is_some() && matches!(destination, Destination::Beside(_));
    if written.dialect().is_some()
        && (gets_own_file || !is_same_file)
        && !is_portable(written, neighbour)
    {
        return Err(NOT_PORTABLE);
    }
    with_holes(written).map(Value::from).ok_or(NOT_PORTABLE)
}

/// Whether the expressions of a scalar mean the same in a file like that of `neighbour`.
fn is_portable(scalar: SourceNode<'_>, neighbour: &Object) -> bool {
    let source = &scalar.text()[scalar.range()];
    if neighbour.document.provenance.chart().is_some() {
        let has_local_variable = source.replace("$.", ".").contains('$');
        let moves_dot = |tag: &&str| !tag.trim_start_matches(['{', '-', ' ']).starts_with("if ");
        return !has_local_variable && !scalar.switches().iter().any(moves_dot);
    }

    let dialect = neighbour
        .document
        .provenance
        .template()
        .map(|template| template.dialect);
    let defines_names = scalar
        .tags()
        .all()
        .iter()
        .any(|tag| tag.purpose == Purpose::Defines);
    dialect == scalar.dialect() && !defines_names
}

/// A scalar of one line without its quotes, and with a hole for each tag. `None` for any other.
fn with_holes(scalar: SourceNode<'_>) -> Option<String> {
    let mut range = scalar.range();
    match scalar.0.style() {
        Style::Plain => {}
        Style::SingleQuoted | Style::DoubleQuoted => {
            if scalar.text()[range.clone()].starts_with(['"', '\'']) {
                range = range.start + 1..range.end - 1;
            }
        }
        _ => return None,
    }
    if scalar.0.is_splice() || scalar.text().get(range.clone())?.contains('\n') {
        return None;
    }

    let mut text = String::new();
    let mut position = range.start;
    for tag in scalar.tags().within(&range) {
        let code = scalar.text()[tag.span.clone()]
            .strip_prefix("{{")?
            .strip_suffix("}}")?;
        if tag.purpose != Purpose::Writes {
            return None;
        }
        text += scalar.text().get(position..tag.span.start)?;
        text += &hole::marker(code.trim_matches('-'));
        position = tag.span.end;
    }
    text += scalar.text().get(position..range.end)?;
    Some(text)
}

/// Whether the webhook, with these settings, is as sure of its CA as upstream's or its siblings are.
fn gets_ca(
    webhook: &NewWebhook<'_>,
    siblings: &[&Sibling<'_>],
    settings: &[Setting],
    destination: Destination<'_>,
    scope: &Scope<'_>,
) -> bool {
    let upstream = webhook.upstream;
    let setting = |field| {
        settings
            .iter()
            .find(|it| it.field == field)
            .map(|it| it.value.as_ref())
    };
    let (has_bundle, has_placeholder) = match setting(CaField::Bundle) {
        Some(own) => (own.is_some(), false),
        None => (
            holds_ca(upstream),
            !upstream.get(CaField::Bundle).is_empty(),
        ),
    };
    let skips_verifying =
        setting(CaField::SkipVerify).is_none() && upstream.get(CaField::SkipVerify).is_true();
    if has_bundle || skips_verifying {
        return true;
    }

    let injector =
        |annotation: &'static str| match (destination, setting(CaField::Injector(annotation))) {
            (Destination::Within(own), _) => own.annotation(annotation).text(),
            (Destination::Beside(_), Some(own)) => own.and_then(Value::as_str).unwrap_or_default(),
            (Destination::Beside(_), None) => upstream.object.annotation(annotation).text(),
        };
    for annotation in CA_INJECTORS {
        let source = injector(annotation);
        let is_idle =
            source.is_empty() || annotation == INJECT_CA_FROM && lacks_certificate(source, scope);
        if !is_idle {
            return true;
        }
    }

    // A sibling that works with no more than this gets its CA from outside these files.
    let has_no_more = |sibling: &&Sibling<'_>| {
        let has_same_injectors = CA_INJECTORS
            .iter()
            .all(|it| sibling.ours.object.annotation(it).text() == injector(it));
        let has_same_bundle = !holds_ca(sibling.ours)
            && sibling.ours.get(CaField::Bundle).is_empty() != has_placeholder;
        has_same_injectors && has_same_bundle
    };
    if siblings.iter().any(has_no_more) {
        return true;
    }

    let is_injected_upstream = CA_INJECTORS
        .iter()
        .any(|it| upstream.object.annotation(it).exists());
    // A URL with no caBundle is verified against the system's roots.
    let needs_bundle = has_placeholder || upstream.client.service().exists();
    !(is_injected_upstream || needs_bundle && webhook.ours_sets_bundles)
}

fn holds_ca(webhook: Webhook<'_>) -> bool {
    let bundle = webhook.get(CaField::Bundle);
    variable::is_in(bundle.text())
        || matches!(
            CaBundle::read(bundle),
            CaBundle::Certificates(_) | CaBundle::Unknown
        )
}

/// Whether `source`, as `namespace/name`, is a Certificate that upstream has and ours does not.
fn lacks_certificate(source: &str, scope: &Scope<'_>) -> bool {
    let name = source.rsplit('/').next().unwrap_or_default();
    let mut lacking = scope.comparison.removed.iter().map(|family| &family[0]);
    lacking.any(|object| {
        let is_named = object.name() == name
            || scope
                .mapper
                .is_some_and(|mapper| mapper.name(object) == name);
        object.is("cert-manager.io", "Certificate") && is_named
    })
}

fn annotations_of(object: &mut Value) -> Option<&mut Map<String, Value>> {
    let metadata = object.get_mut("metadata")?.as_object_mut()?;
    metadata
        .entry("annotations")
        .or_insert_with(|| Map::new().into())
        .as_object_mut()
}

/// The part of `value`, which was made from the node `top`, that was made from `node`.
fn value_at<'v>(value: &'v mut Value, top: Node<'_>, node: Node<'_>) -> Option<&'v mut Value> {
    if node.id() == top.id() {
        return Some(value);
    }

    let parent = node.parent()?;
    let holder = value_at(value, top, parent)?;
    match parent.items().position(|item| item.id() == node.id()) {
        Some(index) => holder.get_mut(index),
        None => holder.get_mut(node.name()),
    }
}
