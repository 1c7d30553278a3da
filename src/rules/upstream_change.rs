//! With a base to compare from, each change of upstream's must be taken, or turned down in the
//! ledger.
//!
//! The three-way comparison has found the changes that ours lacks. This file words each as a
//! finding, which says what upstream did and what ours has. One that we also changed is an
//! `upstream-conflict`, and any other is a `missed-upstream-change`. `kcheck sync` words what it
//! leaves with the same functions.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::diff::{MergeState, RemovedObject, ThreeWay, UnmergedField};
use crate::finding::{
    Advice, Change, Conflict, Finding, Findings, IN_BASE, IN_UPSTREAM, Needs, Rule, Severity, Side,
    describe_grants, rule,
};
use crate::model::{Node, Object, Path};

rule!(pub MISSED_UPSTREAM_CHANGE = "missed-upstream-change", Error, needs: Needs::Base);
rule!(pub UPSTREAM_CONFLICT = "upstream-conflict", Error, needs: Needs::Base);
rule!(OWN_OBJECT_CHANGED = "own-object-changed", Note, needs: Needs::Base);

/// A finding for each field and object that ours has not merged.
pub fn check(three_way: &ThreeWay<'_>) -> Vec<Finding> {
    let mut findings: Vec<Finding> = three_way.fields.iter().map(of_field).collect();

    for new in &three_way.new_objects {
        findings.push(of_new_object(&new.upstream[0]));
    }
    for removed in &three_way.removed_objects {
        findings.push(of_removed_object(removed));
    }
    findings
}

/// A finding at `node` with its rule's usual help. It carries `path`, since the node may only be
/// near the change.
fn new_finding(
    rule: &'static Rule,
    object: &Object,
    node: Node<'_>,
    path: &Path,
    message: String,
) -> Finding {
    let mut findings = Findings::new(object);
    let mut finding = Finding {
        path: path.clone(),
        causes: vec![path.clone()],
        ..findings.add(rule, node, message).clone()
    };

    if rule == UPSTREAM_CONFLICT {
        finding.advise(Advice::Conflict);
    } else {
        finding.advise(Advice::Missed);
    }
    finding
}

/// For a field in which ours lacks a change of upstream's.
pub fn of_field(field: &UnmergedField<'_>) -> Finding {
    let rule = match field.state {
        MergeState::Conflict => UPSTREAM_CONFLICT,
        MergeState::Missed | MergeState::Expression => MISSED_UPSTREAM_CHANGE,
    };

    let change = describe_change(field);
    let message = if field.pair.is_doubtful {
        let lookalike = &field.upstream_object().identity;
        format!("this object looks like upstream's {lookalike}, where upstream {change}")
    } else {
        format!("upstream {change}, and {}", describe_ours(field))
    };

    let path = &field.upstream_to_ours.path;
    let mut finding = new_finding(rule, field.our_object(), field.our_node(), path, message);
    finding.related(field.upstream_node().place(), IN_UPSTREAM);
    finding.related(field.base_node().place(), IN_BASE);
    if field.state == MergeState::Conflict {
        finding.conflict = Some(Box::new(conflict_in(field)));
    }

    if field.state == MergeState::Expression {
        finding.help("check that the expression still gives what upstream needs");
        finding.severity = Severity::Note;
    } else if field.pair.is_doubtful {
        finding.advise(Advice::Lookalike);
    } else if is_conflict_over_secret_value(field) {
        finding.advise(Advice::SecretConflict);
    } else if is_conflict_over_image(field) {
        finding.advise(Advice::ImageConflict);
    }
    finding
}

fn conflict_in(field: &UnmergedField<'_>) -> Conflict {
    // A drift calls its old side `upstream` and its new side `ours`.
    let since_base = field.base_to_upstream.to_drift(field.our_object());
    let to_ours = field.upstream_to_ours.to_drift(field.our_object());

    // Where ours dropped a whole block, the base is shown beside only what upstream changed in it.
    let is_inside = since_base.path.0.len() > to_ours.path.0.len();
    let upstream = if is_inside {
        since_base.ours
    } else {
        to_ours.upstream
    };
    Conflict::new(since_base.upstream, upstream, to_ours.ours)
}

