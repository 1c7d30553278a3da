//! An object and its identity.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::node::Gap;
use super::pod::PodPosition;
use super::{Deployer, Document, Node, Path, Shape, Step, pattern};
use crate::catalog::{self, Api, VersionSet};
use crate::template::hole;
use crate::text::Place;
use crate::yaml::{Id, is_same_text};

/// As written, holes included. `namespace` is empty for a cluster-scoped object and for one that names none.
#[derive(Clone, Debug, Default, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub api_version: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

/// What makes two objects the same one: API group, kind, namespace and name.
pub type Key<'a> = (&'a str, &'a str, &'a str, &'a str);

/// The kind under which a source file stands where an object would. No API has it without a version.
const FILE_KIND: &str = "File";

impl Identity {
    /// What stands for a source file, such as a chart's template, in reports and in the ledger.
    pub fn of_file(name: &str) -> Self {
        Self {
            kind: FILE_KIND.to_owned(),
            name: name.to_owned(),
            ..Self::default()
        }
    }

    pub fn group(&self) -> &str {
        &self.api_version[..self
            .api_version
            .bytes()
            .rposition(|byte| byte == b'/')
            .unwrap_or(0)]
    }

    pub fn version(&self) -> &str {
        let after_group = &self.api_version[self.group().len()..];
        after_group.strip_prefix('/').unwrap_or(after_group)
    }

    /// The name comes first, since it tells most objects apart.
    fn parts(&self) -> (&str, &str, &str, &str) {
        (&self.name, self.namespace(), &self.kind, &self.api_version)
    }

    fn namespace(&self) -> &str {
        // An empty `String` points at no memory, which makes comparing it very slow with some C libraries.
        if self.namespace.is_empty() {
            &self.kind[..0]
        } else {
            &self.namespace
        }
    }

    /// As it is displayed, without the hash that changes with a generated object's contents.
    pub fn lasting_name(&self) -> String {
        without_hash_suffix(&self.to_string()).to_owned()
    }

    pub fn key(&self) -> Key<'_> {
        (
            canonical_group(self.group(), &self.kind),
            &self.kind,
            self.namespace(),
            &self.name,
        )
    }
}

impl PartialEq for Identity {
    fn eq(&self, other: &Self) -> bool {
        self.parts() == other.parts()
    }
}

impl Hash for Identity {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.parts().hash(state);
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        let text = format!("{} {}{slash}{}", self.kind, self.namespace, self.name);
        f.write_str(hole::display(&text).trim())
    }
}

/// The group that a kind belongs to today: those that left `extensions` are the same objects in their new groups.
pub fn canonical_group<'a>(group: &'a str, kind: &str) -> &'a str {
    match (group, kind) {
        ("extensions", "Ingress" | "NetworkPolicy") => "networking.k8s.io",
        ("extensions", "Deployment" | "DaemonSet" | "ReplicaSet") => "apps",
        ("extensions", "PodSecurityPolicy") => "policy",
        _ => group,
    }
}

/// A name without the hash that kustomize appends to generated ConfigMaps and Secrets.
pub fn without_hash_suffix(name: &str) -> &str {
    match name.rsplit_once('-') {
        Some((stem, hash))
            if hash.len() == 10 && hash.bytes().all(|c| b"2456789bcdfghkmt".contains(&c)) =>
        {
            stem
        }
        _ => name,
    }
}

#[derive(Clone)]
pub struct Object {
    pub document: Arc<Document>,
    root: Id,
    pub(super) pod_position: PodPosition,
    pub identity: Arc<Identity>,
    /// The built-in API that it names.
    pub api: Option<&'static Api>,
    /// The variants of its template in which it reads like this.
    pub variants: u32,
    /// The Kubernetes versions that it was rendered for, when that matters.
    pub rendered_for: Option<VersionSet>,
    /// What applies it, if the repository shows that.
    pub deployer: Option<Arc<Deployer>>,
}

impl Object {
    pub fn new(
        document: Arc<Document>,
        root: Id,
        variants: u32,
        default_namespace: Option<&str>,
    ) -> Self {
        let node = Node::new(&document, root);
        let metadata = node.get("metadata");
        let mut name = metadata.get("name");
        if !name.exists() {
            name = metadata.get("generateName");
        }
        let mut identity = Identity {
            api_version: node.get("apiVersion").text().to_owned(),
            kind: node.get("kind").text().to_owned(),
            namespace: metadata.get("namespace").text().to_owned(),
            name: name.text().to_owned(),
        };
        let api = catalog::api(identity.group(), identity.version(), &identity.kind);
        if api.is_some_and(|api| !api.namespaced) {
            identity.namespace.clear();
        } else if identity.namespace.is_empty() {
            identity.namespace = default_namespace.unwrap_or_default().to_owned();
        }

        let object = Self {
            document,
            root,
            pod_position: PodPosition::NoWorkload,
            identity: Arc::new(identity),
            api,
            variants,
            rendered_for: None,
            deployer: None,
        };
        object.with_pod_located()
    }

