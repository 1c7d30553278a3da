//! The arguments that a container is started with.

use super::facts::grouped;
use super::transition::{Transition, shown, split_at_key};
use crate::finding::{Phrase, Topic};
use crate::model::{Node, pattern};
use crate::text::shorten;

const MOST_SETTINGS: usize = 5;
/// Lists are compared each item with each, so longer ones are left to the differences.
const MOST_COMPARED: usize = 500;

/// A flag or a variable.
pub struct Setting {
    pub name: String,
    pub shown: String,
    /// With its holes, and never printed.
    pub raw: String,
}

pub fn tell(transition: &mut Transition<'_>) {
    let keys = ["args", "command"];
    let lists = transition
        .untold()
        .into_iter()
        .filter_map(|it| Some((split_at_key(&it.path, &keys)?, it)));
    for ((container, key), told) in grouped(lists) {
        let list = |node: Node<'_>| {
            let mut around = std::iter::successors(Some(node), |node| node.parent()).take(2);
            around
                .find(|it| it.is_list() && it.name() == key)
                .map(flags)
                .unwrap_or_default()
        };
        if let Some(words) = describe(&list(told[0].old), &list(told[0].new)) {
            let subject = transition.subject_in(container);
            transition.tell(Topic::Flags, words, &told).about(subject);
        }
    }
}

/// A word that follows a flag is taken for its value.
fn flags(list: Node<'_>) -> Vec<Setting> {
    let mut flags: Vec<Setting> = Vec::new();
    for item in list.items() {
        let text = shown(item);
        match flags
            .last_mut()
            .filter(|it| it.name.starts_with('-') && it.name == it.shown && !text.starts_with('-'))
        {
            Some(flag) => {
                flag.shown += &format!(" {text}");
                flag.raw += &format!(" {}", item.text());
            }
            None => {
                let name = text.split('=').next().unwrap_or_default().to_owned();
                flags.push(Setting {
                    name,
                    shown: text,
                    raw: item.text().to_owned(),
                });
            }
        }
    }
    flags
}

/// `gained a; lost b; changed c=1 → c=2`, or `None` when the two may be the same in another order.
pub fn describe(old: &[Setting], new: &[Setting]) -> Option<Phrase> {
    fn only<'s>(own: &'s [Setting], other: &[Setting]) -> Vec<&'s Setting> {
        own.iter()
            .filter(|it| {
                !other
                    .iter()
                    .any(|other| pattern::may_equal(&it.raw, &other.raw))
            })
            .collect()
    }
    if old.len().max(new.len()) > MOST_COMPARED {
        return None;
    }
    let brief = |setting: &Setting| shorten(&setting.shown, 100).into_owned();
    let (mut lost, mut gained, mut changed) = (only(old, new), Vec::new(), Vec::new());
    for setting in only(new, old) {
        match lost.iter().position(|it| it.name == setting.name) {
            Some(position) => changed.push(
                Phrase::quoted(brief(lost.remove(position)))
                    .say(" → ")
                    .quote(brief(setting)),
            ),
            None => gained.push(Phrase::quoted(brief(setting))),
        }
    }
    let lost = lost
        .into_iter()
        .map(|setting| Phrase::quoted(brief(setting)))
        .collect();
    let clauses = [("gained ", gained), ("lost ", lost), ("changed ", changed)].into_iter();
    let clauses = clauses
        .filter(|(_, it)| !it.is_empty())
        .map(|(verb, it)| Phrase::own(verb).list(it, ", ", MOST_SETTINGS));
    Some(clauses.collect::<Vec<_>>())
        .filter(|it| !it.is_empty())
        .map(|it| Phrase::default().list(it, "; ", 3))
}
