//! Pod Security admission, for a pod whose Namespace is among the inputs.

mod baseline;
mod restricted;
mod review;

use super::Inputs;
use crate::catalog::VersionSet;
use crate::finding::{Findings, Severity, rule};
use crate::model::{Node, Object, Pod};
use crate::text::list;
use crate::validate::pod_security_version;
use review::{Fault, Review};

rule!(POD_SECURITY_VIOLATION = "pod-security-violation", Error);
check!(Object, check);

/// The version that turned the admission plugin on.
const FIRST_SERVER: u8 = 23;
const ENFORCE: [&str; 2] = [
    "pod-security.kubernetes.io/enforce",
    "pod-security.kubernetes.io/enforce-version",
];
const WARN: [&str; 2] = [
    "pod-security.kubernetes.io/warn",
    "pod-security.kubernetes.io/warn-version",
];

/// What a Namespace asks for in one mode, if that is more than `privileged`.
#[derive(Clone, Copy)]
struct Policy<'a> {
    level: Node<'a>,
    /// `None` if a hole or a variable pins the version.
    pinned: Option<u64>,
}

impl<'a> Policy<'a> {
    fn of(namespace: &'a Object, [level, version]: [&'static str; 2]) -> Option<Self> {
        let labels = namespace.at("metadata.labels");
        let level = Some(labels.get(level))
            .filter(|level| level.is("baseline") || level.is("restricted"))?;
        Some(Self {
            level,
            pinned: labels
                .get(version)
                .str_or("latest")
                .and_then(pod_security_version),
        })
    }

    fn faults<'p>(self, pod: Pod<'p>, servers: VersionSet) -> Vec<Fault<'p>> {
        let at = |pinned| {
            let mut review = Review::new(pod, servers, pinned);
            let is_restricted = self.level.is("restricted");
            baseline::check(&mut review, is_restricted);
            if is_restricted {
                restricted::check(&mut review);
            }
            review.faults
        };
        let mut faults = at(self.pinned.unwrap_or(u64::MAX));
        // Of an unknown version, only what the oldest and the newest both forbid is sure.
        if self.pinned.is_none() && !faults.is_empty() {
            let oldest = at(0);
            let oldest: foldhash::HashSet<_> = oldest.iter().map(Fault::key).collect();
            faults.retain(|fault| oldest.contains(&fault.key()));
        }
        faults
    }
}

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    /// Past this many copies of a Namespace, reading each for each pod would be slow.
    const MOST_COPIES: usize = 64;
    let Some(pod) = object.pod().filter(|_| !object.namespace().is_empty()) else {
        return;
    };
    let servers = inputs.versions(object).unwrap_or(inputs.settings.versions);
    if servers
        .last()
        .is_none_or(|last| last.minor() < FIRST_SERVER)
    {
        return;
    }
    let copies = inputs
        .bundle
        .matching(("", "Namespace", "", object.namespace()))
        .take(MOST_COPIES);
    let copies = copies.filter(|namespace| namespace.name() == object.namespace());
    let mut reported = foldhash::HashSet::default();
    for mode in [ENFORCE, WARN] {
        let is_near = |namespace: &Object| inputs.are_together(object, namespace);
        let mut policies = copies
            .clone()
            .filter_map(|it| Policy::of(it, mode).filter(|_| is_near(it)));
        let Some(policy) = policies.next() else {
            continue;
        };
        let asks = |policy: Policy<'_>| (policy.level.is("restricted"), policy.pinned);
        let differs = |namespace| {
            is_near(namespace) && Policy::of(namespace, mode).map(asks) != Some(asks(policy))
        };
        let mut faults = policy.faults(pod, servers);
        faults.retain(|fault| reported.insert(fault.key()));
        faults.sort_by_key(|fault| fault.node.id());
        for group in faults.chunk_by(Fault::shares_place) {
            let [fault, ..] = group else { continue };
            let what = list(
                &group.iter().map(|fault| &*fault.what).collect::<Vec<_>>(),
                "and",
            );
            let (level, verb) = (
                policy.level.text(),
                if mode == ENFORCE {
                    "enforces"
                } else {
                    "warns of"
                },
            );
            let message = match fault
                .lacking_in
                .map(|container| container.get("name").show())
            {
                Some(name) => {
                    format!("in container {name}, Pod Security level {level} requires {what}")
                }
                None => format!("Pod Security level {level} forbids {what}"),
            };
            let finding = findings.report(POD_SECURITY_VIOLATION, fault.node, message);
            finding.related(
                policy.level.place(),
                format!("its Namespace {verb} that level"),
            );
            finding.help("change the pod, or the Namespace's level if the pod needs this");
            if mode == WARN || object.kind() == "PodTemplate" {
                finding.level(Severity::Warning);
            } else if copies.clone().any(differs) {
                finding.downgrade("unless another form of the Namespace applies");
            }
        }
    }
}
