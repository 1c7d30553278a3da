//! One pod, held to the controls of some versions of the Pod Security Standards.

use crate::catalog::{KubeVersion, VersionSet};
use crate::model::{Node, Pod};
use crate::yaml::Id;

pub struct Fault<'a> {
    pub node: Node<'a>,
    /// Reads like "hostPID".
    pub what: String,
    /// The container that lacks it. With none, it is forbidden.
    pub lacking_in: Option<Node<'a>>,
}

impl Fault<'_> {
    pub fn key(&self) -> (Id, String) {
        (self.node.id(), self.what.clone())
    }

    /// Whether one edit mends both, as for a container with no `securityContext`.
    pub fn shares_place(&self, other: &Self) -> bool {
        self.node.id() == other.node.id()
            && self.lacking_in.map(Node::id) == other.lacking_in.map(Node::id)
    }
}

pub struct Review<'a> {
    pub pod: Pod<'a>,
    pub faults: Vec<Fault<'a>>,
    pub newest_server: u8,
    oldest: u64,
    newest: u64,
}

impl<'a> Review<'a> {
    /// A server applies the pinned version of the standards, or its own if that is older.
    pub fn new(pod: Pod<'a>, servers: VersionSet, pinned: u64) -> Self {
        let [first, last] = [servers.first(), servers.last()]
            .map(|it| it.map_or(0, KubeVersion::minor).max(super::FIRST_SERVER));
        let [oldest, newest] = [first, last].map(|minor| pinned.min(minor.into()));
        Self {
            pod,
            faults: Vec::new(),
            newest_server: last,
            oldest,
            newest,
        }
    }

    /// Whether some server applies a version older than 1.`minor`: for a control that it relaxed.
    pub fn before(&self, minor: u8) -> bool {
        self.oldest < minor.into()
    }

    /// Whether some server applies 1.`minor` or newer: for a control that it brought.
    pub fn since(&self, minor: u8) -> bool {
        self.newest >= minor.into()
    }

    /// From 1.35 some controls spare a pod that has its own user namespace.
    pub fn may_spare_user_namespace(&self) -> bool {
        let shares_users = self.pod.spec().get("hostUsers");
        !self.before(35) && !shares_users.is_absent() && !shares_users.is_true()
    }

    /// The pod's `securityContext`, then each container's.
    pub fn contexts(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        std::iter::once(self.pod.spec())
            .chain(self.pod.containers())
            .map(|holder| holder.get("securityContext"))
    }

    pub fn forbid(&mut self, node: Node<'a>, what: impl std::fmt::Display) {
        self.faults.push(Fault {
            node,
            what: what.to_string(),
            lacking_in: None,
        });
    }

    pub fn require(&mut self, node: Node<'a>, what: &str, container: Node<'a>) {
        self.faults.push(Fault {
            node,
            what: what.to_owned(),
            lacking_in: Some(container),
        });
    }

    /// Forbids a string that is known, not empty, and not allowed. `what` reads like "the sysctl".
    pub fn allow_only(&mut self, node: Node<'a>, what: &str, is_allowed: impl Fn(&str) -> bool) {
        if node
            .str()
            .is_some_and(|text| !text.is_empty() && !is_allowed(text))
        {
            self.forbid(node, format_args!("{what} {}", node.show()));
        }
    }
}
