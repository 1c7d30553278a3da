//! The differences that no topic has told, by the name of their field.

use std::cmp::Reverse;

use super::facts::{grouped, name_all};
use super::transition::Transition;
use super::{crd_fields, texts};
use crate::diff::Difference;
use crate::finding::{Change, Line, Phrase, Topic, Weight};
use crate::model::Path;
use crate::text::count;

/// The differences in more fields than this are only counted.
const MOST_TOLD: usize = 4;

type Untold<'t, 'a> = (&'t Transition<'a>, &'a Difference<'a>);

pub fn lines(transitions: &[Transition<'_>]) -> Vec<Line> {
    let (mut in_schemas, mut others) = (Vec::new(), Vec::new());
    for transition in transitions {
        for difference in transition.untold() {
            let untold = (transition, difference);
            match crd_fields::locate(&difference.path).filter(|_| transition.is_crd()) {
                Some((_, keyword)) => {
                    in_schemas.push((keyword.unwrap_or("properties").to_owned(), untold))
                }
                None => others.push((field_name(&difference.path), untold)),
            }
        }
    }
    let mut lines = Vec::from_iter(counted(
        Topic::Crds,
        "other schema change",
        grouped(in_schemas),
    ));
    match grouped(others) {
        fields if fields.len() > MOST_TOLD => {
            lines.extend(counted(Topic::Other, "other change", fields))
        }
        fields => lines.extend(fields.iter().map(|(field, untold)| told(field, untold))),
    }
    lines
}

/// The last key, or the name of a map whose keys are the user's.
fn field_name(path: &Path) -> String {
    let is_map = |key: &&str| {
        matches!(
            *key,
            "labels" | "annotations" | "selector" | "resources" | "data" | "stringData"
        )
    };
    path.keys()
        .find(is_map)
        .or(path.keys().last())
        .unwrap_or_default()
        .to_owned()
}

fn line<'t, 'a: 't>(
    topic: Topic,
    words: Phrase,
    untold: impl Iterator<Item = &'t Untold<'t, 'a>>,
) -> Line {
    let differences = untold
        .map(|(transition, difference)| transition.reference(difference))
        .collect();
    Line {
        topic,
        weight: Weight::Slight,
        words,
        text: None,
        differences,
    }
}

fn counted(
    topic: Topic,
    noun: &str,
    mut fields: Vec<(String, Vec<Untold<'_, '_>>)>,
) -> Option<Line> {
    fields.sort_by_key(|(_, untold)| Reverse(untold.len()));
    let total: usize = fields.iter().map(|(_, untold)| untold.len()).sum();
    let counts = fields
        .iter()
        .map(|(field, untold)| Phrase::quoted(field).say(format!(" ({})", untold.len())));
    let words = Phrase::own(format!("{}, in ", count(total, noun))).list(counts.collect(), ", ", 6);
    (total > 0).then(|| line(topic, words, fields.iter().flat_map(|(_, untold)| untold)))
}

fn told(field: &str, untold: &[Untold<'_, '_>]) -> Line {
    let first = untold[0].1;
    let values = |difference: &Difference<'_>| [difference.old, difference.new].map(texts::brief);
    let is_alike = untold.iter().all(|(_, it)| {
        it.change == first.change && it.path == first.path && values(it) == values(first)
    });
    let path = first.path.short();
    let path = path.trim_start_matches("spec.template.spec.");
    let words = match (first.change, values(first)) {
        _ if !is_alike => Phrase::own("changed in ").quote(field),
        (Change::Added, [_, Some(new)]) => Phrase::own("set ").quote(path).say(" to ").quote(new),
        (Change::Added, _) => Phrase::own("gained ").quote(path),
        (Change::Removed, _) => Phrase::own("lost ").quote(path),
        (_, [Some(old), Some(new)]) => Phrase::own("changed ")
            .quote(path)
            .say(" from ")
            .quote(old)
            .say(" to ")
            .quote(new),
        _ => Phrase::own("changed ").quote(path),
    };
    let subjects = name_all(untold.iter().map(|(transition, _)| transition.subject()));
    line(Topic::Other, subjects.say(" ").then(words), untold.iter())
}
