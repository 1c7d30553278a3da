//! Says a fault once, however many units have it.
//!
//! Two clusters or overlays that share a file each find its faults, perhaps in objects of another name or namespace. One
//! edit mends them all. So the first finding is kept, with a note such as `in clusters/prod and clusters/staging`.

use foldhash::{HashMap, HashSet};

use super::{Finding, Rule, Severity};
use crate::text::list;
use crate::yaml::Span;

/// Up to this many findings of one rule at one spot are each said.
const MOST_AT_ONE_SPOT: usize = 5;

/// All that identifies a fault, without the names that a unit gives its objects.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    rule: &'static Rule,
    severity: Severity,
    file: String,
    span: Span,
    fields: Vec<String>,
    /// The object's kind, and its name too where the finding has no line to tell two objects apart.
    object: String,
    message: String,
}

impl Key {
    fn new(finding: &Finding) -> Self {
        let mut message = finding.message.clone();
        let mut object = String::new();

        if let Some(identity) = &finding.object {
            message = message.replace(&format!(" {}/", identity.namespace), " ");
            object.clone_from(&identity.kind);

            if finding.place.range().is_empty() {
                object += &identity.name;
            } else if !identity.name.is_empty() {
                message = message.replace(&identity.name, "");
            }
        }

        Self {
            rule: finding.rule,
            severity: finding.severity,
            file: finding.place.file.name.clone(),
            span: finding.place.span,
            fields: finding.path.keys().map(str::to_owned).collect(),
            object,
            message,
        }
    }
}

/// Joins the findings of different units that are about one fault, and names those units. The order is kept.
pub fn fold_units(findings: &mut Vec<Finding>) {
    let mut kept: Vec<Finding> = Vec::with_capacity(findings.len());
    let mut first_with_key = HashMap::<Key, usize>::default();

    for finding in findings.drain(..) {
        // What a commit does to each cluster's object is accepted by that object's name, so each is said.
        if finding.units.is_empty() || finding.is_regression() {
            kept.push(finding);
            continue;
        }

        let position = *first_with_key
            .entry(Key::new(&finding))
            .or_insert(kept.len());
        match kept.get_mut(position) {
            Some(first) if !share_a_unit(first, &finding) => first.units.extend(finding.units),
            _ => kept.push(finding),
        }
    }

    for finding in &mut kept {
        finding.units.sort();
        finding.units.dedup();

        // A fault of a file alone, such as a value that nothing reads, is the same whoever reads the file.
        if finding.units.len() > 1 && finding.object.is_some() {
            let units = list(&finding.units, "and");
            finding.note(format!("in {units}"));
        }
    }
    *findings = kept;
    fold_crowds(findings);
}

/// Keeps only the first of many findings of one rule at one spot, as when a template's loop writes a wrong block into
/// each of its objects.
fn fold_crowds(findings: &mut Vec<Finding>) {
    let spot = |finding: &Finding| {
        let place = &finding.place;
        let may_fold =
            !finding.units.is_empty() && !finding.is_regression() && !place.range().is_empty();
        may_fold.then(|| {
            (
                finding.rule,
                finding.severity,
                place.file.name.clone(),
                place.span,
            )
        })
    };

    let mut counts = HashMap::<_, usize>::default();
    for key in findings.iter().filter_map(spot) {
        *counts.entry(key).or_default() += 1;
    }
    counts.retain(|_, count| *count > MOST_AT_ONE_SPOT);

    let mut said = HashSet::default();
    findings.retain_mut(|finding| {
        let Some((key, count)) = spot(finding).and_then(|key| counts.get_key_value(&key)) else {
            return true;
        };
        finding.note(format!("and {} more of this rule here", count - 1));
        said.insert(key)
    });
}

fn share_a_unit(a: &Finding, b: &Finding) -> bool {
    a.units.iter().any(|unit| b.units.contains(unit))
}
