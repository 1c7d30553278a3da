//! Judges the regressions in the objects of a bumped chart, for the chart's user.
//!
//! The change rules speak to the author of an object. A chart's user can only take a version or leave it. So a
//! regression stays only if the upgrade fails or deletes data, and it moves to the line of the version. A CRD that
//! becomes stricter is the chart's own business: the user's objects are linted against the new one anyway.

use super::bumps::Bump;
use crate::files::{View, path_of};
use crate::finding::Finding;
use crate::helm::LiveUpgrade;
use crate::model::{Crd, Identity, Object, Tool};
use crate::rules::data_loss::DATA_LOSS;
use crate::rules::{CRD_SCOPE_CHANGED, CRD_VERSION_REMOVED, IMMUTABLE_FIELD};
use crate::text::{Place, Precision};
use crate::validate::cel::FAILED_TRANSITION_RULE;

/// An object of a bumped chart that has a regression.
struct Subject<'a> {
    bump: &'a Bump<'a>,
    /// As it is now, or as it was if it is gone.
    object: &'a Object,
    old: Option<&'a Object>,
}

/// Drops or moves the regressions that these bumps bring about. The others stay as they are.
pub fn judge(bumps: &[&Bump<'_>], regressions: &mut Vec<Finding>) {
    regressions.retain_mut(|finding| {
        let Some(subject) = subject_of(finding, bumps) else {
            return true;
        };
        if is_at_edited_value(finding, subject.bump) {
            return true;
        }
        if !harms_the_user(finding, &subject) || !survives_live_upgrade(finding, &subject) {
            return false;
        }

        move_to_version(finding, &subject);
        true
    });
}

fn subject_of<'a>(finding: &Finding, bumps: &[&'a Bump<'a>]) -> Option<Subject<'a>> {
    let identity = finding.object.as_deref()?;

    let mut subjects = Vec::new();
    for &bump in bumps {
        let old = object_in(bump.old.usage.objects, identity);
        let (object, view) = match (object_in(bump.new.usage.objects, identity), old) {
            (Some(new), _) => (new, bump.new.usage.view),
            (None, Some(old)) => (old, bump.old.usage.view),
            (None, None) => continue,
        };

        if !is_written_by_user(object, view) {
            subjects.push(Subject { bump, object, old });
        }
    }

    // One commit may bump several charts of one build.
    let labelled = subjects.iter().position(has_label_of_its_chart);
    subjects.into_iter().nth(labelled.unwrap_or(0))
}

fn object_in<'a>(objects: &'a [Object], identity: &Identity) -> Option<&'a Object> {
    objects
        .iter()
        .find(|object| object.identity.key() == identity.key())
}

/// Whether an object is in a template or a resource of the repository, which is built beside the remote chart.
fn is_written_by_user(object: &Object, view: &View) -> bool {
    let place = object.at("kind").place();
    place.precision == Precision::Exact
        && place.file.text.get(place.range()) == Some(object.kind())
        && view.is_file(&path_of(&place.file.name))
}

fn has_label_of_its_chart(subject: &Subject<'_>) -> bool {
    let label = subject.object.at("metadata.labels").get("helm.sh/chart");
    label.text().starts_with(&subject.bump.new.chart().name)
}

/// Whether the finding is at a value that the same commit has changed.
fn is_at_edited_value(finding: &Finding, bump: &Bump<'_>) -> bool {
    let place = &finding.place;
    let version = &bump.new.usage.used.named_at;
    let is_at_version = place.file.name == version.file.name && place.line() == version.line();
    if finding.written_at.is_none() || is_at_version {
        return false;
    }

    let path = path_of(&place.file.name);
    if !bump.new.usage.view.is_file(&path) {
        return false;
    }
    match bump.old.usage.view.text(&path) {
        Ok(old_file) => old_file.text.lines().all(|it| it.trim() != line_at(place)),
        Err(_) => true,
    }
}

fn line_at(place: &Place) -> &str {
    place.file.text[place.file.line_range(place.line())].trim()
}

