//! Who names whom and who selects whom. The tables say where to look, and the rules judge what is found there.

mod custom_links;
mod labels;
mod link;
mod links;
pub mod ports;
mod selectors;
mod watchers;

use std::cell::LazyCell;
use std::sync::LazyLock;

use foldhash::HashMap;

use super::Inputs;
use crate::model::{Key, Node, Object, WORKLOAD_KINDS, canonical_group, pattern};
use crate::template::hole;
pub use labels::{LabelIndex, Population, Selected, namespace_matches};
pub use link::{Absence, Link, Port};
use link::{Source, Typing};
pub use links::is_cluster_scoped;
pub use selectors::{Selection, pods_behind};
pub use watchers::Watchers;

/// How many objects of one name are looked at, which keeps the work linear.
const MOST_NAMESAKES: usize = 32;

/// One object's naming of another.
#[derive(Clone, Copy)]
pub struct Reference<'a> {
    /// The node that holds the target's name, which may have holes.
    pub name: Node<'a>,
    pub group: &'a str,
    pub kind: &'a str,
    /// Empty when the target has none, or may be in any.
    pub namespace: &'a str,
    /// Whether the object works without the target.
    pub is_optional: bool,
    /// The mapping that holds the name.
    pub(super) holder: Node<'a>,
    pub(super) link: &'static Link,
    pub(super) from: &'a Object,
}

/// Every reference that an object makes.
pub fn references(object: &Object) -> Vec<Reference<'_>> {
    references_by(object, |_| true)
}

/// The references that some rows of the table give.
pub(super) fn references_by(object: &Object, wanted: impl Fn(&Link) -> bool) -> Vec<Reference<'_>> {
    static BY_KIND: LazyLock<HashMap<&str, Vec<&Link>>> = LazyLock::new(|| {
        let mut by_kind = HashMap::<_, Vec<_>>::default();
        for link in links::LINKS.iter().chain(custom_links::LINKS) {
            let kinds = if let Source::Kinds(_, kinds) = link.source {
                kinds
            } else {
                &WORKLOAD_KINDS
            };
            kinds
                .iter()
                .for_each(|kind| by_kind.entry(*kind).or_default().push(link));
        }
        by_kind
    });
    let (mut found, pod) = (
        Vec::new(),
        LazyCell::new(|| object.pod().map(|pod| (pod.spec(), pod.containers()))),
    );
    for link in BY_KIND
        .get(object.kind())
        .into_iter()
        .flatten()
        .filter(|link| wanted(link))
    {
        let mut add = |holder| found.extend(Reference::read(object, link, holder));
        let mut search = |start| walk(start, link.at, &mut add);
        match link.source {
            Source::Kinds(group, _) if group == object.group() => search(object.root()),
            Source::Kinds(..) => {}
            Source::Pod => pod.iter().for_each(|(spec, _)| search(*spec)),
            Source::Container => pod
                .iter()
                .flat_map(|(_, containers)| containers.clone())
                .for_each(search),
        }
    }
    found
}

/// Visits what is written at a path of keys, in which `[]` stands for each item of a list.
pub(super) fn walk<'a>(start: Node<'a>, path: &'static str, visit: &mut dyn FnMut(Node<'a>)) {
    if !start.exists() {
        return;
    }
    match path.bytes().position(|byte| matches!(byte, b'.' | b'[')) {
        None if path.is_empty() => visit(start),
        Some(0) if path.starts_with('[') => start
            .items()
            .for_each(|item| walk(item, &path["[]".len()..], visit)),
        Some(0) => walk(start, &path[".".len()..], visit),
        end => {
            let (key, rest) = path.split_at(end.unwrap_or(path.len()));
            start
                .find(key)
                .into_iter()
                .for_each(|value| walk(value, rest, visit));
        }
    }
}

/// A string that no template and no later substitution changes.
pub(super) fn settled(node: Node<'_>) -> Option<&str> {
    node.str().filter(|text| !text.contains(['$', '{']))
}

