//! The keys that a pod reads, and the files that it mounts, must be in their ConfigMap or Secret.

use foldhash::HashMap;

use super::graph::{self, Reference, settled};
use super::{Inputs, suppliers};
use crate::finding::{Findings, rule};
use crate::model::{Node, Object};
use crate::text::{Place, closest};

rule!(MISSING_KEY = "missing-key", Warning);
check!(Object, check_sub_paths);

fn sections(target: &Object) -> [Node<'_>; 3] {
    ["data", "stringData", "binaryData"].map(|section| target.at(section))
}

fn keys(target: &Object) -> impl Iterator<Item = &str> {
    sections(target)
        .into_iter()
        .flat_map(Node::entries)
        .map(|(key, _)| key)
        .take(1000)
}

/// The target of a reference, if it is known to lack a key.
pub fn lacking<'a>(
    key: &str,
    reference: &Reference<'_>,
    targets: &[&'a Object],
    inputs: &Inputs<'_>,
) -> Option<&'a Object> {
    // One with no keys at all is a placeholder for a controller to fill.
    let may_have = |target: &&Object| {
        let sections = sections(target);
        sections.iter().all(|it| it.is_empty())
            || sections
                .iter()
                .any(|it| it.is_open() || it.find(key).is_some())
    };
    let name = reference.name.str()?;
    if targets.iter().any(may_have)
        || suppliers::supplies(inputs, reference.kind, reference.namespace, name)
    {
        return None;
    }
    // One whose name is left to a hole may be another object altogether.
    targets
        .iter()
        .copied()
        .find(|target| target.at("metadata.name").is_known())
}

pub fn check_keys(
    reference: &Reference<'_>,
    targets: &[&Object],
    inputs: &Inputs<'_>,
    findings: &mut Findings<'_>,
) {
    let holders = reference
        .holder
        .get("items")
        .items()
        .chain([reference.holder]);
    for key in holders.filter_map(|holder| holder.find("key")) {
        let Some(name) = key.str() else { continue };
        let Some(target) = lacking(name, reference, targets, inputs) else {
            continue;
        };
        let help = closest(name, keys(target))
            .map_or("add the key, or mark it optional".to_owned(), |key| {
                format!("did you mean {key}?")
            });
        let finding = findings.report(
            MISSING_KEY,
            key,
            format!("{} has no key {name}", target.identity),
        );
        finding
            .related(target.at("metadata.name").place(), "it is defined here")
            .help(help);
    }
}

fn check_sub_paths(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let Some(pod) = object.pod() else { return };
    let mounts = pod
        .containers()
        .flat_map(|container| container.get("volumeMounts").items());
    let mut mounts = mounts
        .filter(|mount| mount.get("subPath").exists())
        .peekable();
    if mounts.peek().is_none() {
        return;
    }
    let volumes: HashMap<_, _> = pod
        .spec()
        .get("volumes")
        .items()
        .map(|it| (it.get("name").text(), it))
        .collect();
    let references: HashMap<_, _> = graph::references(object)
        .into_iter()
        .map(|it| (it.holder.id(), it))
        .collect();
    for mount in mounts {
        let (node, volume) = (mount.get("subPath"), mount.get("name").text());
        let Some(path) =
            settled(node).map(|path| path.trim_start_matches("./").trim_end_matches('/'))
        else {
            continue;
        };
        let sources = volumes
            .get(volume)
            .map_or(Vec::new(), |volume| sources_of(*volume));
        if path.is_empty() || path == "." || path.starts_with("..") {
            continue;
        }
        let absence =
            |source: &Node<'_>| absence(path, *source, references.get(&source.id()), inputs);
        let Some(absences) = sources.iter().map(absence).collect::<Option<Vec<_>>>() else {
            continue;
        };
        let Some((place, _)) = absences.first() else {
            continue;
        };
        let message = format!(
            "volume {} has no file {path}, so an empty folder is mounted",
            mount.get("name").show()
        );
        let meant = closest(
            path,
            absences
                .iter()
                .flat_map(|(_, files)| files)
                .map(String::as_str),
        );
        let help = meant.map_or("name a key, or the path of one of its items".into(), |it| {
            format!("did you mean {it}?")
        });
        findings
            .report(MISSING_KEY, node, message)
            .related(place.clone(), "its files come from here")
            .help(help);
    }
}

/// What fills a volume with files. Empty if that is not all ConfigMaps, Secrets and projections.
fn sources_of(volume: Node<'_>) -> Vec<Node<'_>> {
    let projected = volume.at("projected.sources");
    match volume.is_fully_known() {
        true if projected.exists() => projected
            .items()
            .flat_map(Node::entries)
            .map(|(_, source)| source)
            .collect(),
        true => ["configMap", "secret", "downwardAPI"]
            .iter()
            .filter_map(|key| volume.find(key))
            .collect(),
        false => Vec::new(),
    }
}

/// Where a source lists its files, and their names, if `path` is known not to be among them.
fn absence(
    path: &str,
    source: Node<'_>,
    reference: Option<&Reference<'_>>,
    inputs: &Inputs<'_>,
) -> Option<(Place, Vec<String>)> {
    let listed = source
        .get("items")
        .items()
        .chain([source])
        .filter_map(|item| item.find("path"));
    let files: Vec<&str> = listed.map(settled).collect::<Option<_>>()?;
    if files.is_empty() {
        let reference = reference.filter(|reference| !reference.is_optional)?;
        let target = lacking(path, reference, &reference.targets(inputs), inputs)?;
        return Some((
            target.at("metadata.name").place(),
            keys(target).map(str::to_owned).collect(),
        ));
    }
    let holds = |file: &&str| {
        file.trim_start_matches("./")
            .strip_prefix(path)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    (!files.iter().any(holds)).then(|| {
        (
            source.place(),
            files.into_iter().map(str::to_owned).collect(),
        )
    })
}
