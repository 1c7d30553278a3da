//! One thing that happened to one subject. What happened alike to several is said once.

use foldhash::{HashMap, HashSet};

use crate::finding::{Line, Phrase, Reference, Topic, Weight};
use crate::model::Identity;

const MOST_KINDS: usize = 6;
const MOST_NAMES: usize = 3;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Subject {
    /// Empty when the name says enough.
    pub kind: String,
    pub name: String,
}

pub struct Fact {
    pub topic: Topic,
    pub weight: Weight,
    pub subject: Subject,
    /// In the past tense, which reads the same after one subject or many.
    pub predicate: Phrase,
    /// The predicate stands before the subjects, where a long list cannot bury it.
    pub leads: bool,
    pub text: Option<[String; 2]>,
    pub differences: Vec<Reference>,
}

impl Subject {
    pub fn named(name: impl Into<String>) -> Self {
        Self {
            kind: String::new(),
            name: name.into(),
        }
    }

    pub fn of(identity: &Identity) -> Self {
        let slash = if identity.namespace.is_empty() {
            ""
        } else {
            "/"
        };
        Self {
            kind: identity.kind.clone(),
            name: format!("{}{slash}{}", identity.namespace, identity.name),
        }
    }
}

impl Fact {
    pub fn weigh(&mut self, weight: Weight) -> &mut Self {
        self.weight = weight;
        self
    }

    pub fn lead(&mut self) -> &mut Self {
        self.leads = true;
        self
    }

    pub fn about(&mut self, subject: Subject) -> &mut Self {
        self.subject = subject;
        self
    }
}

/// The values of each key, in the order in which the keys first come.
pub fn grouped<K: std::hash::Hash + Eq + Clone, V>(
    entries: impl IntoIterator<Item = (K, V)>,
) -> Vec<(K, Vec<V>)> {
    let (mut groups, mut positions) = (Vec::<(K, Vec<V>)>::new(), HashMap::default());
    for (key, value) in entries {
        let position = *positions.entry(key.clone()).or_insert(groups.len());
        match groups.get_mut(position) {
            Some((_, values)) => values.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}

pub fn distinct<T: std::hash::Hash + Eq + Clone>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::default();
    items
        .into_iter()
        .filter(|item| seen.insert(item.clone()))
        .collect()
}

pub fn merge(facts: impl Iterator<Item = Fact>) -> Vec<Line> {
    let facts = facts.map(|it| {
        (
            (it.topic, it.weight, it.predicate, it.leads, it.text),
            (it.subject, it.differences),
        )
    });
    let lines =
        grouped(facts)
            .into_iter()
            .map(|((topic, weight, predicate, leads, text), alike)| {
                let (subjects, differences): (Vec<_>, Vec<_>) = alike.into_iter().unzip();
                let differences = distinct(differences.into_iter().flatten());
                let subjects = name_all(subjects);
                let words = if leads {
                    predicate.say(": ").then(subjects)
                } else {
                    subjects.say(" ").then(predicate)
                };
                Line {
                    topic,
                    weight,
                    words,
                    text,
                    differences,
                }
            });
    lines.collect()
}

/// `Deployment a, b; Service c`.
pub fn name_all(subjects: impl IntoIterator<Item = Subject>) -> Phrase {
    let kinds = grouped(
        distinct(subjects)
            .into_iter()
            .map(|subject| (subject.kind, subject.name)),
    );
    let of_kind = |(kind, mut names): (String, Vec<String>)| {
        if !kind.is_empty() {
            names[0] = format!("{kind} {}", names[0]);
        }
        Phrase::default().quote_all(names, MOST_NAMES)
    };
    Phrase::default().list(kinds.into_iter().map(of_kind).collect(), "; ", MOST_KINDS)
}