/// An object's namespace, if it states one that nothing changes later.
pub(super) fn settled_namespace(object: &Object) -> Option<&str> {
    Some(object.namespace())
        .filter(|name| !name.is_empty() && !hole::has_holes(name) && !name.contains(['$', '{']))
}

impl<'a> Reference<'a> {
    fn read(from: &'a Object, link: &'static Link, holder: Node<'a>) -> Option<Self> {
        let name = match link.name {
            "" => holder,
            key => holder.find(key)?,
        };
        if name.text().is_empty() || name.is_splice() || (link.is_exempt)(holder) {
            return None;
        }
        let (group, kind) = match link.typing {
            Typing::Fixed => (link.group, link.kind),
            Typing::Keys(group, kind) => (
                holder.get(group).str_or(link.group)?,
                holder.get(kind).str_or(link.kind)?,
            ),
            Typing::ApiVersion => {
                let group = match holder.get("apiVersion").str_or("")? {
                    "" => link.group,
                    api_version => api_version.rsplit_once('/').map_or("", |(group, _)| group),
                };
                (group, holder.get("kind").str_or(link.kind)?)
            }
        };
        if kind.is_empty() || kind.contains(['$', '{']) {
            return None;
        }
        // Gateway API reads an empty group as the core one, whatever the default is.
        let is_core = group == "core" || kind == "Service" && holder.get("group").is("");
        let group = if is_core {
            ""
        } else {
            canonical_group(group, kind)
        };
        let stated = holder.get("namespace");
        let namespace = match link.crosses_namespaces && !stated.is_empty() {
            _ if links::is_cluster_scoped(kind) => "",
            true if stated.text().contains('$') => "",
            true => stated.text(),
            false => from.namespace(),
        };
        let optional = holder.get("optional");
        let is_optional =
            link.is_optional || !optional.is_absent() && optional.bool() != Some(false);
        Some(Self {
            name,
            group,
            kind,
            namespace,
            is_optional,
            holder,
            link,
            from,
        })
    }

    /// The group, kind, namespace and name of the target.
    pub(super) fn key(&self) -> Key<'a> {
        (self.group, self.kind, self.namespace, self.name.text())
    }

    /// Whether enough of the name is known to look for it.
    pub(super) fn is_judged(&self) -> bool {
        let name = self.name.text();
        (self.name.str().is_some() || self.name.is_unknown())
            && pattern::literal_length(name) > 0
            && !name.contains(['$', '{'])
    }

    /// The objects that it may mean: several forms of a template, or names that a hole may give.
    pub fn targets<'i>(&self, inputs: &Inputs<'i>) -> Vec<&'i Object> {
        let matching = inputs.bundle.matching(self.key());
        matching
            .filter(|target| inputs.are_together(self.from, target))
            .take(MOST_NAMESAKES)
            .collect()
    }

    /// The object that it most likely means.
    pub fn target<'i>(&self, inputs: &Inputs<'i>) -> Option<&'i Object> {
        let is_spelled_alike = |target: &&Object| target.name() == self.name.text();
        let named = self
            .targets(inputs)
            .into_iter()
            .filter(|it| self.is_judged() || is_spelled_alike(it));
        named.min_by_key(|target| {
            (
                !is_spelled_alike(target),
                target.namespace() != self.namespace,
            )
        })
    }

    /// Its targets, unless a hole in a name leaves open which object is meant.
    pub(super) fn sure_targets<'i>(&self, inputs: &Inputs<'i>) -> Vec<&'i Object> {
        let targets = self.targets(inputs);
        let is_sure = targets
            .iter()
            .all(|target| target.name() == self.name.text());
        if is_sure { targets } else { Vec::new() }
    }

    /// The node that names the target's port, written or not.
    pub(super) fn port(&self) -> Option<Node<'a>> {
        let (_, paths) = self.link.port?;
        let nodes = paths.iter().map(|path| match path.strip_prefix('/') {
            Some(from_root) => self.from.at(from_root),
            None => self.holder.at(path),
        });
        nodes
            .clone()
            .find(|node| !node.is_absent())
            .or(nodes.clone().next())
    }
}
