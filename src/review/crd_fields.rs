//! The fields that a CRD's schema gains, loses and begins to require.

use super::facts::grouped;
use super::transition::{Transition, shown, split_at_key};
use crate::diff::Difference;
use crate::finding::{Change, Phrase, Topic, Weight};
use crate::model::{Path, Step};

const MOST_FIELDS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Event {
    Gained,
    Lost,
    Required,
}

/// The names from a resource's root to a field.
type Field = Vec<String>;

pub fn tell(transition: &mut Transition<'_>) {
    let events = transition
        .untold()
        .into_iter()
        .filter_map(|it| event(it).map(|(event, fields)| (event, (it, fields))));
    for (event, found) in grouped(events) {
        let (told, fields): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        let (words, weight) = match event {
            Event::Gained => ("gained ", Weight::Usual),
            Event::Lost => ("lost ", Weight::Risky),
            Event::Required => ("began to require ", Weight::Risky),
        };
        let words = Phrase::own(words)
            .quote_all(names(fields.into_iter().flatten().collect()), MOST_FIELDS);
        transition.tell(Topic::Crds, words, &told).weigh(weight);
    }
}

/// The field that a path into a schema leads to, and the keyword of it where the path goes on.
pub fn locate(path: &Path) -> Option<(Vec<&str>, Option<&str>)> {
    let (before, _) = split_at_key(path, &["openAPIV3Schema"])?;
    let mut keys = path.0[before.len() + 1..]
        .iter()
        .filter_map(|step| match step {
            Step::Key(key) => Some(key.as_str()),
            _ => None,
        });
    let (mut field, mut last) = (Vec::new(), None);
    while let Some(key) = keys.next() {
        last = Some(key);
        match key {
            "items" | "additionalProperties" => {}
            "properties" => keys.next().into_iter().for_each(|name| {
                field.push(name);
                last = None;
            }),
            _ => break,
        }
    }
    Some((field, last))
}

fn event(difference: &Difference<'_>) -> Option<(Event, Vec<Field>)> {
    let (field, keyword) = locate(&difference.path)?;
    let (event, node) = match difference.change {
        Change::Added => (Event::Gained, difference.new),
        Change::Removed => (Event::Lost, difference.old),
        Change::Changed => return None,
    };
    let own = || field.iter().map(|name| (*name).to_owned());
    let below = |name: String| own().chain([name]).collect();
    let (event, fields): (Event, Vec<Field>) = match (keyword, event) {
        // The server keeps these whatever the schema says.
        (None, _) if matches!(field[..], [] | ["apiVersion" | "kind" | "metadata"]) => return None,
        (None, _) => (event, vec![own().collect()]),
        (Some("properties"), _) => (
            event,
            node.entries()
                .map(|(name, _)| below(name.to_owned()))
                .collect(),
        ),
        (Some("required"), Event::Gained) if node.is_list() => (
            Event::Required,
            node.items().map(shown).map(below).collect(),
        ),
        (Some("required"), Event::Gained) => (Event::Required, vec![below(shown(node))]),
        _ => return None,
    };
    (!fields.is_empty()).then_some((event, fields))
}

/// An embedded type repeats its fields in many places, so namesakes go by the end that they share. Deep ones are last.
fn names(mut fields: Vec<Field>) -> Vec<String> {
    const MOST_STEPS: usize = 3;
    fields.sort_by_key(Vec::len);
    let namesakes = grouped(fields.iter().map(|field| (field.last(), field)));
    let names = namesakes.into_iter().map(|(_, alike)| {
        let first = alike[0];
        let shared = |other: &&Field| {
            first
                .iter()
                .rev()
                .zip(other.iter().rev())
                .take_while(|(a, b)| a == b)
                .count()
        };
        let most = if first.len() <= MOST_STEPS {
            MOST_STEPS
        } else {
            MOST_STEPS - 1
        };
        let steps = alike.iter().map(shared).min().unwrap_or(1).min(most);
        format!(
            "{}{}",
            if steps < first.len() { "…" } else { "" },
            first[first.len() - steps..].join(".")
        )
    });
    names.collect()
}
