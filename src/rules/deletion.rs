//! Works out whether a commit makes a cluster delete an object, and what deletes it.
//!
//! A *deployer* is a Flux Kustomization or HelmRelease, an Argo CD Application or a helmfile release. It deletes an
//! object in two ways: it prunes one that it no longer applies, and it takes its objects with it when it is deleted
//! itself. Its own object has a deployer too, so the same question is asked of that, up to the top of the cluster.
//!
//! Where the repository does not show what applies an object, that is taken to prune.

use std::path::PathBuf;

use crate::files;
use crate::model::{Bundle, Deletes, Deployer, Object};
use crate::read::UnseenParts;

/// The annotations and labels that tell some tool to leave an object in the cluster, each with a part of its value.
const KEEPS: [(&str, &str); 8] = [
    ("helm.sh/resource-policy", "keep"),
    // A hook is no part of its release.
    ("helm.sh/hook", ""),
    ("kustomize.toolkit.fluxcd.io/prune", "disabled"),
    ("argocd.argoproj.io/sync-options", "Prune=false"),
    ("argocd.argoproj.io/sync-options", "Prune=confirm"),
    ("kapp.k14s.io/delete-strategy", "orphan"),
    ("cli-utils.sigs.k8s.io/on-remove", "keep"),
    ("client.lifecycle.config.k8s.io/deletion", "detach"),
];

/// One unit (a cluster, an overlay, a chart or a folder) at an earlier commit and now.
#[derive(Clone, Copy)]
pub struct UnitChange<'a> {
    pub before: &'a Bundle,
    pub now: &'a Bundle,
    /// What was not read now, so that an object's absence from it means nothing.
    pub unseen: UnseenParts<'a>,
}

/// Why an object is deleted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// It is no longer among what is applied.
    Pruned,
    /// Its deployer is deleted, and takes it along.
    DeployerRemoved,
    /// Its Helm release is uninstalled, to be installed under another name or namespace.
    Reinstalled,
}

pub struct Deletion {
    pub cause: Cause,
    /// Whether it happens only when a person asks for it.
    pub is_on_request: bool,
}

impl Deletion {
    fn new(cause: Cause, deletes: Deletes) -> Option<Self> {
        if deletes == Deletes::Never {
            return None;
        }
        let is_on_request = deletes == Deletes::OnRequest;
        Some(Self {
            cause,
            is_on_request,
        })
    }
}

/// Every unit of a run, since an object may have moved to another, and a deployer's object may be in another cluster.
pub struct AllUnits<'a>(pub Vec<UnitChange<'a>>);

impl<'a> AllUnits<'a> {
    /// How an object that `unit` had is deleted. `None` if it stays, or if too little was read to tell.
    pub fn deletion(&self, unit: UnitChange<'a>, old: &Object) -> Option<Deletion> {
        self.deletion_above(&[], unit, old)
    }

    /// `below` names the deployers whose own removal depends on the answer.
    fn deletion_above(
        &self,
        below: &[&str],
        unit: UnitChange<'a>,
        old: &Object,
    ) -> Option<Deletion> {
        let Some(deployer) = &old.deployer else {
            return self.deletion_by_unknown_tool(unit, old);
        };
        if deployer.is_switched_off {
            return None;
        }

        let removal = self.removal_of(below, unit, deployer);
        if removal == Deletes::Never {
            return self.deletion_by_remaining_deployer(unit, old, deployer);
        }

        if !deployer.deletes_when_removed(old) || self.is_handed_over(unit, old, deployer) {
            return None;
        }
        Deletion::new(Cause::DeployerRemoved, removal)
    }

