//! Goes through the patches and images of each kustomization in a build, and collects those that did nothing.

use super::build_ends::BuildEnds;
use crate::finding::Finding;
use crate::kustomize::entries::{PatchEntry, PatchList};
use crate::kustomize::kustomization::Kustomization;
use crate::kustomize::kustomization_file::KustomizationFile;
use crate::kustomize::sources::Sources;
use crate::model::Object;

/// The findings for one build. `built` are the objects of its output.
pub fn find(kustomization: &Kustomization, sources: &Sources, built: &[&Object]) -> Vec<Finding> {
    let build = BuildEnds {
        sources,
        built,
        has_unseen_sources: !kustomization.remotes.is_empty() || !kustomization.trees.is_empty(),
    };
    let mut findings = Vec::new();

    for file in sources.kustomizations() {
        // A component is shared, so an entry that does nothing in this build may be needed in another.
        if file.is_component() || file.is_custom_resource() {
            continue;
        }

        for entry in patches_with_targets(file) {
            findings.extend(build.check_patch(entry));
        }
        for entry in file.images() {
            findings.extend(build.check_image(entry));
        }
    }
    findings
}

/// The entries of the two lists in which a patch can have a target.
fn patches_with_targets(file: &KustomizationFile) -> impl Iterator<Item = PatchEntry<'_>> {
    file.patches_in(PatchList::Patches)
        .chain(file.patches_in(PatchList::Json6902))
}
