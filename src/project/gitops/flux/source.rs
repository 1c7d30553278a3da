//! Follows the `sourceRef` and the path of a Flux object to a folder of this repository.
//!
//! A `sourceRef` leads here in one of three ways:
//!
//! - It names a GitRepository whose URL and branch are those of this repository.
//! - It names `flux-system`, the source that `flux bootstrap` makes for the repository that Flux is run from.
//! - It names an ExternalArtifact, which an ArtifactGenerator fills with copies from a source of the first two kinds.

use std::path::Path;

use crate::files::View;
use crate::model::{Node, Object, variable};
use crate::paths;
use crate::project::gitops::applied::AppliedObjects;
use crate::project::gitops::this_repository::{Confidence, Target, ThisRepository};
use crate::template::hole;

const BOOTSTRAP_SOURCE: &str = "flux-system";

/// The keys of a GitRepository's `spec.ref`. The first of these that is there is taken for its revision.
const REVISION_KEYS: [&str; 5] = ["commit", "semver", "tag", "name", "branch"];

/// Looks up Flux's sources among the objects of a repository.
#[derive(Clone, Copy)]
pub struct SourceResolver<'a> {
    pub repository: &'a ThisRepository,
    pub view: &'a View,
    /// The objects of the cluster, which win over those of the repository's other files.
    pub applied: Option<&'a AppliedObjects>,
}

impl<'r> SourceResolver<'r> {
    /// The source that `referrer` names: the cluster's own, or else the nearest in the repository.
    pub fn source(self, referrer: &Object, source_ref: Node<'_>) -> Option<&'r Object> {
        if let Some(applied) = self.applied
            && let Some(found) = applied.named_by(source_ref, referrer)
        {
            return Some(&found.object);
        }

        let kind = source_ref.get("kind").text();
        let name = source_ref.get("name").text();
        let sources = self.repository.nearest(referrer, |source| {
            source.kind() == kind
                && source.name() == name
                && (source.at("spec.url").exists() || source.at("spec.chart").exists())
        });
        sources.first().copied()
    }

    /// The source that `referrer` names, if it is a GitRepository.
    pub fn git_repository(self, referrer: &Object, source_ref: Node<'_>) -> Option<&'r Object> {
        let source = self.source(referrer, source_ref);
        source.filter(|source| source.kind() == "GitRepository")
    }

    /// Why a source that `locate` does not find is not followed.
    pub fn why_elsewhere(self, source_ref: Node<'_>) -> String {
        let kind = source_ref.get("kind").text();
        let name = hole::display(source_ref.get("name").text());
        format!("its source, the {kind} {name}, is not this repository's main branch")
    }

    /// The folder that `object` means by a path in the source that `source_ref` names. `None` if that source is not this
    /// repository, or if the path holds a variable.
    pub fn locate<'a>(
        self,
        object: &Object,
        path_node: Node<'a>,
        source_ref: Node<'_>,
    ) -> Option<Target<'a>> {
        // An object with no path deploys the top folder of its source.
        let path = path_node.str_or("")?;
        if variable::is_in(path) {
            return None;
        }

        if source_ref.get("kind").text() == "ExternalArtifact" {
            let artifact_name = source_ref.get("name").text();
            return self.locate_in_artifact(object, artifact_name, path_node, path);
        }

        Some(Target {
            node: path_node,
            folder: self.repository.resolve(path),
            confidence: self.recognize(object, source_ref)?,
        })
    }

