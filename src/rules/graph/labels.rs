//! Finds the objects that a label selector picks, without looking at the rest.

use std::sync::OnceLock;

use foldhash::HashMap;

use super::settled;
use crate::model::{Bundle, Node, Object, pattern, selector};
use crate::rules::Inputs;
use crate::template::hole;

/// A selector that leaves more to look at is not judged, which keeps the work linear.
const MOST_CANDIDATES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Population {
    /// The workloads, by the labels of their pods.
    Pods,
    Services,
    /// What sets terms for a whole namespace: network policies, grants and limit ranges.
    Terms,
}

impl Population {
    fn labels(self, object: &Object) -> Option<Node<'_>> {
        match self {
            Self::Pods => object.pod().map(|pod| pod.labels()),
            Self::Services => object
                .is("", "Service")
                .then(|| object.at("metadata.labels")),
            Self::Terms => (matches!(object.kind(), "ReferenceGrant" | "LimitRange")
                || object
                    .kind()
                    .to_ascii_lowercase()
                    .ends_with("networkpolicy"))
            .then(|| object.at("metadata.labels")),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope<'a> {
    Everywhere,
    Namespace(&'a str),
    /// The namespace is left out, or has a hole.
    Unplaced,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shelf<'a> {
    All,
    Label(&'a str, &'a str),
    WithHoles,
}

type Shelves<'a> = HashMap<(Scope<'a>, Shelf<'a>), Vec<&'a Object>>;

/// Most bundles need only one of its two sets of shelves, so each is filled on first use.
pub struct LabelIndex<'a> {
    bundle: &'a Bundle,
    population: Population,
    everywhere: OnceLock<Shelves<'a>>,
    by_namespace: OnceLock<Shelves<'a>>,
}

/// The objects that a selector may pick.
#[derive(Default)]
pub struct Selected<'a> {
    pub objects: Vec<&'a Object>,
    /// Whether a hole decides for any of them.
    pub is_doubtful: bool,
}

fn scope_of(namespace: &str) -> Scope<'_> {
    let is_unplaced = namespace.is_empty() || hole::has_holes(namespace) || namespace.contains('$');
    if is_unplaced {
        Scope::Unplaced
    } else {
        Scope::Namespace(namespace)
    }
}

impl<'a> LabelIndex<'a> {
    pub fn new(bundle: &'a Bundle, population: Population) -> Self {
        Self {
            bundle,
            population,
            everywhere: OnceLock::new(),
            by_namespace: OnceLock::new(),
        }
    }

    /// The shelves that have this scope.
    fn shelves(&self, scope: Scope<'_>) -> &Shelves<'a> {
        match scope {
            Scope::Everywhere => self
                .everywhere
                .get_or_init(|| self.fill(|_| Scope::Everywhere)),
            _ => self.by_namespace.get_or_init(|| self.fill(scope_of)),
        }
    }

    fn fill(&self, scope_of: fn(&str) -> Scope<'_>) -> Shelves<'a> {
        let mut shelves = Shelves::default();
        for object in self.bundle.objects() {
            let Some(labels) = self.population.labels(object) else {
                continue;
            };

            let scope = scope_of(object.namespace());
            let mut shelve = |shelf| {
                // Most shelves hold one object, and `push` would make room for four.
                let objects = shelves.entry((scope, shelf));
                objects
                    .or_insert_with(|| Vec::with_capacity(1))
                    .push(object);
            };
            shelve(Shelf::All);
            match labels.is_fully_known() {
                true => labels
                    .entries()
                    .for_each(|(key, value)| shelve(Shelf::Label(key, value.text()))),
                false => shelve(Shelf::WithHoles),
            }
        }
        shelves
    }

    /// What may be in a namespace with all of `labels`. An empty namespace is any. `None` when there are too many.
    fn candidates<'s>(
        &'s self,
        namespace: &'s str,
        labels: Option<Node<'s>>,
    ) -> Option<Vec<&'s Object>> {
        let scopes = match scope_of(namespace) {
            Scope::Unplaced => [Some(Scope::Everywhere), None],
            own => [Some(own), Some(Scope::Unplaced)],
        };
        let mut found = Vec::new();
        for scope in scopes.into_iter().flatten() {
            let shelves: &Shelves<'s> = self.shelves(scope);
            let on = |shelf| shelves.get(&(scope, shelf)).map_or(&[][..], Vec::as_slice);
            let known = labels
                .into_iter()
                .flat_map(Node::entries)
                .filter(|(key, it)| it.is_known() && !hole::has_holes(key));
            let fewest = known
                .map(|(key, value)| on(Shelf::Label(key, value.text())))
                .min_by_key(|it| it.len());
            for shelf in fewest.map_or([on(Shelf::All), &[]], |fewest| {
                [fewest, on(Shelf::WithHoles)]
            }) {
                if found.len() + shelf.len() > MOST_CANDIDATES {
                    return None;
                }
                found.extend_from_slice(shelf);
            }
        }
        let is_open = |namespace: &str| namespace.is_empty() || namespace.contains('$');
        found.retain(|it| {
            is_open(namespace)
                || is_open(it.namespace())
                || pattern::may_equal(it.namespace(), namespace)
        });
        Some(found)
    }

