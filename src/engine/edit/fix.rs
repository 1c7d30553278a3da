//! The planner of the safe fixes.
//!
//! Each pass lints the draft, and gives every object one kind of remedy, in the order of `Remedy::rank`. A fix holds if
//! the object then reads as the remedy said it would, its finding is gone, and no new error has come.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::draft::Draft;
use super::laws::{Goal, is_identical};
use super::passes::{self, PassResult, Planner};
use super::proof::{Proposal, Proven, Prover};
use super::readers::DependentBuilds;
use super::revise::{self, Revised};
use super::strays::origin;
use crate::edit::{self, Bisector, Refusal, Revision, Splice, SpliceIndex, Variables, VerifyError};
use crate::engine::check::{lint, since};
use crate::engine::plan::Job;
use crate::engine::workspace::{Sides, Workspace};
use crate::failure::Result;
use crate::finding::{Finding, Remedy, Severity};
use crate::fix::{self, FixEdits, Obstacle, Script};
use crate::model::{Bundle, Family, Path};
use crate::outcome::Outcome;
use crate::policy::Checked;
use crate::read::Loaded;
use crate::rules::Inputs;

/// Works out every safe fix. With `will_write`, the report's lines are those of the edited files.
pub fn fix(workspace: &Workspace, will_write: bool) -> Result<Revised> {
    fix_some(workspace, will_write, &|_| true)
}

/// Works out the safe fixes of the findings that are wanted.
pub fn fix_some(
    workspace: &Workspace,
    will_write: bool,
    is_wanted: &dyn Fn(&Finding) -> bool,
) -> Result<Revised> {
    let mut revision = Revision::default();
    let mut first_findings = Vec::new();
    let mut changes = 0;
    let mut results = Vec::new();

    for (job, sides) in workspace.jobs() {
        job.require_editable()?;

        let fixer = Fixer {
            job,
            workspace,
            sides,
            is_wanted,
        };
        let unedited = fixer.lint(&sides.ours);
        first_findings.extend_from_slice(&unedited.findings);

        let mut planner = FixPlanner::new(&fixer, unedited);
        let finished = passes::run(&mut planner, job, workspace, &sides.ours, &mut revision)?;
        changes += planner.changes;

        let ours = finished.edited.as_ref().unwrap_or(&sides.ours);
        let mut outcome = Outcome {
            findings: planner.unfixed,
            ..lint::reading(ours)
        };
        outcome.skipped.extend(finished.skipped);
        results.push((outcome, finished.edited, &sides.ours));
    }

    let mut checked = Vec::new();
    for (outcome, edited, unedited) in &results {
        checked.push(Checked::new(
            outcome.clone(),
            edited.as_ref().unwrap_or(unedited),
        ));
    }

    let mut outcome = workspace.plan.policy.apply(checked);
    if !will_write {
        revise::move_back(&mut outcome, first_findings.iter());
    }
    Ok(Revised {
        outcome,
        revision,
        changes,
    })
}

/// What no fix changes about an object: where it comes from, and which of its kind it is there.
type Slot = (String, usize);

fn slots(bundle: &Bundle) -> Vec<Slot> {
    let mut counts: HashMap<String, usize> = HashMap::default();
    let mut slots = Vec::new();

    for family in bundle.families() {
        let object = &family[0];
        let provenance = &object.document.provenance;

        // A build sorts its objects by their apiVersion, so their order there says nothing.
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
struct Linted {
    findings: Vec<Finding>,
    slots: Vec<Slot>,
}

/// The fixes of one rank for one object. They are one edit.
struct Step<'a> {
    number: usize,
    /// The object's position in its bundle.
    family: usize,
    rank: u8,
    findings: Vec<&'a Finding>,
    by_form: Vec<FixEdits<'a>>,
}

/// One job, and which of its findings to fix.
struct Fixer<'a> {
    job: &'a Job,
    workspace: &'a Workspace,
    sides: &'a Sides,
    is_wanted: &'a dyn Fn(&Finding) -> bool,
}

