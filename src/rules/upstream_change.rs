//! With a base to compare from, each change of upstream's must be taken, or turned down in the ledger.

use std::sync::Arc;

use crate::diff::{MergeState, RemovedObject, ThreeWay, UnmergedField};
use crate::finding::{Change, Finding, Findings, Needs, Rule, Severity, describe_grants, rule};
use crate::model::{Node, Object, Path};
use crate::text::{File, Place, count};

rule!(MISSED_UPSTREAM_CHANGE = "missed-upstream-change", Error, needs: Needs::Base);
rule!(UPSTREAM_CONFLICT = "upstream-conflict", Error, needs: Needs::Base);

const TAKE: &str = "take it with `kcheck sync`, or turn it down with `kcheck accept`";
const DECIDE: &str =
    "settle it with `kcheck sync --take upstream`, or keep ours with `kcheck accept`";
const DECIDE_SECRET: &str = "make the change by hand or with `kcheck sync --take upstream`. Then, or to keep ours, move the \
    base on: `kcheck sync --take ours --write` does so for one that kcheck keeps";
const UNRENDERED: &str =
    "make this change by hand: sync carries only what a chart renders with the values given";
const DOUBT: &str =
    "if the two are one object, make this change by hand. If not, say so with `kcheck accept`";

pub fn check(sorted: &ThreeWay<'_>) -> Vec<Finding> {
    let new = sorted
        .new_objects
        .iter()
        .map(|new| of_new_object(&new.upstream[0]));
    sorted
        .fields
        .iter()
        .map(of_field)
        .chain(new)
        .chain(sorted.removed_objects.iter().map(of_removed_object))
        .collect()
}

fn finding(
    rule: &'static Rule,
    object: &Object,
    node: Node<'_>,
    path: &Path,
    message: String,
) -> Finding {
    let mut findings = Findings::new(object);
    let finding = findings
        .add(rule, node, message)
        .help(if rule == UPSTREAM_CONFLICT {
            DECIDE
        } else {
            TAKE
        });
    Finding {
        path: path.clone(),
        causes: vec![path.clone()],
        ..finding.clone()
    }
}

pub fn of_field(pending: &UnmergedField<'_>) -> Finding {
    let UnmergedField {
        difference, change, ..
    } = pending;
    let show = |node: Node<'_>| {
        if node.is_written() {
            describe_grants(&node.to_json()).unwrap_or_else(|| node.show())
        } else {
            "nothing".to_owned()
        }
    };
    let (path, changed, ours) = (
        difference.path.short(),
        change.path.short(),
        show(difference.new),
    );
    let is_long = difference.new.text().trim_end().contains('\n')
        || difference.old.text().trim_end().contains('\n');
    let deed = match (change.change, &change.shown) {
        (_, Some([was, now])) if change.is_in_template() => {
            format!("changed its template from {was} to {now}")
        }
        (Change::Added, _) if change.path.is_root() => match &difference.shown {
            Some([grants, _]) if !difference.grants.is_empty() => {
                format!(
                    "added this object with the grant of {}",
                    describe_grants(grants).unwrap_or_default()
                )
            }
            _ => format!("added this object with {path}: {}", show(difference.old)),
        },
        (Change::Changed, _) if is_long => format!("changed the text of {path}"),
        (Change::Changed, None) if change.path == difference.path || change.new.len() == 0 => {
            format!(
                "changed {changed} from {} to {}",
                show(change.old),
                show(change.new)
            )
        }
        (Change::Changed, _) => format!("changed {path}"),
        (Change::Added, Some([_, grants])) => {
            format!(
                "added the grant of {}",
                describe_grants(grants).unwrap_or_default()
            )
        }
        (Change::Removed, Some([grants, _])) => {
            format!(
                "removed the grant of {}",
                describe_grants(grants).unwrap_or_default()
            )
        }
        (Change::Added, None) => format!("added {path}: {}", show(difference.old)),
        (Change::Removed, None) if pending.state == MergeState::Expression => {
            format!("removed {changed}: {}", show(change.old))
        }
        (Change::Removed, None) => format!("removed {changed}"),
    };
    let (rule, state) = match pending.state {
        MergeState::Missed => (MISSED_UPSTREAM_CHANGE, "ours has not followed".to_owned()),
        MergeState::Conflict if change.is_in_template() => {
            (UPSTREAM_CONFLICT, "ours differs".to_owned())
        }
        MergeState::Conflict if !difference.new.is_written() => {
            (UPSTREAM_CONFLICT, "ours has dropped it".to_owned())
        }
        MergeState::Conflict if is_long => {
            (UPSTREAM_CONFLICT, "ours changed the same part".to_owned())
        }
        MergeState::Conflict => (UPSTREAM_CONFLICT, format!("ours has {ours}")),
        MergeState::Expression => (
            MISSED_UPSTREAM_CHANGE,
            "ours has a template expression there".to_owned(),
        ),
    };
    let message = match pending.pair.is_doubtful {
        true => {
            format!(
                "this object looks like upstream's {}, where upstream {deed}",
                pending.pair.old[0].identity
            )
        }
        false => format!("upstream {deed}, and {state}"),
    };
    let mut finding = finding(
        rule,
        &pending.pair.new[0],
        difference.new,
        &difference.path,
        message,
    );
    finding
        .related(difference.old.place(), "upstream now")
        .related(change.old.place(), "upstream before");
    if pending.state == MergeState::Expression {
        finding
            .help("check that the expression still gives what upstream needs")
            .severity = Severity::Note;
    } else if pending.pair.is_doubtful {
        finding.help(DOUBT);
    } else if rule == UPSTREAM_CONFLICT
        && difference.change == Change::Changed
        && difference.new.is_secret()
    {
        // The ledger cannot say which value of a Secret it accepts, so `kcheck accept` does not settle this.
        finding.help(DECIDE_SECRET);
    }
    finding
}

