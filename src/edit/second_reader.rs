//! Holds kcheck's own reading of an edited plain file against serde_yaml's, which shares no code with it.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;
use serde::Deserialize;
use serde_yaml::Value;

use crate::model::{Document, Node};
use crate::text::File;
use crate::yaml::{self, Kind};

/// The new documents on which the two readers disagree in a way that they did not before.
pub fn misread(old: &Arc<File>, new: &Arc<File>) -> Vec<Range<usize>> {
    let chunks = |file: &'_ File| yaml::split(&file.text);
    let (old_chunks, new_chunks) = (chunks(old), chunks(new));
    let kept: HashSet<&str> = old_chunks
        .iter()
        .map(|range| &old.text[range.clone()])
        .collect();
    let edited = new_chunks
        .iter()
        .filter(|range| !kept.contains(&new.text[(*range).clone()]));
    let mut doubts: Vec<_> = edited
        .map(|range| (range, disagreements(&new.text[range.clone()])))
        .collect();
    doubts.retain(|(_, found)| !found.is_empty());
    if doubts.is_empty() {
        return Vec::new();
    }
    let still: HashSet<&str> = new_chunks
        .iter()
        .map(|range| &new.text[range.clone()])
        .collect();
    // YAML 1.2 reads `yes` and `0755` otherwise than kubectl does, edit or no edit.
    let known: HashSet<String> = kept
        .difference(&still)
        .flat_map(|text| disagreements(text))
        .collect();
    let is_new = |found: &[String]| {
        found.iter().any(|it| !known.contains(it)) && !known.contains(UNREADABLE)
    };
    doubts
        .into_iter()
        .filter(|(_, found)| is_new(found))
        .map(|(range, _)| range.clone())
        .collect()
}

const UNREADABLE: &str = "(unreadable)";

fn disagreements(text: &str) -> Vec<String> {
    let read = |document| {
        Value::deserialize(document).and_then(|mut value| value.apply_merge().map(|()| value))
    };
    let theirs: Result<Vec<Value>, _> =
        serde_yaml::Deserializer::from_str(text).map(read).collect();
    let (Ok(theirs), Some(own)) = (theirs, Document::embedded(text)) else {
        return vec![UNREADABLE.to_owned()];
    };
    let theirs: Vec<&Value> = theirs.iter().filter(|value| !value.is_null()).collect();
    let own: Vec<Node<'_>> = own
        .iter()
        .map(Document::root)
        .filter(|root| root.exists())
        .collect();
    let mut found = Vec::from_iter((own.len() != theirs.len()).then(|| UNREADABLE.to_owned()));
    own.into_iter()
        .zip(theirs)
        .for_each(|(own, theirs)| compare(own, theirs, &mut found));
    found
}

fn compare(own: Node<'_>, theirs: &Value, found: &mut Vec<String>) {
    let agrees = match (own.kind(), theirs) {
        (_, Value::Tagged(tagged)) => return compare(own, &tagged.value, found),
        (Kind::Map, Value::Mapping(entries)) => {
            for (key, value) in own.entries() {
                match entries.get(key) {
                    Some(other) => compare(value, other, found),
                    None => found.push(format!("the key {key}")),
                }
            }
            entries.len() == own.len()
        }
        (Kind::List, Value::Sequence(items)) => {
            own.items()
                .zip(items)
                .for_each(|(item, other)| compare(item, other, found));
            items.len() == own.len()
        }
        (Kind::String, Value::String(text)) => own.text() == text,
        (Kind::Int | Kind::Float, Value::Number(number)) => own.float() == number.as_f64(),
        (Kind::Bool, Value::Bool(value)) => own.bool() == Some(*value),
        (kind, value) => kind == Kind::Null && value.is_null(),
    };
    found.extend((!agrees).then(|| format!("{}: {}", own.name(), own.text())));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(old: &str, new: &str) -> usize {
        let file = |text: &str| File::new("", text.to_owned(), Default::default());
        misread(&file(old), &file(new)).len()
    }

    #[test]
    fn only_a_new_disagreement_counts() {
        assert_eq!(count("a: yes\nb: 1\n", "a: yes\nb: 2\n"), 0);
        assert_eq!(count("a: yes\nb: 1\n", "a: yes\nb: on\n"), 1);
        assert_eq!(count("a: 1\n---\nb: 1\n", "a: 2\n---\nb: [1\n"), 1);
    }
}