    /// Everything that may be in a namespace. `None` when there is too much.
    pub fn within<'s>(&'s self, namespace: &'s str) -> Option<Vec<&'s Object>> {
        self.candidates(namespace, None)
    }

    /// A plain selector is a mapping of labels, as a Service's is. `None` when there is too much to look at.
    pub fn select<'s>(
        &'s self,
        namespace: &'s str,
        wanted: Node<'s>,
        is_plain: bool,
    ) -> Option<Selected<'s>> {
        let mut selected = Selected {
            objects: Vec::new(),
            is_doubtful: !wanted.is_fully_known(),
        };
        let matches = if is_plain {
            selector::labels_match
        } else {
            selector::selector_matches
        };
        for object in self.candidates(
            namespace,
            Some(if is_plain {
                wanted
            } else {
                wanted.get("matchLabels")
            }),
        )? {
            let verdict = matches(wanted, self.population.labels(object)?);
            selected.is_doubtful |= verdict.is_none();
            selected
                .objects
                .extend((verdict != Some(false)).then_some(object));
        }
        Some(selected)
    }
}

/// Whether a selector picks a namespace. Only its name is known, unless the inputs hold the Namespace.
pub fn namespace_matches(wanted: Node<'_>, name: &str, inputs: &Inputs<'_>) -> Option<bool> {
    const NAME_LABEL: &str = "kubernetes.io/metadata.name";
    let name = Some(name).filter(|name| matches!(scope_of(name), Scope::Namespace(_)));
    let mut manifests = name
        .into_iter()
        .flat_map(|name| inputs.bundle.matching(("", "Namespace", "", name)));
    let labels = manifests
        .next()
        .map(|namespace| namespace.at("metadata.labels"));
    let labels = labels.filter(|first| first.is_fully_known() && manifests.next().is_none());
    // The outer `None` is a label that is not known, and the inner one a label that is not there.
    let value_of = |key: &str| match key {
        NAME_LABEL => name.map(Some),
        _ => labels.map(|labels| labels.find(key).map(Node::text)),
    };
    if !wanted.is_fully_known() {
        return None;
    }
    let equalities = wanted
        .get("matchLabels")
        .entries()
        .map(|(key, value)| Some(value_of(key)? == Some(settled(value)?)));
    let expressions = wanted.get("matchExpressions").items().map(|requirement| {
        let value = value_of(settled(requirement.get("key"))?)?;
        let values: Vec<&str> = requirement
            .get("values")
            .items()
            .map(settled)
            .collect::<Option<_>>()?;
        let is_among = value.is_some_and(|value| values.contains(&value));
        match requirement.get("operator").str()? {
            "In" => Some(is_among),
            "NotIn" => Some(!is_among),
            "Exists" => Some(value.is_some()),
            "DoesNotExist" => Some(value.is_none()),
            _ => None,
        }
    });
    let verdicts: Vec<Option<bool>> = equalities.chain(expressions).collect();
    if verdicts.contains(&Some(false)) {
        Some(false)
    } else {
        (!verdicts.contains(&None)).then_some(true)
    }
}
