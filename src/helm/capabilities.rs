//! Makes `.Capabilities.APIVersions` answer as a cluster of one Kubernetes version would.
//!
//! Helm can be told of more APIs, but it always claims every group version that its own client
//! knows. So where a chart checks for a group version that this Kubernetes lacks, kcheck renders a
//! copy of the chart that checks for a made-up API instead. That check is always false. Where the
//! chart computes the name, the copy looks it up among the served APIs.

use std::sync::LazyLock;

use foldhash::HashMap;
use regex::{Captures, Regex};

use super::chart::CHART;
use super::inputs::Inputs;
use crate::catalog::{self, Api, KubeVersion};
use crate::text::File;

/// How a template asks whether the cluster serves an API.
const HAS: &str = "APIVersions.Has";

/// A check for a name that is not written as a string after it, with the sign that follows `Has`.
static COMPUTED_CHECK: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"([\s({|])[$\w.]*\.APIVersions\.Has(\s+[$.(`]|\s*(?:[)|}]|-\}))";
    Regex::new(pattern).expect("it is valid")
});

/// A use of `.Capabilities`. The group has the API, if the use is a check for one that is written out.
static USE_OF_CAPABILITIES: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"Capabilities(?:\.APIVersions\.Has "([^"\\]*)")?"#;
    Regex::new(pattern).expect("it is valid")
});

/// For each of `versions`, the first of them that the chart cannot tell from it, and whose render will thus do.
pub fn versions_to_render(inputs: &Inputs<'_>, versions: &[KubeVersion]) -> Vec<KubeVersion> {
    if versions.len() == 1 {
        return versions.to_vec();
    }
    let Some(checked) = checked_apis(inputs) else {
        return versions.to_vec();
    };

    let mut first_with_answers = HashMap::default();
    let mut to_render = Vec::new();
    for version in versions {
        let served = api_versions(inputs, *version);
        let is_served = |api: &&str| served.iter().any(|it| it == api);
        let answers: Vec<bool> = checked.iter().map(is_served).collect();
        to_render.push(*first_with_answers.entry(answers).or_insert(*version));
    }
    to_render
}

/// The APIs that the chart checks for. `None` if it may learn anything else about the cluster's version.
fn checked_apis<'a>(inputs: &'a Inputs<'_>) -> Option<Vec<&'a str>> {
    for (path, file) in inputs.files.texts() {
        if path.ends_with(CHART) && file.text.contains("kubeVersion") {
            return None;
        }
    }

    let mut apis = Vec::new();
    for file in inputs.possible_templates() {
        for found in USE_OF_CAPABILITIES.captures_iter(&file.text) {
            apis.push(found.get(1)?.as_str());
        }
    }
    Some(apis)
}

/// What to give Helm with `--api-versions`: each API as `apps/v1` and as `apps/v1/Deployment`, and
/// then the custom ones.
pub fn api_versions(inputs: &Inputs<'_>, version: KubeVersion) -> Vec<String> {
    let mut names = Vec::new();
    for api in served_apis(version) {
        names.push(api.api_version());
        names.push(format!("{}/{}", api.api_version(), api.kind));
    }

    names.extend(inputs.custom_apis.iter().cloned());
    names
}

/// The chart's checks for group versions that this Kubernetes lacks, as they are written:
/// `APIVersions.Has "policy/v1beta1"`.
pub fn checks_for_absent_apis(inputs: &Inputs<'_>, version: KubeVersion) -> Vec<String> {
    let served: Vec<String> = served_apis(version).map(|api| api.api_version()).collect();
    let files_with_checks: Vec<_> = inputs
        .possible_templates()
        .filter(|file| file.text.contains(HAS))
        .collect();

    let mut checks = Vec::new();
    for api in catalog::apis() {
        let name = api.api_version();
        if served.contains(&name) {
            continue;
        }

        let check = format!("{HAS} \"{name}\"");
        if files_with_checks
            .iter()
            .any(|file| file.text.contains(&check))
        {
            checks.push(check);
        }
    }

    checks
}

/// If the chart checks for an API whose name it computes, the start of a call that gives the right answer.
pub fn lookup_for_computed_checks(inputs: &Inputs<'_>, version: KubeVersion) -> Option<String> {
    let mut files = inputs.possible_templates();
    if !files.any(|file| file.text.contains(HAS) && COMPUTED_CHECK.is_match(&file.text)) {
        return None;
    }

    let mut names = api_versions(inputs, version);
    names.retain(|name| !name.contains('`'));
    let entries: Vec<String> = names.iter().map(|name| format!("`{name}` 1")).collect();
    Some(format!("hasKey (dict {})", entries.join(" ")))
}

/// A file's text with each of these checks made false, and with `lookup` in each check for a computed name. `None` if
/// it checks for no API at all.
pub fn with_checks_failing(file: &File, checks: &[String], lookup: Option<&str>) -> Option<String> {
    if !file.text.contains(HAS) {
        return None;
    }

    let failing_check = format!("{HAS} \"absent\"");
    let mut text = file.text.to_string();
    for check in checks {
        text = text.replace(check, &failing_check);
    }

    if let Some(lookup) = lookup {
        let call = |found: &Captures<'_>| format!("{}{lookup}{}", &found[1], &found[2]);
        text = COMPUTED_CHECK.replace_all(&text, call).into_owned();
    }
    Some(text)
}

/// The built-in APIs that this Kubernetes version serves by default.
fn served_apis(version: KubeVersion) -> impl Iterator<Item = &'static Api> {
    catalog::apis()
        .iter()
        .filter(move |api| api.on_by_default.contains(version))
}