fn harms_the_user(finding: &Finding, subject: &Subject<'_>) -> bool {
    if finding.rule == DATA_LOSS {
        return true;
    }

    let deployer = subject.object.deployer.as_ref();
    if deployer.is_some_and(|deployer| !deployer.updates(subject.object)) {
        return false;
    }

    // Whatever installs a chart runs its hooks anew.
    if deployer.is_none() && subject.object.is_helm_hook() {
        return false;
    }

    if finding.rule == CRD_VERSION_REMOVED {
        return subject
            .old
            .is_some_and(|old| is_about_storage(finding, old));
    }
    [IMMUTABLE_FIELD, CRD_SCOPE_CHANGED, FAILED_TRANSITION_RULE].contains(&finding.rule)
}

/// Whether a finding is about the version in which an old CRD stored its objects. The server will not let that go.
fn is_about_storage(finding: &Finding, old: &Object) -> bool {
    let versions = Crd::of(old).map(Crd::versions).unwrap_or_default();
    versions.iter().any(|version| {
        version.storage == Some(true) && finding.causes.contains(&old.path_of(version.node))
    })
}

/// Whether a finding holds for a real upgrade, which knows the cluster and the revision. If in doubt, it is downgraded.
fn survives_live_upgrade(finding: &mut Finding, subject: &Subject<'_>) -> bool {
    let object = subject.object;
    let new = &subject.bump.new;

    // Argo CD and kustomize run `helm template`, as kcheck does.
    let is_by_helm = match &object.deployer {
        Some(deployer) => deployer.is_helm(),
        None => true,
    };
    if !is_by_helm || new.usage.is_inflated || finding.rule == DATA_LOSS {
        return true;
    }

    if object.deployer.is_none() && object.document.provenance.is_in_crds_folder() {
        finding.downgrade("if the chart's crds/ are applied, which Helm does only once");
    }
    if finding.rule != IMMUTABLE_FIELD {
        return true;
    }

    let upgrade = LiveUpgrade::of(&new.usage.release, new.usage.view, new.settings);
    if upgrade.renames(object) {
        return false;
    }
    if upgrade.looks_up(object) {
        // Keeping a generated value is the usual reason to look an object up.
        if finding.path.is_under("data") || finding.path.is_under("stringData") {
            return false;
        }
        if object.kind() != "Secret" {
            finding.downgrade("unless the chart keeps what it looks up in the cluster");
        }
    }
    if upgrade.may_leave_out(object) {
        finding.downgrade("unless only an install makes it");
    }
    true
}

fn move_to_version(finding: &mut Finding, subject: &Subject<'_>) {
    let bump = subject.bump;

    finding.place = bump.new.usage.used.named_at.clone();
    finding.written_at = None;
    finding.foreign_source = None;
    finding.label = None;
    finding.remedy = None;
    finding.related.clear();
    finding.related(bump.old.usage.used.named_at.clone(), "before");
    finding.notes.insert(0, format!("in {}", bump.name()));
    finding.help(advice(finding, subject.object));
}

fn advice(finding: &Finding, object: &Object) -> String {
    let kind = object.kind();

    if finding.rule == DATA_LOSS {
        return "keep the old version, or first save the data, or find the value that keeps the object as it was".to_owned();
    }
    if finding.rule == CRD_VERSION_REMOVED {
        return "keep the old version until the objects are migrated and status.storedVersions no longer lists it".to_owned();
    }
    if Crd::of(object).is_some() || kind == "PersistentVolumeClaim" {
        return format!("keep the old version, since deleting the {kind} deletes data");
    }

    let mut advice = format!("keep the old version, or delete the {kind} just before the upgrade");
    if is_forced(object) {
        advice += ", which upgrade.force does not do";
    }
    advice
}

/// Flux's `upgrade.force` has Helm send the whole object, which the server refuses as it does a patch.
fn is_forced(object: &Object) -> bool {
    let Some(deployer) = &object.deployer else {
        return false;
    };

    let definition = deployer.definition.as_ref();
    deployer.tool == Tool::FluxHelmRelease
        && definition.is_some_and(|release| release.at("spec.upgrade.force").is_true())
}
