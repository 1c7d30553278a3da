//! Finds the patches that name an object which upstream has renamed or removed.
//!
//! A patch names its object in one of two ways. Its own header (`apiVersion`, `kind`, `metadata`) names exactly one
//! object, so each stale field gets the new value. A `target` can select many, by regular expressions, so it is
//! rewritten only if it then selects the same objects as before.
//!
//! The base is the release of upstream that the user last followed, not a kustomize base. `ours` is an object as the
//! user's overlay finds it, before any patch.

use super::matcher::Matcher;
use super::object_history::ObjectHistory;
use super::resources::Resources;
use super::stale_reference::StaleReference;
use crate::kustomize::Target;
use crate::model::{Document, Node, Object};

const HEADER_FIELDS: [&str; 4] = ["apiVersion", "kind", "metadata.name", "metadata.namespace"];

/// A field of a target, and the value of an object that it is matched against.
struct TargetField {
    key: &'static str,
    value_of: fn(&Object) -> &str,
}

const TARGET_FIELDS: [TargetField; 5] = [
    TargetField {
        key: "name",
        value_of: Object::name,
    },
    TargetField {
        key: "kind",
        value_of: Object::kind,
    },
    TargetField {
        key: "namespace",
        value_of: Object::namespace,
    },
    TargetField {
        key: "group",
        value_of: |object| object.identity.group(),
    },
    TargetField {
        key: "version",
        value_of: |object| object.identity.version(),
    },
];

/// The stale fields in the header of a patch that was for this object, and now names no resource.
pub fn in_header<'a>(patch: Node<'a>, history: &ObjectHistory<'a>) -> Vec<StaleReference<'a>> {
    let message = format!("this patch is for {}", history.describe());

    let Some(ours) = history.ours else {
        let name = patch.at("metadata.name");
        return vec![StaleReference::new(name, history, None, message)];
    };
    let Some(upstream) = history.upstream else {
        return Vec::new();
    };

    let mut stale = Vec::new();
    for path in HEADER_FIELDS {
        let written = patch.at(path);
        let old = history.base.at(path).text();
        let new = ours.at(path).text();

        let is_changed_by_upstream = old != new && upstream.at(path).text() == new;
        if !written.is(old) || !is_changed_by_upstream {
            continue;
        }

        let replacement = if new.is_empty() {
            None
        } else {
            Some(new.to_owned())
        };
        stale.push(StaleReference::new(
            written,
            history,
            replacement,
            message.clone(),
        ));
    }
    stale
}

/// The stale fields of a target that selected an object in the base, and no longer does.
pub fn in_target<'a>(
    node: Node<'a>,
    matcher: Matcher,
    histories: &[ObjectHistory<'a>],
    resources: &Resources<'_>,
) -> Vec<StaleReference<'a>> {
    let target = matcher.target(node);

    let mut renamed = Vec::new();
    let mut first_removed = None;
    for history in histories {
        if !has_lost(&target, history) {
            continue;
        }
        match history.ours {
            Some(ours) => renamed.push(Renamed { history, ours }),
            None => first_removed = first_removed.or(Some(history)),
        }
    }

    if let Some(first) = renamed.first() {
        let rewrite = Rewrite::new(node, &renamed);
        let candidates = known_objects(histories, resources);

        if rewrite.selects_same(&target, matcher, &renamed, candidates) {
            return rewrite.stale_fields;
        }
        return vec![without_replacement(node, first.history)];
    }

    // A target that has lost only removed objects is still of use while it selects any other object.
    let Some(removed) = first_removed else {
        return Vec::new();
    };
    let mut candidates = known_objects(histories, resources).chain(resources.built.objects());
    if candidates.any(|object| target.selects(object.root())) {
        return Vec::new();
    }
    vec![without_replacement(node, removed)]
}

/// An object that a target no longer selects, though our build still has it.
struct Renamed<'h, 'a> {
    history: &'h ObjectHistory<'a>,
    ours: &'a Object,
}

