//! What has become of one object of the base: upstream, and among the resources of our build.

use super::Resources;
use crate::diff::Comparison;
use crate::model::{Node, Object};
use crate::paths;

pub struct ObjectHistory<'a> {
    pub was: &'a Object,
    /// The object in upstream's new release. `None` if upstream has removed it.
    pub now: Option<&'a Object>,
    /// What our patches are applied to. `None` if it is gone from there too.
    pub own: Option<&'a Object>,
    /// Each container of the base's, and what it is upstream.
    pub containers: Vec<(Node<'a>, Option<Node<'a>>)>,
}

impl<'a> ObjectHistory<'a> {
    /// What became of the base's objects, leaving out those that upstream has and our build does not.
    pub fn all(theirs: &Comparison<'a>, resources: &'a Resources<'a>) -> Vec<Self> {
        let kept = theirs.pairs.iter().filter_map(|pair| {
            let (was, now) = (&pair.old[0], &pair.new[0]);
            let is_vendored = || {
                resources
                    .files
                    .contains(&paths::absolute(&now.at("kind").place().file.name))
            };
            let under_old_name = resources
                .source(was)
                .filter(|_| (was.kind(), was.name()) != (now.kind(), now.name()));
            let own = under_old_name
                .or_else(|| resources.source(now))
                .or_else(|| is_vendored().then_some(now))
                .or_else(|| {
                    [was, now]
                        .into_iter()
                        .find_map(|it| namesake(resources.built.objects(), it))
                })?;
            Some(Self {
                was,
                now: Some(now),
                own: Some(own),
                containers: pair.containers(),
            })
        });
        let removed = theirs.removed.iter().map(|family| &family[0]).map(|was| {
            let own = resources
                .source(was)
                .or_else(|| namesake(resources.built.objects(), was));
            let containers = containers(was).map(|container| (container, None)).collect();
            Self {
                was,
                now: None,
                own,
                containers,
            }
        });
        kept.chain(removed).collect()
    }

    /// What upstream did to the object, in words that follow its name.
    pub fn deed(&self) -> String {
        match self.now {
            None => "which upstream removed".to_owned(),
            Some(now) if now.identity.key() != self.was.identity.key() => {
                format!("which is now {}", now.identity)
            }
            Some(now) if now.identity != self.was.identity => {
                format!("which is now in {}", now.identity.api_version)
            }
            Some(_) => "whose labels or annotations upstream changed".to_owned(),
        }
    }

    /// The container of this name in our build. One with no image is only what a patch has left.
    pub fn own_container(&self, name: &str) -> Option<Node<'a>> {
        containers(self.own?).find(|it| it.get("name").is(name) && it.get("image").exists())
    }
}

pub fn containers(object: &Object) -> impl Iterator<Item = Node<'_>> {
    object.pod().into_iter().flat_map(|pod| pod.containers())
}

impl Resources<'_> {
    fn source(&self, object: &Object) -> Option<&Object> {
        namesake(&self.objects, object)
    }
}

/// The object of the same kind and name, preferring one in the same namespace.
fn namesake<'a>(objects: &'a [Object], object: &Object) -> Option<&'a Object> {
    let named = objects
        .iter()
        .filter(|it| it.kind() == object.kind() && it.name() == object.name());
    named.min_by_key(|it| it.namespace() != object.namespace())
}
