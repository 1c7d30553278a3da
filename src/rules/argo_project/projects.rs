//! Finds the AppProjects that an Application may belong to, and what Argo CD adds to each.

use foldhash::{HashMap, HashSet};

use super::patterns::known;
use super::permissions::Project;
use crate::model::{Document, Node, Object, decode_base64, selector};
use crate::project::layout;
use crate::rules::Inputs;

const ARGO: &str = "argoproj.io";
const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";

/// By name. Several have one name if they are forms of a template, or are meant for several clusters.
#[derive(Default)]
pub struct Projects<'a>(HashMap<&'a str, Vec<Project<'a>>>);

impl<'a> Projects<'a> {
    pub fn new(inputs: &Inputs<'a>) -> Self {
        let own: Vec<&Object> = inputs.bundle.of_kind(ARGO, "AppProject").collect();
        let own_names: HashSet<&str> = own.iter().map(|project| project.name()).collect();

        // Projects are often applied apart from their Applications.
        let mut elsewhere = inputs.surroundings.of_kind(ARGO, "AppProject");
        elsewhere.retain(|project| {
            !own_names.contains(project.name())
                && !layout::is_example(&project.document.provenance.file().name)
        });

        let all = [own, elsewhere].concat();
        if all.is_empty() {
            return Self::default();
        }

        let settings = global_settings(inputs);
        let unused = without_applications(&all, inputs);
        let secrets = argo_secrets(inputs);

        let mut projects = Self::default();
        for &own in &all {
            let mut project = Project {
                own,
                inherited: Vec::new(),
                maybe_inherited: Vec::new(),
                has_own_repositories: is_named_by(&secrets, "repository", own),
                has_own_clusters: is_named_by(&secrets, "cluster", own),
            };

            // A global project picks the others by their labels, so one with the same labels is just another of those.
            let labels = own.at("metadata.labels");
            if settings.is_empty() && !labels.is_empty() {
                let is_peer = |other: &&Object| other.at("metadata.labels").is_identical(labels);
                let others = unused.iter().copied().filter(|other| !is_peer(other));
                project.maybe_inherited.extend(others);
            }
            for entry in settings.iter().flat_map(|list| list.root().items()) {
                inherit(&mut project, entry, &all);
            }
            projects.0.entry(own.name()).or_default().push(project);
        }
        projects
    }

    pub fn named(&self, name: &str) -> &[Project<'a>] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }
}

/// The objects of a kind, in this unit and around it.
fn everywhere<'a>(inputs: &Inputs<'a>, group: &str, kind: &str) -> Vec<&'a Object> {
    let mut objects = inputs.surroundings.of_kind(group, kind);
    objects.extend(inputs.bundle.of_kind(group, kind));
    objects
}

/// Each `globalProjects` list of Argo CD's settings.
fn global_settings(inputs: &Inputs<'_>) -> Vec<Document> {
    let mut lists = Vec::new();

    for map in everywhere(inputs, "", "ConfigMap") {
        if map.name() == "argocd-cm"
            && let Some(text) = map.at("data.globalProjects").str()
        {
            lists.extend(Document::embedded(text).unwrap_or_default());
        }
    }
    lists
}

/// Adds the global project that one entry of `globalProjects` names, if that entry picks the project.
fn inherit<'a>(project: &mut Project<'a>, entry: Node<'_>, all: &[&'a Object]) {
    let name = entry.get("projectName").text();
    if name == project.own.name() {
        return;
    }

    let globals = all.iter().filter(|global| global.name() == name);
    let labels = project.own.at("metadata.labels");
    match selector::selector_matches(entry.get("labelSelector"), labels) {
        Some(true) => project.inherited.extend(globals),
        None => project.maybe_inherited.extend(globals),
        Some(false) => {}
    }
}

/// The projects that no Application belongs to, as none does to a global one.
fn without_applications<'a>(all: &[&'a Object], inputs: &Inputs<'a>) -> Vec<&'a Object> {
    let mut used = HashSet::default();
    used.insert("default");

    for application in everywhere(inputs, ARGO, "Application") {
        used.insert(application.at("spec.project").text());
    }
    for set in everywhere(inputs, ARGO, "ApplicationSet") {
        used.insert(set.at("spec.template.spec.project").text());
    }

    let projects = all.iter().copied();
    projects.filter(|it| !used.contains(it.name())).collect()
}

/// The Secrets of Argo CD's repositories and clusters, or what makes them, each with its type.
fn argo_secrets<'a>(inputs: &Inputs<'a>) -> Vec<(&'a str, &'a Object)> {
    const MAKERS: [(&str, &str, &str); 3] = [
        ("", "Secret", "metadata.labels"),
        (
            "bitnami.com",
            "SealedSecret",
            "spec.template.metadata.labels",
        ),
        (
            "external-secrets.io",
            "ExternalSecret",
            "spec.target.template.metadata.labels",
        ),
    ];

    let mut secrets = Vec::new();
    for (group, kind, labels) in MAKERS {
        for object in everywhere(inputs, group, kind) {
            let secret_type = [labels, "metadata.labels"]
                .into_iter()
                .find_map(|labels| object.at(labels).find(SECRET_TYPE));
            secrets.extend(secret_type.map(|it| (it.text(), object)));
        }
    }
    secrets
}

/// Whether the `project` of a Secret of this type may be this one.
fn is_named_by(secrets: &[(&str, &Object)], secret_type: &str, project: &Object) -> bool {
    let mut of_type = secrets.iter().filter(|(own, _)| *own == secret_type);

    of_type.any(|(_, secret)| {
        let name = project.name();
        if !secret.is("", "Secret") || secret.is_encrypted() {
            return secret.root().descendants().any(|node| node.is("project"));
        }

        let plain = known(secret.at("stringData.project"));
        let encoded = known(secret.at("data.project")).and_then(decode_base64);
        plain.is_none_or(|it| it == name) || encoded.is_none_or(|it| it == name.as_bytes())
    })
}