/// Whether a target selected an object in the base, and selects it neither upstream nor in our build.
fn has_lost(target: &Target, history: &ObjectHistory<'_>) -> bool {
    let selects = |object: &Object| target.selects(object.root());

    selects(history.base)
        && !history.upstream.is_some_and(selects)
        && !history.ours.is_some_and(selects)
}

/// Every object that a target may be matched against, as far as is known. An object may be listed twice.
fn known_objects<'o>(
    histories: &'o [ObjectHistory<'o>],
    resources: &'o Resources<'o>,
) -> impl Iterator<Item = &'o Object> {
    let followed = histories.iter().filter_map(|history| history.ours);
    resources.objects.iter().chain(followed)
}

fn stale_target<'a>(
    node: Node<'a>,
    history: &ObjectHistory<'a>,
    replacement: Option<String>,
) -> StaleReference<'a> {
    let message = format!("this target selected {}", history.describe());
    StaleReference::new(node, history, replacement, message)
}

/// Reports a target that no new text would mend, at its `name` if it has one.
fn without_replacement<'a>(target: Node<'a>, history: &ObjectHistory<'a>) -> StaleReference<'a> {
    let node = target.find("name").unwrap_or(target);
    stale_target(node, history, None)
}

/// A target with the new values of the renamed objects in place of the old ones.
struct Rewrite<'a> {
    /// The whole new target.
    target: serde_json::Value,
    /// The fields that differ, each with its new text.
    stale_fields: Vec<StaleReference<'a>>,
}

impl<'a> Rewrite<'a> {
    /// `renamed` is not empty. The messages name its first object.
    fn new(node: Node<'a>, renamed: &[Renamed<'_, 'a>]) -> Self {
        let mut target = node.to_plain_json();
        let mut stale_fields = Vec::new();

        for TargetField { key, value_of } in TARGET_FIELDS {
            let field = node.get(key);

            let mut pattern = field.text().to_owned();
            for object in renamed {
                let old = value_of(object.history.base);
                let new = value_of(object.ours);
                pattern = replace_alternative(&pattern, old, new);
            }

            if pattern != field.text() {
                target[key] = pattern.clone().into();
                stale_fields.push(stale_target(field, renamed[0].history, Some(pattern)));
            }
        }

        Self {
            target,
            stale_fields,
        }
    }

    /// Whether the new target selects the renamed objects and the objects that the old target still selects, no more
    /// and no less.
    fn selects_same<'o>(
        &self,
        old: &Target,
        matcher: Matcher,
        renamed: &[Renamed<'_, '_>],
        candidates: impl Iterator<Item = &'o Object>,
    ) -> bool {
        let documents = Document::embedded(&self.target.to_string()).unwrap_or_default();
        let Some(document) = documents.first() else {
            return false;
        };
        let new = matcher.target(document.root());

        for object in candidates {
            let is_renamed = renamed.iter().any(|other| std::ptr::eq(other.ours, object));
            let is_wanted = is_renamed || old.selects(object.root());
            if new.selects(object.root()) != is_wanted {
                return false;
            }
        }
        true
    }
}

/// Replaces a whole alternative in a pattern. For `web` to `app`, `(web|web-ui)` becomes `(app|web-ui)`.
fn replace_alternative(pattern: &str, old: &str, new: &str) -> String {
    const OPERATORS: [char; 5] = ['|', '(', ')', '^', '$'];

    if old.is_empty() {
        return pattern.to_owned();
    }

    let mut replaced = String::new();
    for part in pattern.split_inclusive(OPERATORS) {
        match part.strip_prefix(old) {
            Some(rest) if rest.trim_start_matches(OPERATORS).is_empty() => {
                replaced.push_str(new);
                replaced.push_str(rest);
            }
            _ => replaced.push_str(part),
        }
    }
    replaced
}
