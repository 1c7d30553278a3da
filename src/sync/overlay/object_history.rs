//! Follows each object of the base to upstream's new release, and to the resources of our build, the run of kustomize
//! on the user's overlay.
//!
//! The base is the release of upstream that we last followed. A patch is stale only once a rename has reached the
//! resources that it is applied to, so all three states of an object are kept side by side.

use super::resources::Resources;
use crate::diff::Comparison;
use crate::model::{Node, Object};

/// What has become of one object of the base.
pub struct ObjectHistory<'a> {
    pub base: &'a Object,
    /// The object in upstream's new release. `None` if upstream has removed it.
    pub upstream: Option<&'a Object>,
    /// What our patches are applied to. `None` if it is gone from there too.
    pub ours: Option<&'a Object>,
    /// One for each container that the object has in the base.
    pub containers: Vec<ContainerHistory<'a>>,
}

/// What has become of one container of the base.
#[derive(Clone, Copy)]
pub struct ContainerHistory<'a> {
    pub base: Node<'a>,
    /// The container in upstream's new release, perhaps under another name. `None` if upstream has removed it.
    pub upstream: Option<Node<'a>>,
}

impl<'a> ObjectHistory<'a> {
    /// The histories of the base's objects, leaving out those that upstream still has and our build does not.
    pub fn all(base_to_upstream: &Comparison<'a>, resources: &'a Resources<'a>) -> Vec<Self> {
        let mut histories = Vec::new();

        for pair in &base_to_upstream.pairs {
            let base = &pair.old[0];
            let upstream = &pair.new[0];
            let Some(ours) = find_ours(base, upstream, resources) else {
                continue;
            };

            let containers = pair.containers().into_iter();
            let containers = containers.map(|(base, upstream)| ContainerHistory { base, upstream });
            histories.push(Self {
                base,
                upstream: Some(upstream),
                ours: Some(ours),
                containers: containers.collect(),
            });
        }

        for family in &base_to_upstream.removed {
            histories.push(Self::of_removed(&family[0], resources));
        }
        histories
    }

    fn of_removed(base: &'a Object, resources: &'a Resources<'a>) -> Self {
        let in_files = resources.find_in_files(base);
        let ours = in_files.or_else(|| resources.find_in_output(base));

        let mut containers = Vec::new();
        for container in containers_of(base) {
            containers.push(ContainerHistory {
                base: container,
                upstream: None,
            });
        }

        Self {
            base,
            upstream: None,
            ours,
            containers,
        }
    }

    /// The object's old name and what upstream did to it, as in "Deployment web, which upstream removed".
    pub fn describe(&self) -> String {
        let old = &self.base.identity;
        let Some(upstream) = self.upstream else {
            return format!("{old}, which upstream removed");
        };

        let new = &upstream.identity;
        if new.key() != old.key() {
            format!("{old}, which is now {new}")
        } else if new != old {
            format!("{old}, which is now in {}", new.api_version)
        } else {
            format!("{old}, whose labels or annotations upstream changed")
        }
    }

    /// The container of this name in our build. A container with no image does not count: a stale patch created it by
    /// naming a container that is gone.
    pub fn our_container(&self, name: &str) -> Option<Node<'a>> {
        let mut containers = containers_of(self.ours?);
        containers
            .find(|container| container.get("name").is(name) && container.get("image").exists())
    }

    /// What a container of the base is in our build: the one with upstream's new name, or else with the old name.
    pub fn our_counterpart(&self, container: ContainerHistory<'a>) -> Option<Node<'a>> {
        if let Some(upstream) = container.upstream
            && let Some(ours) = self.our_container(upstream.get("name").text())
        {
            return Some(ours);
        }
        self.our_container(container.base.get("name").text())
    }
}

/// What our patches are applied to, for an object that upstream has kept. `None` if our build does not have it.
fn find_ours<'a>(
    base: &'a Object,
    upstream: &'a Object,
    resources: &'a Resources<'a>,
) -> Option<&'a Object> {
    let is_renamed = base.kind() != upstream.kind() || base.name() != upstream.name();
    if is_renamed && let Some(under_old_name) = resources.find_in_files(base) {
        return Some(under_old_name);
    }

    if let Some(under_new_name) = resources.find_in_files(upstream) {
        return Some(under_new_name);
    }

    // Upstream is vendored: our build reads the very file that upstream's object comes from.
    if resources.include_file_of(upstream) {
        return Some(upstream);
    }

    let under_old_name = resources.find_in_output(base);
    under_old_name.or_else(|| resources.find_in_output(upstream))
}

/// The containers and init containers of a workload. Any other object has none.
pub fn containers_of(object: &Object) -> impl Iterator<Item = Node<'_>> {
    object.pod().into_iter().flat_map(|pod| pod.containers())
}
