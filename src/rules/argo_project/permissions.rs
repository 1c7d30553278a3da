//! What one project permits: sources, destinations and kinds.

use super::patterns::{Fits, fits, fits_repository, is_denial, known};
use crate::model::{Node, Object};

const LOCAL_NAME: &str = "in-cluster";
const LOCAL_SERVER: &str = "https://kubernetes.default.svc";

/// An AppProject, with all that adds to its lists.
pub struct Project<'a> {
    pub own: &'a Object,
    /// The global projects whose lists Argo CD appends to its own.
    pub inherited: Vec<&'a Object>,
    /// Those that may be global, where Argo CD's settings are not at hand. They permit, and never refuse.
    pub maybe_inherited: Vec<&'a Object>,
    /// Whether a repository's Secret names the project, which permits that repository.
    pub has_own_repositories: bool,
    /// Likewise for a cluster's Secret.
    pub has_own_clusters: bool,
}

/// A cluster and a namespace. Each part is `None` if it is not known.
#[derive(Clone, Copy)]
pub struct Destination<'a> {
    name: Option<&'a str>,
    server: Option<&'a str>,
    pub namespace: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub enum Scope {
    Namespace,
    Cluster,
}

impl<'a> Destination<'a> {
    /// An Application gives a cluster's name or its server, and Argo CD looks up the other.
    pub fn read(destination: Node<'a>) -> Self {
        let given = |key| known(destination.get(key)).filter(|text| !text.is_empty());

        let name = given("name");
        let mut server = given("server").map(|server| server.trim_end_matches('/'));
        if name == Some(LOCAL_NAME) {
            server = Some(LOCAL_SERVER);
        }

        Self {
            name,
            server,
            namespace: known(destination.get("namespace")),
        }
    }

    pub fn in_namespace(self, namespace: &'a str) -> Self {
        Self {
            namespace: Some(namespace),
            ..self
        }
    }

    /// Whether an entry of a project's `destinations` permits this one, and whether it refuses it.
    fn judge(self, entry: Node<'_>) -> (Fits, Fits) {
        // A cluster always has a name and a server, so a pattern that is left out matches neither.
        let fits_cluster = |key, value| match known(entry.get(key)) {
            Some("") => Fits::No,
            _ => fits(entry.get(key), value),
        };
        let name = fits_cluster("name", self.name);
        let server = fits_cluster("server", self.server);
        let namespace = fits(entry.get("namespace"), self.namespace);
        let permits = name.max(server).min(namespace);

        let denies = |key, fits: Fits| Fits::from(is_denial(entry.get(key))).min(!fits);
        let refuses = denies("name", name)
            .max(denies("server", server).min(namespace))
            .max(denies("namespace", namespace).min(server));
        (permits, refuses.min(!permits))
    }
}

impl Scope {
    /// The paths of the list that allows kinds, and of the one that denies them.
    fn lists(self) -> (&'static str, &'static str) {
        match self {
            Self::Namespace => (
                "spec.namespaceResourceWhitelist",
                "spec.namespaceResourceBlacklist",
            ),
            Self::Cluster => (
                "spec.clusterResourceWhitelist",
                "spec.clusterResourceBlacklist",
            ),
        }
    }
}

/// Each method gives the entry or the list that surely forbids the thing, if there is one.
impl<'a> Project<'a> {
    pub fn forbids_source(&self, url: &str) -> Option<Node<'a>> {
        const LIST: &str = "spec.sourceRepos";
        let fits = |entry| fits_repository(entry, Some(url));

        let denial = self.find_entry(LIST, |entry| is_denial(entry) && fits(entry) == Fits::No);
        if denial.is_some() || self.has_own_repositories {
            return denial;
        }
        self.unless_listed(LIST, fits)
    }

    pub fn forbids_destination(&self, destination: Destination<'_>) -> Option<Node<'a>> {
        const LIST: &str = "spec.destinations";

        let denial = self.find_entry(LIST, |entry| destination.judge(entry).1 == Fits::Yes);
        if denial.is_some() || self.has_own_clusters {
            return denial;
        }
        self.unless_listed(LIST, |entry| destination.judge(entry).0)
    }

    pub fn forbids_kind(&self, object: &Object, scope: Scope) -> Option<Node<'a>> {
        let (allowed, denied) = scope.lists();
        let names_object = |entry: Node<'_>| {
            let kind = fits(entry.get("kind"), Some(object.kind()));
            let group = fits(entry.get("group"), Some(object.identity.group()));
            let name = match entry.get("name") {
                any if any.is_empty() => Fits::Yes,
                name => fits(name, known(object.at("metadata.name"))),
            };
            kind.min(group).min(name)
        };

        let denial = self.find_entry(denied, |entry| names_object(entry) == Fits::Yes);
        if denial.is_some() {
            return denial;
        }

        // With no list, every namespaced kind is allowed, and no other.
        let has_list = self.sure_parts().any(|part| !part.at(allowed).is_absent());
        match scope {
            Scope::Namespace if !has_list => None,
            _ => self.unless_listed(allowed, names_object),
        }
    }

    fn sure_parts(&self) -> impl Iterator<Item = &'a Object> {
        std::iter::once(self.own).chain(self.inherited.iter().copied())
    }

    fn find_entry(&self, list: &'a str, is_it: impl Fn(Node<'a>) -> bool) -> Option<Node<'a>> {
        let mut entries = self.sure_parts().flat_map(|part| part.at(list).items());
        entries.find(|entry| is_it(*entry))
    }

    /// The list, if no entry of it may fit.
    fn unless_listed(&self, list: &'a str, fits: impl Fn(Node<'a>) -> Fits) -> Option<Node<'a>> {
        let possible = self.maybe_inherited.iter().copied();
        for part in self.sure_parts().chain(possible) {
            let entries = part.at(list);
            let is_unreadable = entries.is_open() || !entries.is_absent() && !entries.is_list();
            if is_unreadable || entries.items().any(|entry| fits(entry) != Fits::No) {
                return None;
            }
        }

        let mut lists = self.sure_parts().map(|part| part.at(list));
        Some(lists.find(|it| it.exists()).unwrap_or(self.own.at(list)))
    }
}
