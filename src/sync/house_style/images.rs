//! Writes the image of a new container with the expressions that our other containers use.
//!
//! If upstream runs the same image elsewhere, the new container gets what most of those containers have in ours. For
//! another image of the same project, it gets the parts that carry over: beside `{{ registry }}/web:{{ version }}`, the
//! image `worker` of the same release is `{{ registry }}/worker:{{ version }}`.

use serde_json::Value;

use crate::model::{ImageRef, Node, pattern};
use crate::sync::copied_expression;
use crate::sync::destination::Destination;
use crate::sync::scope::Scope;
use crate::template::hole;

/// The images of the containers that both sides have.
pub struct Images<'a>(Vec<SharedImage<'a>>);

struct SharedImage<'a> {
    /// With our registry put in, as it is in a new container.
    upstream: String,
    ours: Node<'a>,
}

impl<'a> Images<'a> {
    pub fn learn(scope: &Scope<'a>) -> Self {
        let mut shared = Vec::new();

        for pair in &scope.comparison.pairs {
            if pair.is_doubtful || pair.old[0].kind() == "CustomResourceDefinition" {
                continue;
            }

            for node in pair.old[0].root().descendants() {
                if let Some(image) = node.find("image").filter(|image| image.str().is_some())
                    && let Some(container) = pair.counterparts.exact(node).next()
                    && let Some(ours) = container.find("image")
                    && let Value::String(upstream) = scope.mapped(image, image.text().into())
                {
                    shared.push(SharedImage { upstream, ours });
                }
            }
        }
        Self(shared)
    }

    /// Rewrites the image of each container in a value of upstream's.
    pub fn apply(&self, value: &mut Value, destination: Destination<'_>) {
        match value {
            Value::Array(items) => {
                for item in items {
                    self.apply(item, destination);
                }
            }
            Value::Object(entries) => {
                if entries.contains_key("name")
                    && let Some(Value::String(image)) = entries.get_mut("image")
                    && let Some(written) = self.written_for(image, destination)
                {
                    *image = written;
                }
                for child in entries.values_mut() {
                    self.apply(child, destination);
                }
            }
            _ => {}
        }
    }

    /// What more than half of the image's closest siblings would make of it. `None` if it stays as upstream wrote it.
    fn written_for(&self, image: &str, destination: Destination<'_>) -> Option<String> {
        let new = ImageRef::parse(image);
        let closest = self.0.iter().map(|shared| shared.closeness(new)).max()??;

        let mut proposals = Vec::new();
        for shared in &self.0 {
            if shared.closeness(new) == Some(closest) {
                proposals.push(shared.proposal(new, destination));
            }
        }

        let votes = |proposal| proposals.iter().filter(|other| *other == proposal).count();
        let winner = proposals
            .iter()
            .find(|proposal| 2 * votes(*proposal) > proposals.len());
        winner?.clone()
    }
}

/// How much two images have in common, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Closeness {
    Project,
    ProjectAndVersion,
    Name,
    Whole,
}

impl SharedImage<'_> {
    fn closeness(&self, new: ImageRef<'_>) -> Option<Closeness> {
        let known = ImageRef::parse(&self.upstream);
        let has_same_version = known.version == new.version;

        if known.name == new.name {
            return Some(if has_same_version {
                Closeness::Whole
            } else {
                Closeness::Name
            });
        }
        if project_of(known).is_empty() || project_of(known) != project_of(new) {
            return None;
        }
        Some(if has_same_version {
            Closeness::ProjectAndVersion
        } else {
            Closeness::Project
        })
    }

    /// The new image as this one is written. `None` if no expression carries over.
    fn proposal(&self, new: ImageRef<'_>, destination: Destination<'_>) -> Option<String> {
        let written = copied_expression::of(self.ours, destination)?;
        let closeness = self.closeness(new)?;

        // The sibling's literal text may be that of the last release.
        let image = format!("{}{}", new.name, new.version);
        if closeness == Closeness::Whole && pattern::may_equal(&written, &image) {
            return Some(written);
        }

        // One expression for the whole image cannot be taken apart.
        let known = ImageRef::parse(&self.upstream);
        let ours = ImageRef::parse(&written);
        if ours.version.is_empty() && !known.version.is_empty() {
            return None;
        }

        let name = if !hole::has_holes(ours.name) {
            new.name.to_owned()
        } else if closeness >= Closeness::Name {
            ours.name.to_owned()
        } else {
            let project = ours.name.strip_suffix(known.base_name())?;
            format!("{project}{}", new.base_name())
        };

        // A variable such as `web_version` is for that image alone.
        let is_release_version =
            closeness == Closeness::ProjectAndVersion && !mentions(ours.version, known.base_name());
        let has_same_version = closeness == Closeness::Whole || is_release_version;
        let version = if has_same_version && hole::has_holes(ours.version) {
            ours.version
        } else {
            new.version
        };

        Some(name + version)
            .filter(|text| hole::has_holes(text) && pattern::may_equal(text, &image))
    }
}

/// An image's name without its last part: `example.com/team/` for `example.com/team/web`.
fn project_of(image: ImageRef<'_>) -> &str {
    &image.name[..image.name.len() - image.base_name().len()]
}

/// Whether the expressions in a text have a name in them, however its words are joined.
fn mentions(text: &str, name: &str) -> bool {
    let letters = |text: &str| text.to_lowercase().replace(['-', '_', '.'], "");
    letters(&pattern::expressions(text).concat()).contains(&letters(name))
}