/// For an object that upstream does not have, and that a sync changes at these paths.
pub fn of_own_object(object: &Object, paths: &BTreeSet<&Path>) -> Finding {
    let fields: Vec<String> = paths.iter().map(|path| path.short().to_string()).collect();
    let message = format!(
        "upstream does not have this object, yet it shares a value that follows upstream, which changes {}",
        fields.join(", ")
    );

    let mut findings = Findings::new(object);
    findings
        .add(OWN_OBJECT_CHANGED, object.at("metadata.name"), message)
        .help("if it should stay as it was, give it a variable of its own")
        .clone()
}

fn is_conflict_over_image(field: &UnmergedField<'_>) -> bool {
    let mut names = unmerged_settings(field);
    names.push(field.our_node().name().to_owned());

    field.state == MergeState::Conflict && names.iter().any(|name| name.ends_with("image"))
}

fn is_conflict_over_secret_value(field: &UnmergedField<'_>) -> bool {
    field.state == MergeState::Conflict
        && field.upstream_to_ours.change == Change::Changed
        && field.our_node().is_secret()
}

/// What upstream did, as the words after "upstream": `changed replicas from 1 to 2`.
fn describe_change(field: &UnmergedField<'_>) -> String {
    let base_to_upstream = &field.base_to_upstream;
    if base_to_upstream.is_in_template()
        && let Some([base_tag, upstream_tag]) = &base_to_upstream.shown
    {
        return format!("changed its template from {base_tag} to {upstream_tag}");
    }

    match base_to_upstream.change {
        Change::Added if base_to_upstream.path.is_root() => describe_added_object(field),
        Change::Added => describe_addition(field),
        Change::Changed => describe_new_value(field),
        Change::Removed => describe_removal(field),
    }
}

/// For an object that both sides added, it names what ours lacks of upstream's.
fn describe_added_object(field: &UnmergedField<'_>) -> String {
    let upstream_to_ours = &field.upstream_to_ours;
    if !upstream_to_ours.grants.is_empty()
        && let Some([upstream_grants, _]) = &upstream_to_ours.shown
    {
        return format!(
            "added this object with the grant of {}",
            show_grants(upstream_grants)
        );
    }

    let path = upstream_to_ours.path.short();
    format!(
        "added this object with {path}: {}",
        show(field.upstream_node())
    )
}

fn describe_addition(field: &UnmergedField<'_>) -> String {
    if let Some([_, upstream_grants]) = &field.base_to_upstream.shown {
        return format!("added the grant of {}", show_grants(upstream_grants));
    }

    let path = field.upstream_to_ours.path.short();
    format!("added {path}: {}", show(field.upstream_node()))
}

fn describe_new_value(field: &UnmergedField<'_>) -> String {
    let base_to_upstream = &field.base_to_upstream;
    let upstream_to_ours = &field.upstream_to_ours;
    if has_several_lines(field) {
        return format!("changed the text of {}", upstream_to_ours.path.short());
    }

    // A whole collection is not printed where ours differs in another place than the one that
    // changed.
    let base = base_to_upstream.old;
    let upstream = base_to_upstream.new;
    let are_values_telling = base_to_upstream.path == upstream_to_ours.path || upstream.len() == 0;
    if base_to_upstream.shown.is_some() || !are_values_telling {
        return format!("changed {}", upstream_to_ours.path.short());
    }

    let path = base_to_upstream.path.short();
    format!("changed {path} from {} to {}", show(base), show(upstream))
}

fn describe_removal(field: &UnmergedField<'_>) -> String {
    let base_to_upstream = &field.base_to_upstream;
    if let Some([base_grants, _]) = &base_to_upstream.shown {
        return format!("removed the grant of {}", show_grants(base_grants));
    }

    // An expression of ours does not show the value that is to go.
    let path = base_to_upstream.path.short();
    if field.state == MergeState::Expression {
        format!("removed {path}: {}", show(field.base_node()))
    } else {
        format!("removed {path}")
    }
}

/// What ours has in the place of upstream's change, as a clause: `ours has 3`.
fn describe_ours(field: &UnmergedField<'_>) -> String {
    let ours = field.our_node();

    let clause = match field.state {
        MergeState::Missed => "ours has not followed",
        MergeState::Expression => "ours has a template expression there",
        MergeState::Conflict if field.base_to_upstream.is_in_template() => "ours differs",
        MergeState::Conflict if !ours.is_written() => "ours has dropped it",
        MergeState::Conflict if has_several_lines(field) => "ours changed the same part",
        MergeState::Conflict => return format!("ours has {}", show(ours)),
    };

    let settings = unmerged_settings(field);
    if settings.is_empty() {
        return clause.to_owned();
    }
    format!("{clause}: {}", settings.join(", "))
}