impl Fixer<'_> {
    fn lint(&self, ours: &Loaded) -> Linted {
        let crds = self.workspace.definitions.for_bundle(&ours.bundle);
        let inputs = Inputs::new(&ours.bundle, &crds, &self.job.ours.settings);

        let mut outcome = lint::check(ours, &inputs);
        let regressions = since::regressions(self.job, self.sides, &[], &inputs, &mut outcome);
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

    /// kustomize skips a patch that names another version than its object has, so the two move together.
    fn moved_patches(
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
            .map(|(_, build)| &**build)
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

struct FixPlanner<'f> {
    fixer: &'f Fixer<'f>,
    /// The findings on the current draft.
    linted: Linted,
    is_first_pass: bool,
    /// A step keeps its number from pass to pass.
    numbers: HashMap<(Slot, u8), usize>,
    /// By their numbers, the steps that are sure to go wrong.
    obstacles: HashMap<usize, Obstacle>,
    bisector: Bisector,
    changes: usize,
    /// What the last pass left: errors, and findings whose fix was not made.
    unfixed: Vec<Finding>,
}

impl<'a> Planner<'a> for FixPlanner<'_> {
    fn pass(&mut self, draft: &Draft<'a>, prover: &mut Prover<'a>) -> PassResult<'a> {
        // An earlier job may have edited files that this one reads.
        if self.is_first_pass && draft.edited.is_some() {
            self.linted = self.fixer.lint(draft.ours());
        }
        self.is_first_pass = false;

        let linted = std::mem::take(&mut self.linted);
        let job = self.fixer.job;
        let owns_file = |name: &str| job.owns(name);
        let mut remedies = fix::Planner::new(&draft.ours().bundle, &owns_file);

        let steps = self.plan(&linted, &mut remedies);
        let tried: Vec<usize> = steps.iter().map(|step| step.number).collect();
        if steps.is_empty() {
            self.linted = linted;
            return PassResult::NothingLeft;
        }

        let before = Stage {
            ours: draft.ours(),
            linted: &linted,
        };
        match self.attempt(&steps, before, draft, prover) {
            Ok((proven, next)) => {
                self.changes += steps.iter().map(|step| step.findings.len()).sum::<usize>();
                self.linted = next;
                PassResult::Proven(proven)
            }
            Err(errors) => {
                self.linted = linted;
                PassResult::Failed { errors, tried }
            }
        }
    }

    fn bisector(&mut self) -> &mut Bisector {
        &mut self.bisector
    }
}

impl<'f> FixPlanner<'f> {
    fn new(fixer: &'f Fixer<'f>, linted: Linted) -> Self {
        Self {
            fixer,
            linted,
            is_first_pass: true,
            numbers: HashMap::default(),
            obstacles: HashMap::default(),
            bisector: Bisector::default(),
            changes: 0,
            unfixed: Vec::new(),
        }
    }

