//! The kustomization files, resources and patches of one kustomize build, each parsed once and only when it is first
//! wanted.
//!
//! Every build needs its kustomization files, to check their targets and images. Resources and patches are needed
//! mostly to place a finding, so a clean run seldom parses them.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::kustomization::Role;
use super::kustomization_file::KustomizationFile;
use super::patch::Patch;
use super::remote_source::RemoteSource;
use super::target::Lineage;
use crate::build::source_objects::{self, NameMatch};
use crate::load::documents;
use crate::model::{Node, Object};
use crate::settings::Settings;
use crate::text::File;

pub struct Sources {
    /// The build's files, starting with the one that is applied last.
    files: Vec<SourceFile>,
    /// The YAML and JSON files that are no manifests, such as a generator's.
    pub data_files: Vec<Arc<File>>,
    remotes: Vec<RemoteSource>,
    /// Whether the user's own charts or plugins may make objects that no file has.
    has_unseen_local_sources: bool,
    /// The resources and patches of `files`, parsed on first use.
    manifests: OnceLock<Manifests>,
}

struct SourceFile {
    text: Arc<File>,
    role: Role,
    kustomizations: OnceLock<Vec<KustomizationFile>>,
}

/// The parsed resources and patches, in the order of their files.
#[derive(Default)]
struct Manifests {
    /// The user's own come first, and then those of each remote source.
    resources: Vec<Object>,
    /// For each remote source, its part of `resources`.
    remote_ranges: Vec<Range<usize>>,
    patches: Vec<Patch>,
}

impl SourceFile {
    /// The kustomizations in this file. A file with another role has none.
    fn kustomizations(&self) -> &[KustomizationFile] {
        if self.role != Role::Kustomization {
            return &[];
        }
        self.kustomizations
            .get_or_init(|| KustomizationFile::parse_all(&self.text))
    }
}

impl Sources {
    pub fn new(remotes: Vec<RemoteSource>, has_unseen_local_sources: bool) -> Self {
        Self {
            files: Vec::new(),
            data_files: Vec::new(),
            remotes,
            has_unseen_local_sources,
            manifests: OnceLock::new(),
        }
    }

    /// Adds a file that is applied before all those added so far.
    pub fn add(&mut self, text: Arc<File>, role: Role) {
        self.files.push(SourceFile {
            text,
            role,
            kustomizations: OnceLock::new(),
        });
    }

    /// The text of every file.
    pub fn texts(&self) -> impl Iterator<Item = &Arc<File>> {
        self.files.iter().map(|file| &file.text)
    }

    /// The text of the files of resources and patches.
    pub fn manifest_texts(&self) -> impl Iterator<Item = &Arc<File>> {
        let files = self.files.iter();
        let manifests = files.filter(|file| file.role != Role::Kustomization);
        manifests.map(|file| &file.text)
    }

    /// Each kustomization, starting with the outermost. This parses no other file.
    pub fn kustomizations(&self) -> impl Iterator<Item = &KustomizationFile> {
        self.files.iter().flat_map(SourceFile::kustomizations)
    }

    /// Every node of every kustomization, keys included.
    pub fn kustomization_nodes(&self) -> impl Iterator<Item = Node<'_>> {
        let roots = self.kustomizations().map(KustomizationFile::root);
        roots.flat_map(Node::descendants)
    }

    /// The objects in the resource files and the remote sources, as they are before any patch.
    pub fn resources(&self) -> &[Object] {
        &self.manifests().resources
    }

    /// The patches in files and in literal blocks.
    pub fn patches(&self) -> &[Patch] {
        &self.manifests().patches
    }

    /// The roots of the resources that a built object may have been made from, judged by its kind and name.
    pub fn resources_of(&self, built: Node<'_>) -> Vec<Node<'_>> {
        let name_match = if self.kustomizations().next().is_some() {
            NameMatch::Required
        } else {
            NameMatch::Preferred
        };
        source_objects::matching(self.resources(), built, name_match)
    }

    /// Like `resources_of`, but also follows a JSON patch that gives a resource a new name.
    pub fn resources_before_renaming(&self, built: Node<'_>) -> Vec<Node<'_>> {
        let mut resources = self.resources_of(built);
        if !resources.is_empty() {
            return resources;
        }

        let kind = built.get("kind").text();
        let name = built.at("metadata.name").text();
        for patch in self.patches() {
            if !patch.new_name().is_some_and(|new| name.contains(new)) {
                continue;
            }

            for resource in self.resources().iter().filter(|it| it.kind() == kind) {
                let unchanged = Lineage {
                    built: resource.root(),
                    resources: &[],
                };
                if patch.applies_to(unchanged) {
                    resources.push(resource.root());
                }
            }
        }
        resources
    }

    pub fn has_remotes(&self) -> bool {
        !self.remotes.is_empty()
    }

    /// The remote source that a node of a resource is in.
    pub fn remote_with(&self, node: Node<'_>) -> Option<&RemoteSource> {
        let manifests = self.manifests();

        for (remote, range) in self.remotes.iter().zip(&manifests.remote_ranges) {
            let mut objects = manifests.resources[range.clone()].iter();
            if objects.any(|object| std::ptr::eq(&*object.document, node.document())) {
                return Some(remote);
            }
        }
        None
    }

    /// The remote source that may have made an object which no resource or generator explains.
    pub fn remote_for_unexplained(&self) -> Option<&RemoteSource> {
        if self.has_unseen_local_sources {
            return None;
        }
        self.remotes.iter().find(|remote| remote.may_make_others())
    }

    /// The value in the user's files that names a remote source.
    pub fn node_naming<'s>(&'s self, remote: &'s RemoteSource) -> Option<Node<'s>> {
        match remote {
            RemoteSource::Chart { entry, .. } => Some(entry.naming_node()),
            RemoteSource::Address { address, .. } => {
                self.kustomization_nodes().find(|node| node.is(address))
            }
        }
    }

    fn manifests(&self) -> &Manifests {
        self.manifests.get_or_init(|| self.parse_manifests())
    }

    fn parse_manifests(&self) -> Manifests {
        let mut manifests = Manifests::default();

        // A kustomization comes before the files that it lists, so these are the ones that can give a patch its target.
        let mut earlier_kustomizations = Vec::new();

        for file in &self.files {
            match file.role {
                Role::Resource => {
                    let objects = documents::objects_in(&file.text, &Settings::default());
                    manifests.resources.extend(objects);
                }
                Role::Patch => {
                    let patches = Patch::in_file(&file.text, &earlier_kustomizations);
                    manifests.patches.extend(patches);
                }
                Role::Kustomization => {
                    for kustomization in file.kustomizations() {
                        manifests.patches.extend(Patch::inline(kustomization));
                        earlier_kustomizations.push(kustomization);
                    }
                }
                Role::Other => {}
            }
        }

        for remote in &self.remotes {
            let start = manifests.resources.len();
            manifests.resources.extend(remote.objects());
            manifests
                .remote_ranges
                .push(start..manifests.resources.len());
        }
        manifests
    }
}
