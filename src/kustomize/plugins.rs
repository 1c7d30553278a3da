//! Tells a build that needs an external plugin, such as KSOPS, from one that is broken.
//!
//! A plugin is a program of the repository's choosing, so kcheck runs none unless the user asks for that. kustomize then
//! refuses the build, which says nothing about its files.

use super::build::subject;
use super::kustomization::Kustomization;
use crate::build::{BUILD_FAILED, BUILD_SKIPPED};
use crate::catalog;
use crate::files::View;
use crate::finding::Finding;
use crate::load::Contents;
use crate::model::{Node, Obstacle};

/// What kustomize says before the kind of a plugin that it may not run.
const REFUSAL: &str = "external plugins disabled; unable to load external plugin";

/// Whether a configuration is meant for an external plugin. kustomize takes anything without `apiVersion: builtin` for
/// one, even a manifest in the wrong list, or a built-in transformer with the wrong `apiVersion`.
pub(super) fn is_external(configuration: Node<'_>) -> bool {
    let annotations = configuration.at("metadata.annotations");
    if annotations.find("config.kubernetes.io/function").is_some() {
        return true;
    }

    let Some((group, _)) = configuration.get("apiVersion").text().split_once('/') else {
        return false;
    };
    !catalog::is_builtin_group(group) && !matches!(group, "builtin" | "kustomize.config.k8s.io")
}

/// Turns the failure of a build into a skip, if kustomize stopped at an external plugin.
pub fn skip_for_plugin(kustomization: &Kustomization, view: &View, contents: &mut Contents) {
    let mut findings = contents.findings.iter_mut();
    let Some(failure) = findings.find(|finding| finding.rule == BUILD_FAILED) else {
        return;
    };

    let mut plugins = kustomization.external_plugins.iter();
    let Some(plugin) = plugins.find(|it| failure.message.contains(&format!("{REFUSAL} '{it}'")))
    else {
        return;
    };

    let message = format!("the build needs the plugin {plugin}, and was not checked");
    *failure = Finding::new(BUILD_SKIPPED, failure.place.clone(), message);
    failure.help(
        "if you trust it, pass --kustomize-arg=--enable-alpha-plugins and --kustomize-arg=--enable-exec",
    );

    let reason = format!("it needs the plugin {plugin}");
    contents.unrendered.clear();
    subject(kustomization, view).record_unrendered(Obstacle::Plugin, &reason, contents);
}
