//! A comment such as `# {"$imagepolicy": "flux-system:web"}` asks Flux to update the value before it. Flux says nothing
//! if there is no such ImagePolicy, and the image just stays as it is.

use std::sync::LazyLock;

use regex::Regex;

use super::graph::settled;
use super::{DANGLING_REFERENCE, Inputs};
use crate::finding::Findings;
use crate::model::{Node, Object};
use crate::text::closest;

check!(Object, check);

const GROUP: &str = "image.toolkit.fluxcd.io";
const KIND: &str = "ImagePolicy";

/// The keys whose values are marked. To trace every value of a build back to its line would be slow.
const MARKED_KEYS: [&str; 5] = ["image", "imageName", "repository", "tag", "digest"];

/// The ImagePolicies of the repository, in any unit: one cluster's automation often updates the files of all.
pub struct ImagePolicies<'a>(Vec<&'a Object>);

impl<'a> ImagePolicies<'a> {
    pub fn new(inputs: &Inputs<'a>) -> Self {
        let mut policies: Vec<&Object> = inputs.bundle.of_kind(GROUP, KIND).collect();
        for other in inputs.surroundings.all_others() {
            policies.extend(other.of_kind(GROUP, KIND));
        }

        // Files alone do not tell what a build calls a policy, so they only add to those that were built.
        if !policies.is_empty() {
            policies.extend(inputs.surroundings.written(GROUP, KIND));
        }
        Self(policies)
    }

    fn may_have(&self, name: &str) -> bool {
        let mut names = self.0.iter().map(|it| settled(it.at("metadata.name")));
        names.any(|own| own.is_none_or(|own| own == name))
    }
}

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let policies = inputs.image_policies();
    if policies.0.is_empty() || inputs.settings.partial {
        return;
    }

    for key in object.root().descendants() {
        if !key.is_key() || !MARKED_KEYS.contains(&key.text()) {
            continue;
        }

        if let Some(value) = key.parent().and_then(|map| map.find(key.text()))
            && let Some(name) = marked_policy(value)
        {
            check_marker(value, &name, inputs, findings);
        }
    }
}

fn check_marker(value: Node<'_>, name: &str, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let policies = inputs.image_policies();
    let unlisted = inputs.surroundings.only_unlisted(GROUP, KIND, name);
    let is_applied = inputs.bundle.find((GROUP, KIND, "", name)).is_some();
    if is_applied || unlisted.is_none() && policies.may_have(name) {
        return;
    }

    let message = format!(
        "its marker names ImagePolicy {name}, which is not there, so Flux never updates it"
    );
    let finding = findings.report(DANGLING_REFERENCE, value, message);

    if let Some(policy) = unlisted {
        let place = policy.at("metadata.name").place();
        finding.related(place, "no kustomization lists this file");
        finding.help("add its file to a kustomization's resources");
    } else if let Some(near) = closest(name, policies.0.iter().map(|it| it.name())) {
        finding.help(format!("did you mean {near}?"));
    } else {
        finding.help("add the ImagePolicy, or remove the marker");
    }
}

/// The name of the policy in the marker after a value, in the file that the value comes from.
fn marked_policy(value: Node<'_>) -> Option<String> {
    static MARKER: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"^["']?\s+#\s*\{\s*"\$imagepolicy"\s*:\s*"[a-z0-9-]+:([a-z0-9.-]+)[:"]"#;
        Regex::new(pattern).expect("it is a valid pattern")
    });

    value.str()?;
    let place = value.place();
    let rest_of_line = place.file.text.get(place.range().end..)?.lines().next()?;
    Some(MARKER.captures(rest_of_line)?[1].to_owned())
}
