//! What the safe fixes of one job (one set of manifests) work from: the findings on a draft (the files with the edits
//! so far), and which object each belongs to. It also edits the kustomize patches of an object that moves to another
//! API version.

use foldhash::{HashMap, HashSet};

use crate::edit::Splice;
use crate::engine::check::{lint, since};
use crate::engine::edit::draft::Draft;
use crate::engine::edit::readers::DependentBuilds;
use crate::engine::edit::strays::origin;
use crate::engine::plan::Job;
use crate::engine::workspace::{Sides, Workspace};
use crate::finding::{Finding, Remedy};
use crate::fix::{self, FixEdits};
use crate::model::{Bundle, Family};
use crate::policy::Checked;
use crate::read::Loaded;
use crate::rules::Inputs;

/// Identifies an object in a way that no fix changes: by its source and kind, and its number among the objects that
/// share those.
pub type Slot = (String, usize);

fn slots(bundle: &Bundle) -> Vec<Slot> {
    let mut counts: HashMap<String, usize> = HashMap::default();
    let mut slots = Vec::new();

    for family in bundle.families() {
        let object = &family[0];
        let provenance = &object.document.provenance;

        // A kustomize or Helm build sorts its objects by their apiVersion, so their order there says nothing.
        let group = match provenance.build() {
            Some(build) => format!("{build} {}", object.identity.lasting_name()),
            None => format!("{} {}", provenance.file().name, object.kind()),
        };

        let count = counts.entry(group.clone()).or_default();
        *count += 1;
        slots.push((group, *count));
    }
    slots
}

/// The findings on one draft, and the slot of each of its objects.
#[derive(Default)]
pub struct Linted {
    pub findings: Vec<Finding>,
    pub slots: Vec<Slot>,
}

/// The fixes for one object whose remedies have the same rank, which is their place in the order of fixing. They are
/// made as one edit.
pub struct Step<'a> {
    pub number: usize,
    /// The object's position among the job's objects.
    pub family: usize,
    pub rank: u8,
    pub findings: Vec<&'a Finding>,
    pub by_form: Vec<FixEdits<'a>>,
}

/// One job, and which of its findings to fix.
pub struct Fixer<'a> {
    pub job: &'a Job,
    pub workspace: &'a Workspace,
    pub sides: &'a Sides,
    pub is_wanted: &'a dyn Fn(&Finding) -> bool,
}

impl Fixer<'_> {
    /// The findings on one version of the user's manifests, with the user's suppressions and levels applied.
    pub fn lint(&self, ours: &Loaded) -> Linted {
        let crds = self.workspace.definitions.for_bundle(&ours.bundle);
        let inputs = Inputs::new(&ours.bundle, &crds, &self.job.ours.settings);

        let mut outcome = lint::check(ours, &inputs);
        let regressions = since::regressions(self.job, self.sides, &[], &[], &inputs, &mut outcome);
        let checked = Checked {
            regressions,
            ..Checked::new(outcome, ours)
        };

        let findings = self
            .workspace
            .plan
            .policy
            .apply_without_baseline(vec![checked])
            .findings;
        Linted {
            findings,
            slots: slots(&ours.bundle),
        }
    }

    /// The edits that move patches to their object's new API version. kustomize skips a patch that names another
    /// version than its object has, so the two move together.
    pub fn moved_patches(
        &self,
        draft: &Draft<'_>,
        steps: &[Step<'_>],
        splices: &[Splice],
        readers: &mut DependentBuilds<'_>,
    ) -> Vec<Splice> {
        let families: Vec<Family<'_>> = draft.ours().bundle.families().collect();

        let mut moved = HashMap::default();
        for step in steps {
            if let Some(Remedy::Move(Some(target))) = step.findings[0].remedy {
                moved.insert(origin(&families[step.family][0]), (step.number, target));
            }
        }
        if moved.is_empty() {
            return Vec::new();
        }

        let kinds: HashSet<&str> = moved.values().map(|(_, target)| target.kind).collect();
        let other_builds = readers.of(splices, &draft.revision);
        let builds = other_builds
            .iter()
            .map(|build| &*build.loaded)
            .chain([draft.ours()]);

        let mut moves = Vec::new();
        for object in builds.flat_map(|build| build.bundle.objects()) {
            if kinds.contains(object.kind())
                && let Some(&(number, target)) = moved.get(&origin(object))
            {
                moves.push((number, object, target));
            }
        }

        let is_ours = |name: &str| self.workspace.jobs().any(|(job, _)| job.owns(name));
        fix::restate(moves.into_iter(), &is_ours)
    }
}