    /// The next step of each object. What has no step goes to `unfixed`.
    fn plan<'s>(&mut self, linted: &'s Linted, remedies: &mut fix::Planner<'s>) -> Vec<Step<'s>> {
        let mut steps: BTreeMap<(usize, u8), Step<'s>> = BTreeMap::new();
        self.unfixed.clear();

        for finding in &linted.findings {
            if !(self.fixer.is_wanted)(finding) {
                continue;
            }

            let (Some(family), Some(remedy), Some(fix)) = (
                remedies.family_of(finding),
                &finding.remedy,
                remedies.plan(finding),
            ) else {
                if finding.severity == Severity::Error {
                    self.unfixed.push(finding.clone());
                }
                continue;
            };

            let rank = remedy.rank();
            let next_number = self.numbers.len();
            let number = *self
                .numbers
                .entry((linted.slots[family].clone(), rank))
                .or_insert(next_number);

            let fix = match self.obstacle_of(number).map_or(fix, Err) {
                Ok(fix) => fix,
                Err(obstacle) => {
                    self.unfixed.push(with_reason(finding, obstacle));
                    continue;
                }
            };

            let step = steps.entry((family, rank)).or_insert_with(|| {
                let by_form = fix.by_form.iter().map(|_| FixEdits::default()).collect();
                Step {
                    number,
                    family,
                    rank,
                    findings: Vec::new(),
                    by_form,
                }
            });
            step.findings.push(finding);
            for (all, more) in step.by_form.iter_mut().zip(fix.by_form) {
                all.extend(more);
            }
        }

        let mut steps: Vec<Step<'s>> = steps.into_values().collect();
        steps.dedup_by_key(|step| step.family);
        steps.retain(|step| !self.bisector.is_postponed(step.number));
        steps
    }

    fn obstacle_of(&self, number: usize) -> Option<Obstacle> {
        match self.obstacles.get(&number) {
            Some(obstacle) => Some(obstacle.clone()),
            None => self.bisector.refusal(number).err().map(Obstacle::from),
        }
    }

    /// Tries the steps together. One that is sure to go wrong is added to `obstacles`, and needs no bisecting.
    fn attempt<'a>(
        &mut self,
        steps: &[Step<'_>],
        before: Stage<'_>,
        draft: &Draft<'a>,
        prover: &mut Prover<'a>,
    ) -> std::result::Result<(Box<Proven<'a>>, Linted), Vec<VerifyError>> {
        let variables = Variables::default();
        let mut script = Script::new(&variables);

        let mut refused = Vec::new();
        for step in steps {
            if let Some(refusal) = step
                .by_form
                .iter()
                .find_map(|changes| script.add(step.number, changes).err())
            {
                refused.push((step.number, refusal.into()));
            }
        }
        self.require_no_obstacle(refused)?;

        let mut splices = script.finish();
        let patches = self
            .fixer
            .moved_patches(draft, steps, &splices, &mut prover.readers);
        splices.extend(patches);

        let families: Vec<Family<'_>> = draft.ours().bundle.families().collect();
        let mut proposal = Proposal {
            splices: &splices,
            ..Proposal::default()
        };
        for step in steps {
            let object = &families[step.family][0];
            proposal
                .edits
                .add(&object.identity, Path::default(), step.number);
            proposal.goals.set(object, Goal::Rewrite);
        }

        prover.prove(draft, &proposal, |edited, _| {
            let linted = self.fixer.lint(edited.ours());
            let after = Stage {
                ours: edited.ours(),
                linted: &linted,
            };
            let by_family: HashMap<usize, &Step<'_>> =
                steps.iter().map(|step| (step.family, step)).collect();

            edit::require_none(unplanned_changes(before, after, &by_family, &splices))?;
            self.require_no_obstacle(new_faults(before, after, &by_family))?;
            Ok(linted)
        })
    }

    fn require_no_obstacle(
        &mut self,
        found: Vec<(usize, Obstacle)>,
    ) -> std::result::Result<(), Vec<VerifyError>> {
        if found.is_empty() {
            return Ok(());
        }

        self.obstacles.extend(found);
        Err(Vec::new())
    }
}

/// A finding whose help says why it was not fixed.
fn with_reason(finding: &Finding, obstacle: Obstacle) -> Finding {
    let reason = match obstacle {
        Obstacle::Decision(what) => format!("Not fixed: {what}"),
        Obstacle::Refused(Refusal(why)) => format!("Not fixed, because {why}"),
    };

    let help = match &finding.help {
        Some(help) => format!("{help}. {reason}"),
        None => reason,
    };
    Finding {
        help: Some(help),
        ..finding.clone()
    }
}

/// Our side and its findings, before or after a pass.
#[derive(Clone, Copy)]
struct Stage<'s> {
    ours: &'s Loaded,
    linted: &'s Linted,
}

