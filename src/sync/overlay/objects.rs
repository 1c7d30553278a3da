//! The two ways in which a patch names its object: by a `target`, or by its own header.

use super::passage::ObjectHistory;
use super::{Overlay, Resources, StaleReference};
use crate::kustomize::Target;
use crate::model::{Document, Node, Object};

type Field = (&'static str, fn(&Object) -> &str);

const OF_TARGET: [Field; 5] = [
    ("name", Object::name),
    ("kind", Object::kind),
    ("namespace", Object::namespace),
    ("group", |object| object.identity.group()),
    ("version", |object| object.identity.version()),
];

/// Whether a patch with no target is for this object.
pub fn names(overlay: &Overlay, patch: Node<'_>, object: &Object) -> bool {
    let namespace = patch.at("metadata.namespace").text();
    ["apiVersion", "kind", "metadata.name"]
        .iter()
        .all(|keys| patch.at(keys).text() == object.at(keys).text())
        && (overlay.moves_objects
            || namespace.is_empty()
            || [namespace, ""].contains(&object.namespace()))
}

pub fn in_header<'a>(patch: Node<'a>, passage: &ObjectHistory<'a>) -> Vec<StaleReference<'a>> {
    let message = format!(
        "this patch is for {}, {}",
        passage.was.identity,
        passage.deed()
    );
    let Some(own) = passage.own else {
        return vec![StaleReference::new(
            patch.at("metadata.name"),
            passage,
            None,
            message,
        )];
    };
    let stale = |keys| {
        let (written, was, now) = (
            patch.at(keys),
            passage.was.at(keys).text(),
            own.at(keys).text(),
        );
        let is_upstreams = passage.now.is_some_and(|it| it.at(keys).text() == now);
        let replacement = (!now.is_empty()).then(|| now.to_owned());
        (written.is(was) && was != now && is_upstreams)
            .then(|| StaleReference::new(written, passage, replacement, message.clone()))
    };
    ["apiVersion", "kind", "metadata.name", "metadata.namespace"]
        .into_iter()
        .filter_map(stale)
        .collect()
}

pub fn in_target<'a>(
    overlay: &Overlay,
    target: Node<'a>,
    passages: &[ObjectHistory<'a>],
    resources: &Resources<'_>,
) -> Vec<StaleReference<'a>> {
    let selects = |selector: &Target, object: Option<&Object>| {
        object.is_some_and(|it| selector.selects(it.root(), &[]))
    };
    let old = overlay.selector(target);
    let is_lost = |it: &&ObjectHistory<'_>| {
        selects(&old, Some(it.was)) && !selects(&old, it.now) && !selects(&old, it.own)
    };
    let (moved, removed): (Vec<_>, Vec<_>) = passages
        .iter()
        .filter(is_lost)
        .partition(|it| it.own.is_some());
    let all = || {
        resources
            .objects
            .iter()
            .chain(passages.iter().filter_map(|it| it.own))
    };
    let stale = |node, passage: &ObjectHistory<'a>, replacement| {
        StaleReference::new(
            node,
            passage,
            replacement,
            format!(
                "this target selected {}, {}",
                passage.was.identity,
                passage.deed()
            ),
        )
    };
    let lost =
        |passage: &&ObjectHistory<'a>| stale(target.find("name").unwrap_or(target), passage, None);
    if moved.is_empty() {
        let is_idle = !all()
            .chain(resources.built.objects())
            .any(|it| selects(&old, Some(it)));
        return removed
            .first()
            .filter(|_| is_idle)
            .map(lost)
            .into_iter()
            .collect();
    }

    let (mut rewritten, mut cures) = (target.to_plain_json(), Vec::new());
    for (key, of) in OF_TARGET {
        let renames = moved
            .iter()
            .filter_map(|it| Some((of(it.was), of(it.own?))));
        let written = target.get(key).text();
        let text = renames.fold(written.to_owned(), |text, (was, now)| {
            with_alternative(&text, was, now)
        });
        if text != written {
            rewritten[key] = text.clone().into();
            cures.push(stale(target.get(key), moved[0], Some(text)));
        }
    }
    // It must select what it did, no more and no less.
    let is_same = |new: Target| {
        let is_moved = |object: &Object| {
            moved
                .iter()
                .any(|it| it.own.is_some_and(|own| std::ptr::eq(own, object)))
        };
        all().all(|it| selects(&new, Some(it)) == (selects(&old, Some(it)) || is_moved(it)))
    };
    let documents = Document::embedded(&rewritten.to_string()).unwrap_or_default();
    match documents
        .first()
        .is_some_and(|it| is_same(overlay.selector(it.root())))
    {
        true => cures,
        false => moved.first().map(lost).into_iter().collect(),
    }
}

/// A pattern such as `a` or `(a|b)`, with one alternative replaced.
fn with_alternative(pattern: &str, was: &str, now: &str) -> String {
    const MARKS: [char; 5] = ['|', '(', ')', '^', '$'];
    let replaced = |part: &str| match part.strip_prefix(was).filter(|_| !was.is_empty()) {
        Some(mark) if mark.trim_start_matches(MARKS).is_empty() => format!("{now}{mark}"),
        _ => part.to_owned(),
    };
    pattern.split_inclusive(MARKS).map(replaced).collect()
}