/// For a change that the comparison did not see, and that the last check of a sync found. `added` is upstream's new node.
pub fn of_omission(
    object: &Object,
    ours: Node<'_>,
    added: Option<Node<'_>>,
    path: &Path,
) -> Finding {
    let deed = if added.is_some() {
        "added"
    } else {
        "changed or removed"
    };
    let message = format!(
        "upstream {deed} {}, and ours has not followed",
        path.short()
    );

    let mut finding = finding(MISSED_UPSTREAM_CHANGE, object, ours, path, message);
    finding.help("make this change by hand: kcheck found no edit for it");
    if let Some(added) = added {
        finding.related(added.place(), "upstream now");
    }
    finding
}

/// For the lines of one of a chart's files that ours has not followed, each with its place in ours and upstream.
pub fn of_unrendered_lines(places: Vec<(Place, Option<Place>)>) -> Option<Finding> {
    let (first, upstream) = places.first()?;
    let message = match upstream {
        Some(_) => format!(
            "upstream changed this file in {}, and ours has not followed",
            count(places.len(), "place")
        ),
        None => "upstream removed this file, and ours still has it".to_owned(),
    };

    let mut finding = Finding::new(MISSED_UPSTREAM_CHANGE, first.clone(), message);
    finding.help(UNRENDERED);
    for (_, upstream) in places {
        if let Some(upstream) = upstream {
            finding.related(upstream, "upstream now");
        }
    }
    Some(finding)
}

/// For a new file of upstream's chart that renders no object with the values given.
pub fn of_unrendered_file(file: &Arc<File>) -> Finding {
    let place = Place::new(file, file.line_range(1));
    let mut finding = Finding::new(
        MISSED_UPSTREAM_CHANGE,
        place,
        "upstream added this file, and our chart lacks it",
    );

    finding.help(UNRENDERED);
    finding
}

pub fn of_new_object(object: &Object) -> Finding {
    let message = "upstream added this object, and ours lacks it".to_owned();
    finding(
        MISSED_UPSTREAM_CHANGE,
        object,
        object.root(),
        &Path::default(),
        message,
    )
}

pub fn of_removed_object(removed: &RemovedObject<'_>) -> Finding {
    let (rule, state) = if removed.is_changed {
        (UPSTREAM_CONFLICT, "has changed it")
    } else {
        (MISSED_UPSTREAM_CHANGE, "still has it")
    };
    let ours = &removed.ours[0];
    let mut finding = finding(
        rule,
        ours,
        ours.root(),
        &Path::default(),
        format!("upstream removed this object, and ours {state}"),
    );
    finding.related(removed.base[0].place(), "upstream before");
    if removed.is_doubtful {
        finding.help(DOUBT).message = format!(
            "this object looks like {}, which upstream removed",
            removed.base[0].identity
        );
    }
    finding
}