    /// A node of this object that stands for another object, as an object with that one's identity.
    pub fn part(&self, node: Node<'_>, like: &Self) -> Self {
        let part = Self {
            root: node.id(),
            identity: Arc::clone(&like.identity),
            api: like.api,
            ..self.clone()
        };
        part.with_pod_located()
    }

    pub fn root(&self) -> Node<'_> {
        Node::new(&self.document, self.root)
    }

    pub fn at<'a>(&'a self, keys: &'a str) -> Node<'a> {
        self.root().at(keys)
    }

    pub fn kind(&self) -> &str {
        &self.identity.kind
    }

    pub fn group(&self) -> &str {
        canonical_group(self.identity.group(), self.kind())
    }

    pub fn name(&self) -> &str {
        &self.identity.name
    }

    pub fn namespace(&self) -> &str {
        self.identity.namespace()
    }

    #[inline]
    pub fn is(&self, group: &str, kind: &str) -> bool {
        is_same_text(self.kind(), kind) && is_same_text(self.group(), group)
    }

    pub fn annotation<'a>(&'a self, key: &'a str) -> Node<'a> {
        self.root().get("metadata").get("annotations").get(key)
    }

    /// Whether the repository shows that a cluster gets it.
    pub fn is_deployed(&self) -> bool {
        let deployer = self.deployer.as_ref();
        deployer.is_some_and(|deployer| !deployer.is_switched_off)
    }

    /// Whether kustomize or Helm printed it.
    pub fn is_built(&self) -> bool {
        self.document.provenance.build().is_some()
    }

    /// Whether it was read back from a cluster, and so holds what the server assigns.
    pub fn is_server_dump(&self) -> bool {
        self.at("metadata.uid").exists() || self.at("metadata.resourceVersion").exists()
    }

    /// Whether SOPS encrypted it, which makes its `sops` key no field.
    pub fn is_encrypted(&self) -> bool {
        self.document.has_holes && self.at("sops.mac").exists()
    }

    pub fn place(&self) -> Place {
        self.root().place()
    }

    /// The bytes of its file that it spans.
    pub fn extent(&self) -> std::ops::Range<usize> {
        self.document.provenance.place(self.root().span()).range()
    }

    /// The node that is written at a path, which may come from another object of its kind.
    pub fn node_at(&self, path: &Path) -> Option<Node<'_>> {
        let start = (self.root(), Shape::of(self, None));
        let end = path
            .0
            .iter()
            .try_fold(start, |(node, shape), step| match step {
                Step::Key(key) => Some((node.find(key)?, shape.field(key))),
                Step::Index(index) => Some((node.items().nth(*index)?, shape.item())),
                Step::Item(label) => {
                    let is_it = |item: &Node<'_>| {
                        shape
                            .item_label(*item)
                            .is_some_and(|own| pattern::may_equal(&own, label))
                    };
                    Some((node.items().find(is_it)?, shape.item()))
                }
            });
        end.map(|(node, _)| node)
    }

    /// The path of one of its nodes.
    pub fn path_of(&self, node: Node<'_>) -> Path {
        let written = if node.is_written() {
            Some(node)
        } else {
            node.parent()
        };
        let mut chain: Vec<Node<'_>> = std::iter::successors(written, |node| node.parent())
            .take_while(|node| node.id() > self.root)
            .collect();
        let (mut parent, mut shape) = (self.root(), Shape::of(self, None));
        let mut steps = Vec::with_capacity(chain.len() + 1);
        while let Some(child) = chain.pop() {
            if parent.is_list() {
                let position = || {
                    Step::Index(
                        parent
                            .items()
                            .take_while(|item| item.id() != child.id())
                            .count(),
                    )
                };
                steps.push(shape.item_label(child).map_or_else(position, Step::Item));
                shape = shape.item();
            } else {
                let key = if child.is_key() {
                    child.text()
                } else {
                    child.name()
                };
                let value = if child.is_key() {
                    child.value_of_key()
                } else {
                    child
                };
                steps.push(Step::Key(value.shown_name().into_owned()));
                shape = shape.field(key);
            }
            parent = child;
        }
        if let Gap::Absent(key) = node.gap
            && !key.is_empty()
        {
            steps.push(Step::Key(key.to_owned()));
        }
        Path(steps)
    }
}
