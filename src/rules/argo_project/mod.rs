//! Argo CD does not sync an Application whose project forbids its source, its destination, or one of its objects.
//!
//! `projects.rs` finds the project, `permissions.rs` says what it forbids, and `patterns.rs` matches one pattern.

mod patterns;
mod permissions;
mod projects;

use super::{Inputs, flux_refusals};
use crate::finding::{Finding, Findings, rule};
use crate::model::{Node, Object, Tool};
use patterns::known;
use permissions::{Destination, Project, Scope};
pub use projects::Projects;

rule!(FORBIDDEN_BY_PROJECT = "forbidden-by-project", Warning);
check!(Object, check_application);
check!(Object, check_deployed);

/// The projects that an Application may belong to. Only what all of them forbid is reported.
struct Membership<'p, 'a> {
    name: &'p str,
    projects: Vec<&'p Project<'a>>,
}

impl<'p, 'a> Membership<'p, 'a> {
    fn of(application: &Object, spec: Node<'p>, inputs: &'p Inputs<'a>) -> Option<Self> {
        let name = known(spec.get("project"))?;
        let namesakes = inputs.argo_projects().named(name).iter();

        // A project that is deployed counts wherever its file lies, as it replaces any copy that was applied by hand.
        let may_apply = |project: &&Project<'a>| {
            project.own.is_deployed() || inputs.are_together(application, project.own)
        };
        let projects = namesakes.filter(may_apply).collect();
        Some(Self { name, projects })
    }

    /// The field of the first project that forbids something, if all of them do.
    fn forbids(&self, ask: impl Fn(&Project<'a>) -> Option<Node<'a>>) -> Option<Node<'a>> {
        let answers: Option<Vec<Node<'a>>> = self.projects.iter().map(|it| ask(it)).collect();
        answers?.first().copied()
    }

    fn report<'f>(
        &self,
        what: &str,
        node: Node<'_>,
        cause: Node<'_>,
        findings: &'f mut Findings<'_>,
    ) -> &'f mut Finding {
        let name = self.name;
        let message = format!("project {name} does not permit {what}, so Argo CD does not sync it");
        findings
            .report(FORBIDDEN_BY_PROJECT, node, message)
            .related(cause.place(), "the project decides that here")
    }
}

fn check_application(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    // A copy that was saved from a cluster belongs to the project which that cluster had then.
    if inputs.settings.is_found && object.is_server_dump() && !object.is_deployed() {
        return;
    }

    let Some(spec) = application_spec(object) else {
        return;
    };
    let Some(membership) = Membership::of(object, spec, inputs) else {
        return;
    };

    for source in sources(spec) {
        let node = source.get("repoURL");
        if let Some(url) = known(node).filter(|url| !url.is_empty())
            && let Some(cause) = membership.forbids(|project| project.forbids_source(url))
        {
            membership
                .report("this repoURL", node, cause, findings)
                .help(
                    "add it to the project's sourceRepos, where * stops at a slash and ** does not",
                );
        }
    }

    let node = spec.get("destination");
    let destination = Destination::read(node);
    if node.is_map()
        && let Some(cause) = membership.forbids(|project| project.forbids_destination(destination))
    {
        let what = match destination.namespace {
            Some("") => "a destination with no namespace on this cluster".to_owned(),
            Some(namespace) => format!("the namespace {namespace} on this cluster"),
            None => "this cluster".to_owned(),
        };
        membership
            .report(&what, node, cause, findings)
            .help("mend the destination, or add it to the project's destinations");
    }
}

/// The spec of an Application, or of those that an ApplicationSet makes if nothing overrides its template.
fn application_spec(object: &Object) -> Option<Node<'_>> {
    if object.is("argoproj.io", "Application") {
        return Some(object.at("spec"));
    }
    if !object.is("argoproj.io", "ApplicationSet") {
        return None;
    }

    let mut overrides = object.at("spec.generators").keys_named("template");
    let is_overridden = overrides.next().is_some() || !object.at("spec.templatePatch").is_absent();
    (!is_overridden).then(|| object.at("spec.template.spec"))
}

/// Argo CD takes the first of `sourceHydrator`, `sources` and `source` that is there.
fn sources(spec: Node<'_>) -> Vec<Node<'_>> {
    if spec.get("sourceHydrator").exists() {
        vec![spec.at("sourceHydrator.drySource")]
    } else if spec.get("sources").is_empty() {
        vec![spec.get("source")]
    } else {
        spec.get("sources").items().collect()
    }
}

/// Checks the kind and the namespace of an object that an Application deploys.
fn check_deployed(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let Some(application) = application_of(object) else {
        return;
    };
    let Some(membership) = Membership::of(application, application.at("spec"), inputs) else {
        return;
    };

    let is_namespaced = flux_refusals::is_namespaced(object, inputs);
    let forbids_kind = |project: &Project<'_>, scope| project.forbids_kind(object, scope).is_some();
    let cause = membership.forbids(|project| match is_namespaced {
        Some(false) => project.forbids_kind(object, Scope::Cluster),
        None if !forbids_kind(project, Scope::Cluster) => None,
        _ => project.forbids_kind(object, Scope::Namespace),
    });
    if let Some(cause) = cause {
        let what = match object.identity.group() {
            "" => format!("the kind {}", object.kind()),
            group => format!("the kind {} of {group}", object.kind()),
        };
        membership
            .report(&what, object.at("kind"), cause, findings)
            .related(application.at("spec.project").place(), "this deploys it")
            .help("allow the kind in the project, or deploy the object from another project");
    }

    // A fault of the Application's own destination is reported once, there.
    let destination = Destination::read(application.at("spec.destination"));
    let forbids = |it| membership.forbids(|project| project.forbids_destination(it));
    let node = object.at("metadata.namespace");
    if is_namespaced == Some(true)
        && let Some(namespace) = known(node).filter(|namespace| !namespace.is_empty())
        && let Some(cause) = forbids(destination.in_namespace(namespace))
        && forbids(destination).is_none()
    {
        membership
            .report(&format!("the namespace {namespace}"), node, cause, findings)
            .related(application.at("spec.project").place(), "this deploys it")
            .help("mend the namespace, or add it to the project's destinations");
    }
}

/// The Application that applies an object. Argo CD leaves out a chart's tests.
fn application_of(object: &Object) -> Option<&Object> {
    let deployer = object.deployer.as_ref()?;
    let is_test = object.annotation("helm.sh/hook").text().starts_with("test");

    if deployer.tool != Tool::ArgoApplication || deployer.is_switched_off || is_test {
        return None;
    }
    deployer.definition.as_ref()
}
