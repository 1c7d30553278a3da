//! Writes a new object of upstream's as a chart writes its kin.

use std::path::Path;

use serde_json::Value;

use super::Scope;
use super::chart_habits::{Prefix, labels_like, selector_like};
use crate::edit::{Editor, Refusal, SourceNode};
use crate::model::Object;
use crate::paths;

const CRD: &str = "CustomResourceDefinition";

/// `value` is what to write for `new`, and `kin` is the closest of our objects.
/// `taken` has the names of the files that this pass has made.
pub fn add<'a>(
    new: &Object,
    mut value: Value,
    kin: &'a Object,
    scope: &Scope<'a>,
    taken: &mut Vec<String>,
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    let lacks = |kind| {
        scope
            .comparison
            .removed
            .iter()
            .filter(|family| family[0].kind() == kind)
            .count()
    };
    if new.kind() == CRD && kin.kind() != CRD && lacks(CRD) > 1 {
        return Err(Refusal("our chart has none of upstream's CRDs"));
    }
    let written = SourceNode::of(kin.root())?;
    if kin.document.provenance.chart().is_some() {
        adopt_habits(&mut value, new, kin, scope, editor);
    }
    let ours = scope.comparison.pairs.iter().map(|pair| &pair.new[0]);
    let of_kind: Vec<SourceNode<'a>> = ours
        .filter(|it| it.kind() == new.kind())
        .filter_map(|it| SourceNode::of(it.root()).ok())
        .collect();
    let mut switches = written.switches();
    switches.retain(|tag| {
        is_switch_of_kind(tag, new) && of_kind.iter().all(|it| it.switches().contains(tag))
    });
    if new.kind() == CRD
        && of_kind
            .iter()
            .filter(|it| it.file().name == written.file().name)
            .count()
            > 1
    {
        return match switches == written.switches() {
            true => editor.add_object_within(written, &value),
            false => editor.add_object(kin.root(), &value),
        };
    }
    let is_free = |name: &String| !taken.contains(name) && !(scope.has_file)(name);
    let name = file_names(new, kin, Path::new(&written.file().name), scope).find(is_free);
    let name = name.ok_or(Refusal("no file of ours can take it"))?;
    taken.push(name.clone());
    editor.add_file(name, written, &switches, &value);
    Ok(())
}

/// A switch for all of a chart's CRDs or RBAC is for a new one too. Any other has to do with its own object.
fn is_switch_of_kind(tag: &str, new: &Object) -> bool {
    let is_plain_if =
        tag.trim_start_matches(['{', '-', ' ']).starts_with("if ") && !tag.contains('$');
    is_plain_if
        && (new.kind() == CRD
            || new.group() == "rbac.authorization.k8s.io" && tag.to_lowercase().contains("rbac"))
}

fn adopt_habits(
    value: &mut Value,
    new: &Object,
    kin: &Object,
    scope: &Scope<'_>,
    editor: &Editor<'_>,
) {
    for pointer in [
        "/spec/selector",
        "/spec/selector/matchLabels",
        "/spec/podSelector/matchLabels",
    ] {
        if let Some(selector) = value
            .pointer_mut(pointer)
            .filter(|_| !new.at("spec.template").exists())
            && let Some(own) = selector_like(selector, scope.comparison)
        {
            *selector = own;
        }
    }
    let Some(metadata) = value.get_mut("metadata").and_then(Value::as_object_mut) else {
        return;
    };
    if let Some(labels) = labels_like(
        kin.at("metadata.labels"),
        metadata.get("labels").unwrap_or(&Value::Null),
    ) {
        metadata.insert("labels".to_owned(), labels);
    }
    if let Some(Value::String(name)) = metadata.get_mut("name") {
        *name = editor.variables.name(new.kind(), name);
    }
    // People look for these at the top of a template.
    for key in ["namespace", "name"] {
        metadata
            .shift_remove(key)
            .and_then(|it| metadata.shift_insert(0, key.to_owned(), it));
    }
}

/// Names for a new object's file beside its kin, the best first. A CRD's file is named as the other CRDs' are.
fn file_names(
    new: &Object,
    kin: &Object,
    beside: &Path,
    scope: &Scope<'_>,
) -> impl Iterator<Item = String> {
    let own = beside.file_name().unwrap_or_default().to_string_lossy();
    let with = |name: String, keys| name.replace(kin.at(keys).text(), new.at(keys).text());
    let is_named_for_crd =
        new.kind() == CRD && kin.kind() == CRD && own.contains(kin.at("spec.names.plural").text());
    let like_kin = is_named_for_crd.then(|| {
        ["spec.names.plural", "spec.group"]
            .into_iter()
            .fold(own.to_string(), with)
    });
    let stem = Prefix::of(scope.comparison)
        .and_then(|prefix| prefix.stem(new.name()))
        .unwrap_or(new.name());
    let kind = if new.kind() == CRD {
        "crd".to_owned()
    } else {
        new.kind().to_lowercase()
    };
    let stem = if stem.ends_with(&kind) {
        stem.to_owned()
    } else {
        format!("{stem}-{kind}")
    };
    let numbered = (1..100).map(move |number| {
        if number == 1 {
            format!("{stem}.yaml")
        } else {
            format!("{stem}-{number}.yaml")
        }
    });
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let safe = move |name: String| {
        name.replace(|c| !is_safe(c), "-")
            .trim_start_matches(['-', '.', '_'])
            .to_owned()
    };
    like_kin
        .into_iter()
        .chain(numbered)
        .map(move |name| paths::display_name(&beside.with_file_name(safe(name))))
}
