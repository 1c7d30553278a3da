//! The values that a chart is rendered with, and which of them gives a node of its output.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

use crate::build::trace::item_like;
use crate::load::vars;
use crate::model::{Document, Node, pattern};
use crate::template::{Vars, hole};
use crate::yaml::Id;

/// A mapping of values.
pub struct Layer {
    pub document: Arc<Document>,
    pub root: Id,
    /// Whether it is the chart's own `values.yaml`.
    pub is_default: bool,
}

/// The defaults first, and the one that wins last.
#[derive(Default)]
pub struct Layers(pub Vec<Layer>);

impl Layer {
    pub fn root(&self) -> Node<'_> {
        Node::new(&self.document, self.root)
    }
}

/// The keys of each `.Values.a.b` in a template's text.
pub fn chains(text: &str) -> impl Iterator<Item = Vec<&str>> {
    placed_chains(text).map(|(_, keys)| keys)
}

/// The keys of the chain that holds an offset, up to the one that is written there.
pub fn chain_at(text: &str, offset: usize) -> Option<Vec<&str>> {
    let (range, mut keys) = placed_chains(text).find(|(range, _)| range.contains(&offset))?;
    let passed = text
        .get(range.start..=offset)
        .unwrap_or_default()
        .matches('.')
        .count();
    // On `.Values` itself, or among the strings of an `index`, all of it is meant.
    if passed > 1 && !text[range.start..offset].contains(' ') {
        keys.truncate(passed - 1);
    }
    Some(keys)
}

fn placed_chains(text: &str) -> impl Iterator<Item = (Range<usize>, Vec<&str>)> {
    static CHAIN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\.Values\b((?:\.\w+)*)((?: +"[^"]+")*)"#).expect("it is valid")
    });
    CHAIN.captures_iter(text).map(|found| {
        let (_, [dotted, quoted]) = found.extract();
        // Only `index` takes the strings after it for keys.
        let is_indexed = text[..found.get_match().start()]
            .trim_end_matches(|c: char| c.is_alphanumeric() || "$.".contains(c))
            .trim_end()
            .ends_with("index");
        let quoted = quoted
            .split('"')
            .skip(1)
            .step_by(2)
            .filter(move |_| is_indexed);
        (
            found.get_match().range(),
            dotted.split('.').skip(1).chain(quoted).collect(),
        )
    })
}

impl Layers {
    /// As Helm merges them, where a null removes a default.
    pub fn merged(&self) -> Value {
        fn drop_nulls(values: &mut Vars) {
            values.retain(|_, value| !value.is_null());
            values
                .values_mut()
                .filter_map(Value::as_object_mut)
                .for_each(drop_nulls);
        }
        let mut merged = Vars::new();
        self.0
            .iter()
            .filter_map(|layer| layer.root().to_plain_json().as_object().cloned())
            .for_each(|it| vars::merge(&mut merged, it));
        drop_nulls(&mut merged);
        merged.into()
    }

    /// The node at these keys in each layer that has one, the winner first.
    pub fn all_at<'a>(&'a self, keys: &[&str]) -> impl Iterator<Item = Node<'a>> {
        self.0.iter().rev().filter_map(move |layer| {
            keys.iter()
                .try_fold(layer.root(), |node, key| node.find(key))
        })
    }

    /// `source` is the nearest node of the template.
    pub fn giver(&self, built: Node<'_>, source: Option<Node<'_>>) -> Option<Node<'_>> {
        let value = if built.is_key() {
            Node::new(built.document(), built.id() + 1)
        } else {
            built
        };
        // The expressions for whole lines are no nodes, and stand in the text around them.
        let text = source.map(|it| {
            if it.is_unknown() {
                it.text()
            } else {
                it.surrounding_text().unwrap_or_default()
            }
        });
        let expressions = pattern::expressions(text.unwrap_or_default()).join(" ");
        let named: Vec<Node<'_>> = chains(&expressions)
            .flat_map(|keys| self.all_at(&keys).collect::<Vec<_>>())
            .collect();
        let by_name = named.iter().find_map(|given| within(*given, value));
        // Of several values in one string, the one that an environment sets is the one that differs from what worked.
        let in_part = || {
            let is_part = |given: &&Node<'_>| {
                !given.text().is_empty()
                    && value.text().contains(given.text())
                    && !self.is_default(**given)
            };
            named.iter().find(is_part).copied()
        };
        let is_vague = source.is_none_or(|it| {
            !it.is_unknown() || it.is_splice() || hole::pieces(it.text()).len() == 1
        });
        let found = by_name
            .or_else(in_part)
            .or_else(|| self.alike(value).filter(|_| is_vague))?;
        if built.is_key() {
            found.key().filter(|key| key.text() == built.text())
        } else {
            Some(found)
        }
    }

    fn is_default(&self, node: Node<'_>) -> bool {
        self.0
            .iter()
            .any(|layer| layer.is_default && std::ptr::eq(&*layer.document, node.document()))
    }

    /// Where a helper or a variable hides the expression: the one value that is the same, under most of the same keys.
    fn alike(&self, built: Node<'_>) -> Option<Node<'_>> {
        let keys = |node| {
            std::iter::successors(Some(node), |it: &Node<'_>| it.parent())
                .map(Node::name)
                .filter(|it| !it.is_empty())
                .map(str::to_owned)
                .collect::<Vec<_>>()
        };
        let (wanted, fingerprint) = (keys(built), built.fingerprint());
        let candidates = self.0.iter().flat_map(|layer| layer.root().descendants());
        let candidates = candidates.filter(|it| {
            !it.is_key() && it.kind() == built.kind() && it.fingerprint() == fingerprint
        });
        let mut scored: Vec<(usize, Node<'_>)> = candidates
            .map(|it| {
                (
                    keys(it)
                        .iter()
                        .zip(&wanted)
                        .take_while(|(a, b)| a == b)
                        .count(),
                    it,
                )
            })
            .collect();
        scored.sort_by_key(|(shared, _)| std::cmp::Reverse(*shared));
        match scored[..] {
            [(best @ 1.., node), ref rest @ ..]
                if rest.iter().all(|(shared, _)| *shared < best) =>
            {
                Some(node)
            }
            _ => None,
        }
    }
}

/// The node in `given` that `built` is a copy of, if an expression wrote `given` whole there or anywhere above.
fn within<'a>(given: Node<'a>, built: Node<'_>) -> Option<Node<'a>> {
    let mut way: Vec<Node<'_>> = std::iter::successors(Some(built), |node| node.parent()).collect();
    way.reverse();
    let step = |node: Node<'a>, step: &Node<'_>| {
        step.key()
            .map_or_else(|| item_like(node, *step, true), |key| node.find(key.text()))
    };
    let is_same = |node: &Node<'_>| {
        if built.len() > 0 {
            node.kind() == built.kind() && node.len() > 0
        } else {
            node.exists() && node.len() == 0 && node.text() == built.text()
        }
    };
    (1..=way.len())
        .filter_map(|start| way[start..].iter().try_fold(given, step))
        .find(is_same)
}