/// Blames an edit for each object that does not read as its step said, or that had no step and changed.
fn unplanned_changes(
    before: Stage<'_>,
    after: Stage<'_>,
    steps: &HashMap<usize, &Step<'_>>,
    splices: &[Splice],
) -> Vec<VerifyError> {
    let edited: HashMap<&Slot, Family<'_>> = after
        .linted
        .slots
        .iter()
        .zip(after.ours.bundle.families())
        .collect();
    let index = SpliceIndex::new(splices);
    let mut errors = Vec::new();

    for (position, old) in before.ours.bundle.families().enumerate() {
        let new = edited.get(&before.linted.slots[position]).copied();

        match steps.get(&position) {
            Some(step) if !new.is_some_and(|new| reads_as_planned(old, step, new)) => {
                errors.push(VerifyError {
                    edits: vec![step.number],
                    why: None,
                });
            }
            None if !new.is_some_and(|new| is_identical(old, new)) => {
                let scalars = old[0].root().descendants().filter(|node| node.len() == 0);
                errors.push(VerifyError {
                    edits: scalars.flat_map(|node| index.edits_in(node)).collect(),
                    why: None,
                });
            }
            _ => {}
        }
    }

    if errors.is_empty() && after.linted.slots.len() != before.linted.slots.len() {
        errors.push(VerifyError::unexplained());
    }
    errors
}

fn reads_as_planned(old: Family<'_>, step: &Step<'_>, new: Family<'_>) -> bool {
    let mut expected: Vec<Value> = Vec::new();
    for (form, changes) in old.iter().zip(&step.by_form) {
        expected.push(changes.expected(form.root()));
    }

    let found: Vec<Value> = new.iter().map(|form| form.root().to_plain_json()).collect();
    expected.iter().all(|form| found.contains(form))
        && found.iter().all(|form| expected.contains(form))
}

/// The steps whose objects still have a finding that was to go, or that have a new error.
fn new_faults(
    before: Stage<'_>,
    after: Stage<'_>,
    steps: &HashMap<usize, &Step<'_>>,
) -> Vec<(usize, Obstacle)> {
    let old_objects = fix::Planner::new(&before.ours.bundle, &|_| true);
    let new_objects = fix::Planner::new(&after.ours.bundle, &|_| true);
    let positions: HashMap<&Slot, usize> = before.linted.slots.iter().zip(0..).collect();

    let mut known = HashSet::default();
    for finding in &before.linted.findings {
        known.insert((old_objects.family_of(finding), finding.rule, &finding.path));
    }

    let mut fixed = HashSet::default();
    let mut fixed_paths = HashSet::default();
    for step in steps.values() {
        for finding in &step.findings {
            fixed.insert((step.family, finding.rule, &finding.path));
            fixed_paths.insert((step.family, &finding.path));
        }
    }

    let mut faults = Vec::new();
    for finding in &after.linted.findings {
        let slot = new_objects
            .family_of(finding)
            .map(|family| &after.linted.slots[family]);
        let Some(step) = slot.and_then(|slot| steps.get(positions.get(slot)?)) else {
            continue;
        };

        // A value of the wrong type keeps the rest of its object from being judged, so those errors were there.
        let was_hidden = step.rank == Remedy::Quote.rank()
            && !fixed_paths.contains(&(step.family, &finding.path));
        let was_known = known.contains(&(Some(step.family), finding.rule, &finding.path));
        let is_new_error = finding.severity == Severity::Error && !was_known && !was_hidden;

        if is_new_error || fixed.contains(&(step.family, finding.rule, &finding.path)) {
            let what = format!(
                "afterwards {} at {}, so mend both by hand",
                finding.full_message(),
                finding.path
            );
            faults.push((step.number, Obstacle::Decision(what)));
        }
    }
    faults
}
