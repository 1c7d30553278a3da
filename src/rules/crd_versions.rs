//! A CRD must keep its served versions and its scope.

use super::{Inputs, Update};
use crate::finding::{Findings, Needs, rule};
use crate::model::{Crd, CrdVersion, variable};

rule!(pub CRD_VERSION_REMOVED = "crd-version-removed", Error, needs: Needs::Before, is_upstreams_call: true);
rule!(CRD_STORAGE_CHANGED = "crd-storage-changed", Warning, needs: Needs::Before, is_upstreams_call: true);
rule!(pub CRD_SCOPE_CHANGED = "crd-scope-changed", Error, needs: Needs::Before, is_upstreams_call: true);
check!(Change, check_removed);
check!(Change, check_storage);
check!(Change, check_scope);

fn both<'a>(update: &Update<'a>) -> Option<(Crd<'a>, Crd<'a>)> {
    Crd::of(update.old)
        .zip(Crd::of(update.new))
        .filter(|_| update.is_in_place())
}

fn check_removed(update: &Update<'_>, _: &Inputs<'_>, findings: &mut Findings<'_>) {
    let Some((before, after)) = both(update) else {
        return;
    };
    let may_remain = |name| {
        after
            .versions()
            .iter()
            .any(|now| variable::may_equal(name, now.name.text()))
    };
    for was in before.versions() {
        let Some(name) = was.name.str() else { continue };
        let (is_served, is_stored) = (was.served == Some(true), was.storage == Some(true));
        let finding = match after.version(name) {
            None if (is_served || is_stored) && !after.has_unknown_versions() && !may_remain(name) => {
                let role = if is_stored { "storage" } else { "served" };
                let finding = findings.report(
                    CRD_VERSION_REMOVED,
                    update.new.at("spec.versions"),
                    format!("the {role} version {name} was removed"),
                );
                finding.causes.push(update.old.path_of(was.node));
                finding.help(if is_stored {
                    "the server refuses this while status.storedVersions lists it: keep it until its objects are migrated"
                } else {
                    "clients and manifests that use it will fail: keep it, marked deprecated, until they have moved"
                })
            }
            Some(now) if is_served && now.served == Some(false) => findings
                .report(CRD_VERSION_REMOVED, now.node.get("served"), format!("version {name} is no longer served"))
                .help(
                    "clients and manifests that use it will fail: serve it, marked deprecated, until they have moved",
                ),
            _ => continue,
        };
        finding.related(was.name.place(), "it was here");
    }
}

fn check_storage(update: &Update<'_>, _: &Inputs<'_>, findings: &mut Findings<'_>) {
    let Some((before, after)) = both(update) else {
        return;
    };
    let is_stored =
        |version: &CrdVersion<'_>| version.storage == Some(true) && version.name.is_known();
    let (Some(was), Some(now)) = (
        before.versions().into_iter().find(is_stored),
        after.versions().into_iter().find(is_stored),
    ) else {
        return;
    };
    let (old, new) = (was.name.text(), now.name.text());
    if old != new && after.version(old).is_some() {
        findings
            .report(
                CRD_STORAGE_CHANGED,
                now.node.get("storage"),
                format!("the storage version changed from {old} to {new}"),
            )
            .help(format!("stored objects stay in {old} until they are rewritten: migrate them before you remove it"));
    }
}

fn check_scope(update: &Update<'_>, _: &Inputs<'_>, findings: &mut Findings<'_>) {
    let (was, now) = (update.old.at("spec.scope"), update.new.at("spec.scope"));
    if let (Some(_), Some(old), Some(new)) = (
        both(update),
        was.str_or("Namespaced"),
        now.str_or("Namespaced"),
    ) && !variable::may_equal(old, new)
    {
        findings
            .report(CRD_SCOPE_CHANGED, now, format!("the scope changed from {old} to {new}"))
            .related(was.place(), "it was set here")
            .help("the server refuses this, and deleting the CRD deletes its objects: define a new kind instead");
    }
}
