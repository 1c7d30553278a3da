//! One object from before to after, with the differences that nothing has told yet.

use std::sync::Arc;

use foldhash::HashSet;
use serde_json::Value;

use super::facts::{Fact, Subject};
use crate::diff::{Difference, Pair};
use crate::finding::{Change, Phrase, Reference, Topic, Weight};
use crate::model::{Crd, Node, Object, Path, Step};

pub struct Transition<'a> {
    /// The newer form, if there are two.
    object: &'a Object,
    pub(super) old: Option<&'a Object>,
    pub(super) new: Option<&'a Object>,
    pub(super) pair: Option<&'a Pair<'a>>,
    told: HashSet<usize>,
    pub(super) facts: Vec<Fact>,
}

fn address(difference: &Difference<'_>) -> usize {
    std::ptr::from_ref(difference).addr()
}

impl<'a> Transition<'a> {
    pub fn changed(pair: &'a Pair<'a>) -> Self {
        let (old, new) = pair.forms();
        Self {
            old: Some(old),
            new: Some(new),
            pair: Some(pair),
            ..Self::added(&pair.new[0])
        }
    }

    pub fn added(object: &'a Object) -> Self {
        Self {
            object,
            old: None,
            new: Some(object),
            pair: None,
            told: HashSet::default(),
            facts: Vec::new(),
        }
    }

    pub fn removed(object: &'a Object) -> Self {
        Self {
            old: Some(object),
            new: None,
            ..Self::added(object)
        }
    }

    pub(super) fn object(&self) -> &'a Object {
        self.object
    }

    pub(super) fn is_crd(&self) -> bool {
        Crd::of(self.object).is_some()
    }

    /// Whether only one side has the object.
    pub(super) fn is_whole(&self) -> bool {
        self.pair.is_none()
    }

    /// The object, if only the new side has it.
    pub(super) fn newcomer(&self) -> Option<&'a Object> {
        self.new.filter(|_| self.is_whole())
    }

    pub(super) fn untold(&self) -> Vec<&'a Difference<'a>> {
        self.find(|_| true)
    }

    pub(super) fn find(
        &self,
        is_wanted: impl Fn(&Difference<'a>) -> bool,
    ) -> Vec<&'a Difference<'a>> {
        let differences = self.pair.into_iter().flat_map(|pair| &pair.differences);
        differences
            .filter(|it| !self.told.contains(&address(it)) && is_wanted(it))
            .collect()
    }

    /// States a fact that says all there is to say of these differences.
    pub(super) fn tell(
        &mut self,
        topic: Topic,
        predicate: Phrase,
        told: &[&Difference<'_>],
    ) -> &mut Fact {
        self.settle(told);
        self.mention(topic, predicate, told)
    }

    pub(super) fn settle(&mut self, told: &[&Difference<'_>]) {
        self.told
            .extend(told.iter().map(|difference| address(difference)));
    }

    /// States a fact, and leaves its differences to other topics too.
    pub(super) fn mention(
        &mut self,
        topic: Topic,
        predicate: Phrase,
        about: &[&Difference<'_>],
    ) -> &mut Fact {
        let differences = match self.is_whole() {
            true => vec![whole(
                self.object,
                if self.new.is_some() {
                    Change::Added
                } else {
                    Change::Removed
                },
            )],
            false => about
                .iter()
                .map(|difference| self.reference(difference))
                .collect(),
        };
        let (subject, position) = (self.subject(), self.facts.len());
        self.facts.push(Fact {
            topic,
            weight: Weight::Usual,
            subject,
            predicate,
            leads: false,
            text: None,
            differences,
        });
        &mut self.facts[position]
    }

    pub(super) fn reference(&self, difference: &Difference<'_>) -> Reference {
        Reference {
            object: Arc::clone(&self.object.identity),
            path: difference.path.clone(),
            change: difference.change,
        }
    }

    /// A CRD goes by the kind that it defines.
    pub(super) fn subject(&self) -> Subject {
        match self.object.at("spec.names.kind") {
            kind if self.is_crd() && kind.is_known() => Subject {
                kind: "CRD".to_owned(),
                name: shown(kind),
            },
            _ => Subject::of(&self.object.identity),
        }
    }

    /// With the name of the container that these steps lead to.
    pub(super) fn subject_in(&self, steps: &[Step]) -> Subject {
        let subject = self.subject();
        match steps.last() {
            Some(Step::Item(key)) => Subject {
                name: format!("{} ({})", subject.name, key.trim_start_matches("name=")),
                ..subject
            },
            _ => subject,
        }
    }
}

pub fn whole(object: &Object, change: Change) -> Reference {
    Reference {
        object: Arc::clone(&object.identity),
        path: Path::default(),
        change,
    }
}

/// The way from a node to the review's words. It hides what may be a Secret's value.
pub fn shown(node: Node<'_>) -> String {
    match node.to_json() {
        Value::String(text) => text,
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// The values of every field of this name, at or below a node.
pub fn fields_named<'a>(node: Node<'a>, name: &'a str) -> impl Iterator<Item = Node<'a>> {
    let own = (node.is_written() && node.name() == name).then_some(node);
    own.into_iter().chain(
        node.keys_named(name)
            .filter_map(move |key| key.parent()?.find(name)),
    )
}

/// The items of the list of this name that one side of a difference is, holds, or lies in.
pub fn items_touched<'a>(node: Node<'a>, list: &str) -> Vec<Node<'a>> {
    let is_list = |node: Node<'_>| node.is_list() && node.name() == list;
    if is_list(node) {
        return node.items().collect();
    }
    let mut around = std::iter::successors(Some(node), |node| node.parent());
    around
        .find(|node| node.is_written() && node.parent().is_some_and(is_list))
        .into_iter()
        .collect()
}

/// The steps before the first of these keys, and that key.
pub fn split_at_key<'p>(path: &'p Path, keys: &[&str]) -> Option<(&'p [Step], &'p str)> {
    path.0
        .iter()
        .enumerate()
        .find_map(|(position, step)| match step {
            Step::Key(key) if keys.contains(&key.as_str()) => {
                Some((&path.0[..position], key.as_str()))
            }
            _ => None,
        })
}
