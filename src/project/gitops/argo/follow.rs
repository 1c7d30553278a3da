//! The entry points: from an Application or an ApplicationSet to all that it deploys, or is known not to be seen.

use std::path::PathBuf;
use std::sync::Arc;

use super::application::Application;
use super::checkout::Checkout;
use super::not_followed::NotFollowed;
use super::{derived, set, source};
use crate::build::BUILD_FAILED;
use crate::files::View;
use crate::finding::Finding;
use crate::model::{Object, Renderable, Unrendered};
use crate::paths;
use crate::project::gitops::deployed::{DeployedSources, GitOpsContext, placement_by};
use crate::project::gitops::this_repository::{LazyRepository, Target, ThisRepository};
use crate::project::source::{Placement, Source};
use crate::template::hole;

const GROUP: &str = "argoproj.io";

/// The folders of this repository that an object deploys.
pub fn targets<'a>(
    repository: &ThisRepository,
    view: &View,
    object: &'a Object,
) -> Vec<Target<'a>> {
    let checkout = Checkout { repository, view };
    if object.is(GROUP, "Application") {
        return targets_of(Application(object), checkout);
    }
    if !object.is(GROUP, "ApplicationSet") {
        return Vec::new();
    }

    let mut targets: Vec<Target<'a>> = Vec::new();
    for application in set::expand(object, checkout).applications {
        for target in targets_of(Application(&application), checkout) {
            if targets
                .iter()
                .all(|earlier| earlier.folder != target.folder)
            {
                let (node, _) = derived::counterpart(object.at("spec.template"), target.node);
                targets.push(Target {
                    node,
                    folder: target.folder,
                    confidence: target.confidence,
                });
            }
        }
    }
    targets
}

/// The folders to which the template of an ApplicationSet among these objects gives Helm values, whatever its generators
/// yield.
pub fn charts_given_values(
    objects: &[Object],
    repository: &LazyRepository,
    view: &View,
) -> Vec<PathBuf> {
    let mut folders = Vec::new();

    for set in objects.iter().filter(|it| it.is(GROUP, "ApplicationSet")) {
        let template = set.part(set.at("spec.template"), set);
        for written in Application(&template).sources() {
            if written.get("helm").exists()
                && let Ok(target) = source::target(written, Checkout { repository, view })
            {
                folders.push(paths::absolute(&target.folder));
            }
        }
    }
    folders
}

fn targets_of<'a>(application: Application<'a>, checkout: Checkout<'_>) -> Vec<Target<'a>> {
    let sources = application.sources().into_iter();
    sources
        .filter_map(|written| source::target(written, checkout).ok())
        .collect()
}

/// What an object deploys: one entry for each source of each Application that it is or generates, and one for the
/// generators that are not followed.
pub fn deployed_by(object: &Object, context: GitOpsContext<'_>) -> Vec<DeployedSources> {
    if object.is(GROUP, "Application") {
        return deployed_by_application(Application(object), &[], context);
    }
    if !object.is(GROUP, "ApplicationSet") {
        return Vec::new();
    }

    let checkout = Checkout::of(context);
    let expansion = set::expand(object, checkout);

    let mut deployed = Vec::new();
    for application in &expansion.applications {
        let application = Application(application);
        deployed.extend(deployed_by_application(
            application,
            &expansion.looked_at,
            context,
        ));
    }

    if !expansion.not_followed.is_empty() {
        // The template says where the Applications that were not seen would deploy to.
        let template = object.part(object.at("spec.template"), object);
        let template = Application(&template);

        let sources = expansion.not_followed.into_iter();
        deployed.push(DeployedSources {
            placement: Placement {
                looked_at: expansion.looked_at,
                ..placement_by(object)
            },
            sources: sources
                .flat_map(|why| account_for(why, Renderable::Generator, template))
                .collect(),
            destination: template.destination(checkout),
        });
    }
    deployed
}

/// `generated_from` has the paths that an ApplicationSet read to make the Application.
fn deployed_by_application(
    application: Application<'_>,
    generated_from: &[PathBuf],
    context: GitOpsContext<'_>,
) -> Vec<DeployedSources> {
    let destination = application.destination(Checkout::of(context));

    let mut deployed = Vec::new();
    for written in application.sources() {
        if !source::deploys(written) {
            continue;
        }
        let mut resolution = source::resolve(application, written, context);
        resolution.looked_at.extend_from_slice(generated_from);

        let mut sources = Vec::new();
        for part in resolution.parts {
            match part {
                Ok(source) => sources.push(source),
                Err(why) => sources.extend(account_for(why, resolution.what, application)),
            }
        }

        deployed.push(DeployedSources {
            placement: Placement {
                namespace: application.namespace(),
                looked_at: resolution.looked_at,
                ..placement_by(application.0)
            },
            sources,
            destination: destination.clone(),
        });
    }
    deployed
}

/// The record that something was not seen, and a finding too if Argo CD would fail on it.
fn account_for(why: NotFollowed, what: Renderable, application: Application<'_>) -> Vec<Source> {
    let object = application.0;
    let reason = hole::display(&why.reason).into_owned();

    let mut sources = Vec::new();
    if let Some(fault) = why.fault {
        let message = format!("Argo CD cannot deploy {}: {reason}", object.identity);
        let mut finding = Finding::new(BUILD_FAILED, fault.place, message);
        finding.help(fault.help);
        sources.push(Source::Refused(Arc::new(finding)));
    }

    sources.push(Source::Unrendered(Unrendered {
        what,
        name: object.identity.to_string(),
        file: object.place().file.name.clone(),
        namespace: application.known_namespace(),
        obstacle: why.obstacle,
        reason,
    }));
    sources
}
