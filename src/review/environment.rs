//! The variables that a container is started with.

use super::facts::grouped;
use super::flags::{self, Setting};
use super::transition::{Transition, items_touched, shown, split_at_key};
use crate::diff::Difference;
use crate::finding::Topic;
use crate::model::Node;

pub fn tell(transition: &mut Transition<'_>) {
    let lists = transition
        .untold()
        .into_iter()
        .filter_map(|it| Some((split_at_key(&it.path, &["env"])?.0, it)));
    for (container, told) in grouped(lists) {
        let (old, new) = (variables(&told, |it| it.old), variables(&told, |it| it.new));
        if let Some(words) = flags::describe(&old, &new) {
            let subject = transition.subject_in(container);
            transition.tell(Topic::Flags, words, &told).about(subject);
        }
    }
}

fn variables<'a>(
    differences: &[&Difference<'a>],
    side: fn(&Difference<'a>) -> Node<'a>,
) -> Vec<Setting> {
    let items = differences
        .iter()
        .flat_map(|it| items_touched(side(it), "env"))
        .filter(|item| item.is_map());
    grouped(items.map(|item| (item.id(), item)))
        .into_iter()
        .map(|(_, items)| variable(items[0]))
        .collect()
}

fn variable(item: Node<'_>) -> Setting {
    let (name, value) = (shown(item.get("name")), item.get("value"));
    match item.get("valueFrom").entries().next() {
        Some((source, reference)) => {
            let parts = ["name", "key", "fieldPath", "resource"].map(|key| reference.get(key));
            let parts = || parts.into_iter().filter(|part| part.exists());
            let written = |parts: Vec<String>| format!("{name} from {source} {}", parts.join("/"));
            let raw = written(parts().map(|part| part.text().to_owned()).collect());
            Setting {
                shown: written(parts().map(shown).collect()),
                raw,
                name,
            }
        }
        None => Setting {
            shown: format!("{name}={}", shown(value)),
            raw: format!("{name}={}", value.text()),
            name,
        },
    }
}