/// The names of the settings in a string of JSON or YAML that give the field its state, if they may be shown.
fn unmerged_settings(field: &UnmergedField<'_>) -> Vec<String> {
    let nodes = [field.upstream_node(), field.our_node()];
    let is_hidden = nodes
        .iter()
        .any(|node| node.is_secret() || node.private().is_some());
    let Some(settings) = field.settings().filter(|_| !is_hidden) else {
        return Vec::new();
    };

    let mut unmerged = settings.unmerged();
    unmerged.retain(|setting| setting.state == field.state);
    unmerged.iter().map(|setting| setting.name()).collect()
}

/// Whether upstream's value or ours is too long for a message.
fn has_several_lines(field: &UnmergedField<'_>) -> bool {
    let is_multiline = |node: Node<'_>| node.text().trim_end().contains('\n');
    is_multiline(field.our_node()) || is_multiline(field.upstream_node())
}

/// A value for a message. A role's rule is shown as what it grants.
fn show(node: Node<'_>) -> String {
    if !node.is_written() {
        return "nothing".to_owned();
    }

    describe_grants(&node.to_json()).unwrap_or_else(|| node.show())
}

fn show_grants(rules: &Value) -> String {
    describe_grants(rules).unwrap_or_default()
}

/// For a change that the comparison did not see, and that the last check of a sync found. `added`
/// is upstream's new node.
pub fn of_omission(
    object: &Object,
    ours: Node<'_>,
    added: Option<Node<'_>>,
    path: &Path,
) -> Finding {
    let verb = match added {
        Some(_) => "added",
        None => "changed or removed",
    };
    let message = format!(
        "upstream {verb} {}, and ours has not followed",
        path.short()
    );

    let mut finding = new_finding(MISSED_UPSTREAM_CHANGE, object, ours, path, message);
    finding.help("make this change by hand: kcheck found no edit for it");
    if let Some(added) = added {
        finding.related(added.place(), IN_UPSTREAM);
    }
    finding
}

/// For an object that upstream added and ours lacks. The finding is in upstream's file.
pub fn of_new_object(upstream: &Object) -> Finding {
    let message = "upstream added this object, and ours lacks it";
    of_whole_object(MISSED_UPSTREAM_CHANGE, upstream, message.to_owned())
}

/// For a changed object of upstream's whose copy may be in `file`, which was not read.
pub fn of_unread_object(upstream: &Object, file: &str) -> Finding {
    let message =
        format!("upstream changed this object, and ours may be in {file}, which was not read");
    let mut finding = of_whole_object(MISSED_UPSTREAM_CHANGE, upstream, message);

    finding.advise(Advice::Unread);
    finding
}

/// For an object that upstream removed and ours still has.
pub fn of_removed_object(removed: &RemovedObject<'_>) -> Finding {
    let base = &removed.base[0];
    let rule = if removed.is_changed {
        UPSTREAM_CONFLICT
    } else {
        MISSED_UPSTREAM_CHANGE
    };

    let message = if removed.is_doubtful {
        format!(
            "this object looks like {}, which upstream removed",
            base.identity
        )
    } else if removed.is_changed {
        "upstream removed this object, and ours has changed it".to_owned()
    } else {
        "upstream removed this object, and ours still has it".to_owned()
    };

    let mut finding = of_whole_object(rule, &removed.ours[0], message);
    finding.related(base.place(), IN_BASE);
    if removed.is_doubtful {
        finding.advise(Advice::Lookalike);
    }
    if removed.is_changed {
        let conflict = Conflict::new(Some(whole(base)), None, Some(whole(&removed.ours[0])));
        finding.conflict = Some(Box::new(conflict));
    }
    finding
}

fn whole(object: &Object) -> Side {
    Side {
        value: object.root().to_json(),
        place: object.place(),
    }
}

fn of_whole_object(rule: &'static Rule, object: &Object, message: String) -> Finding {
    new_finding(rule, object, object.root(), &Path::default(), message)
}