    /// The object that now takes an old one's place in its unit.
    pub fn heir(&self, unit: UnitChange<'a>, old: &Object) -> Option<&'a Object> {
        let mut namesakes = unit.now.matching(old.identity.key());
        namesakes.find(|new| self.is_applied_in_place_of(new, old, unit))
    }

    fn is_applied_in_place_of(&self, new: &Object, old: &Object, unit: UnitChange<'_>) -> bool {
        // Helm installs the files of `crds/` apart from the release, so an upgrade deletes a CRD that moves there.
        let was = &old.document.provenance;
        if was.chart().is_some()
            && !was.is_in_crds_folder()
            && new.document.provenance.is_in_crds_folder()
        {
            return false;
        }
        if new.deployer.is_some() {
            return new.is_deployed();
        }

        // A file that a deployer no longer lists may still lie in the cluster's folder.
        let deployer_stays = old
            .deployer
            .as_ref()
            .is_some_and(|deployer| applies(unit.now, &deployer.name));
        if deployer_stays && file_of(new) == file_of(old) {
            return false;
        }
        !self.is_switched_off(new, unit) && !self.is_left_out_of_its_build(new, old)
    }

    /// Whether a deployer's file is now read by itself, although the kustomization that listed it is still there.
    fn is_left_out_of_its_build(&self, new: &Object, old: &Object) -> bool {
        let mut befores = self.0.iter().map(|unit| unit.before);
        let was_deployer = befores.any(|before| applies(before, &old.identity.to_string()));
        if !was_deployer || !old.is_built() || new.is_built() || file_of(new) != file_of(old) {
            return false;
        }

        let build_of = |object: &Object| files::path_of(&object.document.provenance.file().name);
        let old_build = build_of(old);
        let mut objects = self.0.iter().flat_map(|unit| unit.now.objects());
        objects.any(|object| object.is_built() && build_of(object) == old_build)
    }

    /// Whether an object is that of a deployer which nothing applies now.
    fn is_switched_off(&self, object: &Object, unit: UnitChange<'_>) -> bool {
        let name = object.identity.to_string();
        if applies(unit.now, &name) {
            return false;
        }

        let mut readings = self
            .0
            .iter()
            .filter_map(|other| other.now.deployers.get(&name));
        readings.any(|reading| reading.deployer.is_switched_off)
    }

    fn deletion_by_unknown_tool(&self, unit: UnitChange<'a>, old: &Object) -> Option<Deletion> {
        if unit.unseen.may_hold(old) && !self.is_switched_off(old, unit) {
            return None;
        }

        // Where the very top of a cluster is gone from the repository, nothing is left that would prune.
        let is_cluster = !unit.before.deployers.is_empty();
        if is_cluster && unit.now.objects().is_empty() {
            return None;
        }
        if is_marked_to_stay(old) || self.heir(unit, old).is_some() || self.has_moved(old) {
            return None;
        }
        Deletion::new(Cause::Pruned, Deletes::Automatically)
    }

    /// Whether a unit that did not have an object has it now.
    pub fn has_moved(&self, old: &Object) -> bool {
        for &other in &self.0 {
            if self.heir(other, old).is_some() && other.before.find(old.identity.key()).is_none() {
                return true;
            }
        }
        false
    }

    fn deletion_by_remaining_deployer(
        &self,
        unit: UnitChange<'a>,
        old: &Object,
        deployer: &Deployer,
    ) -> Option<Deletion> {
        // A deployer that has left the repository and not the cluster deletes nothing.
        let reading = unit.now.deployers.get(&deployer.name)?;
        if reading.deployer.is_switched_off {
            return None;
        }

        if deployer.is_reinstalled_as(&reading.deployer) {
            return Deletion::new(Cause::Reinstalled, deployer.prunes(old));
        }
        if !reading.is_followed || unit.unseen.may_hold(old) {
            return None;
        }

        // Flux and Argo CD leave an object that another deployer has taken over. Helm does not look.
        if let Some(heir) = self.heir(unit, old)
            && (!deployer.is_helm() || has_deployer(heir, &deployer.name))
        {
            return None;
        }

        // A deployer may see the new commit before or after its own object is updated, so either setting may act.
        let deletes = deployer.prunes(old).max(reading.deployer.prunes(old));
        Deletion::new(Cause::Pruned, deletes)
    }

    /// Whether another deployer, which is running already, takes over an object. One that the same commit creates, as
    /// a rename does, comes too late.
    fn is_handed_over(&self, unit: UnitChange<'a>, old: &Object, deployer: &Deployer) -> bool {
        let Some(heir) = self.heir(unit, old) else {
            return false;
        };
        if deployer.is_helm() {
            return false;
        }

        match &heir.deployer {
            Some(new) => new.name != deployer.name && applies(unit.before, &new.name),
            None => true,
        }
    }

    /// Whether a deployer is itself deleted.
    fn removal_of(&self, below: &[&str], unit: UnitChange<'a>, deployer: &Deployer) -> Deletes {
        // An ApplicationSet may be applied by one of its own Applications. Such a circle is no cause of itself.
        if below.contains(&deployer.name.as_str()) {
            return Deletes::Never;
        }
        let below = &[below, &[deployer.name.as_str()]].concat();

        let Some(definition) = &deployer.definition else {
            // helmfile forgets a release that leaves its file, and whoever removed it must uninstall it.
            if !unit.unseen.has_damaged_file() && !is_named_in(unit.now, &deployer.name) {
                return Deletes::OnRequest;
            }
            return Deletes::Never;
        };

        // Several clusters may get one file, so the deployer's object is looked for in its own cluster first.
        for home in std::iter::once(unit).chain(self.0.iter().copied()) {
            let mut namesakes = home.before.matching(definition.identity.key());
            if namesakes.any(|namesake| file_of(namesake) == file_of(definition)) {
                return self.deletes(below, home, definition);
            }
            if let Some(set) = generating_set(definition, home.before) {
                return self.removal_of_generated(below, deployer, home, set);
            }
        }
        Deletes::Never
    }

    /// An Application goes with its set, or when the set's generators no longer give it.
    fn removal_of_generated(
        &self,
        below: &[&str],
        application: &Deployer,
        home: UnitChange<'a>,
        set: &Object,
    ) -> Deletes {
        let with_set = self.deletes(below, home, set);
        let Some(new_set) = self.heir(home, set) else {
            return with_set;
        };

        let policy = new_set.at("spec.syncPolicy.applicationsSync");
        if policy.is("create-only") || policy.is("create-update") {
            return with_set;
        }

        for other in &self.0 {
            let mut unrendered = other.now.unrendered.iter();
            let is_in_doubt = unrendered.any(|unseen| unseen.name == new_set.identity.to_string());
            if is_in_doubt || is_named_in(other.now, &application.name) {
                return with_set;
            }
        }
        Deletes::Automatically
    }

    fn deletes(&self, below: &[&str], unit: UnitChange<'a>, old: &Object) -> Deletes {
        match self.deletion_above(below, unit, old) {
            Some(deletion) if deletion.is_on_request => Deletes::OnRequest,
            Some(_) => Deletes::Automatically,
            None => Deletes::Never,
        }
    }

    /// Whether an object that nothing is known to deploy is written where a cluster has lost one. That cluster's verdict
    /// then stands for it.
    pub fn is_judged_as_deployed(&self, old: &Object) -> bool {
        for other in &self.0 {
            for twin in other.before.of_kind(old.group(), old.kind()) {
                let is_same_source = file_of(twin) == file_of(old)
                    && twin.place().span.start == old.place().span.start;
                if twin.is_deployed() && is_same_source && self.heir(*other, twin).is_none() {
                    return true;
                }
            }
        }
        false
    }
}

/// Whether an object has a mark by which some tool leaves it in the cluster.
pub fn is_marked_to_stay(old: &Object) -> bool {
    for marks in ["metadata.annotations", "metadata.labels"] {
        for (key, value) in KEEPS {
            let mark = old.at(marks).get(key);
            if mark.exists() && (mark.is_unknown() || mark.text().contains(value)) {
                return true;
            }
        }
    }

    // Helm installs these once, and never upgrades or deletes them.
    old.document.provenance.is_in_crds_folder()
}

/// The ApplicationSet that generated an Application, whose lines are those of the set's template.
fn generating_set<'a>(application: &Object, bundle: &'a Bundle) -> Option<&'a Object> {
    if application.kind() != "Application" {
        return None;
    }
    let start = |object: &Object| object.place().span.start;

    let sets = bundle.of_kind("argoproj.io", "ApplicationSet");
    sets.filter(|set| file_of(set) == file_of(application) && start(set) <= start(application))
        .max_by_key(|set| start(set))
}

/// Whether the deployer of this name is at work in a bundle.
fn applies(bundle: &Bundle, name: &str) -> bool {
    let reading = bundle.deployers.get(name);
    reading.is_some_and(|reading| !reading.deployer.is_switched_off)
}

/// Whether a bundle has the deployer of this name, even if what it applies was not rendered.
fn is_named_in(bundle: &Bundle, name: &str) -> bool {
    applies(bundle, name) || bundle.unrendered.iter().any(|unseen| unseen.name == name)
}

fn has_deployer(object: &Object, name: &str) -> bool {
    let deployer = object.deployer.as_ref();
    deployer.is_some_and(|deployer| deployer.name == name)
}

/// The path of an object's file, which is the same at every commit.
fn file_of(object: &Object) -> PathBuf {
    files::path_of(&object.place().file.name)
}