    /// The folder that an ArtifactGenerator copies to a path in one of its artifacts.
    fn locate_in_artifact<'a>(
        self,
        object: &Object,
        artifact_name: &str,
        path_node: Node<'a>,
        path: &str,
    ) -> Option<Target<'a>> {
        let generators = self.repository.nearest(object, |candidate| {
            candidate.kind() == "ArtifactGenerator"
                && artifact_of(candidate, artifact_name).is_some()
        });
        let generator = *generators.first()?;
        let copies = artifact_of(generator, artifact_name)?.get("copy");

        // Several copies may lead to the path. The last one whose folder exists is taken, or else the last of all.
        copies
            .items()
            .filter_map(|copy| self.undo_copy(generator, copy, path_node, path))
            .max_by_key(|target| self.view.is_folder(&target.folder))
    }

    /// The folder that one `copy` entry fills a path of the artifact from. With `from: "@repo/apps/**"` and
    /// `to: "@artifact/base"`, the path `base/web` is `apps/web` of the source whose alias is `repo`.
    fn undo_copy<'a>(
        self,
        generator: &Object,
        copy: Node<'_>,
        path_node: Node<'a>,
        path: &str,
    ) -> Option<Target<'a>> {
        let from = copy.get("from").text().strip_prefix('@')?;
        let (alias, from_pattern) = from.split_once('/')?;
        let from_folder = from_pattern.strip_suffix("**")?;
        let to_folder = copy.get("to").text().strip_prefix("@artifact/")?;

        let in_artifact = paths::tidy(Path::new(path));
        let in_copy = in_artifact.strip_prefix(to_folder).ok()?;

        let mut source_refs = generator.at("spec.sources").items();
        let source_ref = source_refs.find(|source_ref| source_ref.get("alias").is(alias))?;
        Some(Target {
            node: path_node,
            folder: self.repository.resolve(from_folder).join(in_copy),
            confidence: self.recognize(generator, source_ref)?,
        })
    }

    /// How sure it is that the source which `referrer` names by `source_ref` is this repository. `None` if it is not.
    fn recognize(self, referrer: &Object, source_ref: Node<'_>) -> Option<Confidence> {
        let kind = source_ref.get("kind").text();
        let name = source_ref.get("name").text();
        let source = self.source(referrer, source_ref);

        let by_url = match source {
            Some(source) if kind == "GitRepository" => self.recognize_git_repository(source),
            _ => None,
        };
        let is_bootstrap =
            name == BOOTSTRAP_SOURCE && matches!(kind, "GitRepository" | "OCIRepository");
        if by_url == Some(Confidence::Sure) || !is_bootstrap {
            return by_url;
        }

        // The bootstrap source is this repository if its paths are here, whatever a fork or a tool did to its URL.
        let has_paths_here = self.has_folder_deployed_from(name);
        let has_other_url = source.is_some();
        if has_other_url && !has_paths_here {
            None
        } else if has_other_url || !has_paths_here {
            Some(Confidence::Likely)
        } else {
            Some(Confidence::Sure)
        }
    }

    fn recognize_git_repository(self, source: &Object) -> Option<Confidence> {
        let git_ref = source.at("spec.ref");
        let revision = REVISION_KEYS.iter().find_map(|key| git_ref.find(key));

        let url = source.at("spec.url").text();
        self.repository
            .recognize(url, revision.map_or("", Node::text))
    }

    /// Whether this repository has a folder that some object deploys from the source of this name.
    fn has_folder_deployed_from(self, source_name: &str) -> bool {
        for object in &self.repository.objects {
            if !object.at("spec.sourceRef.name").is(source_name) {
                continue;
            }

            // An empty path is the top folder, which every repository has, so it is no evidence.
            let path = paths::tidy(Path::new(object.at("spec.path").text()));
            if path.components().next().is_none() {
                continue;
            }

            let folder = self.repository.resolve(&path.to_string_lossy());
            if self.view.is_folder(&folder) {
                return true;
            }
        }
        false
    }
}

/// The entry of an ArtifactGenerator that makes the artifact of this name.
fn artifact_of<'a>(generator: &'a Object, name: &str) -> Option<Node<'a>> {
    let mut artifacts = generator.at("spec.artifacts").items();
    artifacts.find(|artifact| artifact.get("name").is(name))
}
