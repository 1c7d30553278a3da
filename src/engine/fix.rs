//! Makes the safe fixes, and proves each before anything is written.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::plan::Job;
use super::readers::{Readers, origin};
use super::revise::{self, Revised};
use super::sides::Sides;
use super::workspace::Workspace;
use super::{lint, since};
use crate::edit::{self, Damage, Refusal, Revision, Splice, SpliceIndex, Suspects, Variables};
use crate::failure::{Failure, Result};
use crate::finding::{Finding, Remedy, Severity};
use crate::fix::{self, Mending, Obstacle, Planner, Script};
use crate::model::{Bundle, Family, Object};
use crate::outcome::Outcome;
use crate::policy::Checked;
use crate::read::Loaded;
use crate::rules::Inputs;

/// Works out every safe fix. With `will_write`, the report's lines are those of the edited files.
pub fn fix(workspace: &Workspace, will_write: bool) -> Result<Revised> {
    fix_some(workspace, will_write, &|_| true)
}

pub(super) fn fix_some(
    workspace: &Workspace,
    will_write: bool,
    is_wanted: &dyn Fn(&Finding) -> bool,
) -> Result<Revised> {
    let (mut revision, mut mended) = (Revision::default(), Vec::new());
    for (job, sides) in workspace.jobs() {
        job.require_editable()?;
        mended.push((Mender { job, workspace, sides, is_wanted }.run(&mut revision)?, &sides.ours));
    }
    let checked = mended.iter().map(|(it, ours)| Checked::new(it.outcome.clone(), it.edited.as_ref().unwrap_or(ours)));
    let mut outcome = workspace.plan.policy.apply(checked.collect());
    if !will_write {
        revise::move_back(&mut outcome, mended.iter().flat_map(|(it, _)| &it.first_findings));
    }
    Ok(Revised { outcome, revision, changes: mended.iter().map(|(it, _)| it.changes).sum() })
}

struct Mended {
    outcome: Outcome,
    edited: Option<Loaded>,
    changes: usize,
    first_findings: Vec<Finding>,
}

/// What an edit cannot change about an object: where it comes from, and which of its kind it is there.
type Slot = (String, usize);

fn slots(bundle: &Bundle) -> Vec<Slot> {
    let mut counts = HashMap::<String, usize>::default();
    let slot = |family: Family<'_>| {
        let (object, provenance) = (&family[0], &family[0].document.provenance);
        // A build sorts its objects by their apiVersion.
        let group = match provenance.build() {
            Some(build) => format!("{build} {}", object.identity.lasting_name()),
            None => format!("{} {}", provenance.file().name, object.kind()),
        };
        let count = counts.entry(group.clone()).or_default();
        *count += 1;
        (group, *count)
    };
    bundle.families().map(slot).collect()
}

/// Our side at one stage of the edits.
struct State<'a> {
    original: &'a Loaded,
    edited: Option<Loaded>,
    revision: Revision,
    findings: Vec<Finding>,
    slots: Vec<Slot>,
}

impl State<'_> {
    fn ours(&self) -> &Loaded {
        self.edited.as_ref().unwrap_or(self.original)
    }
}

/// The fixes of one rank for one family.
struct Step<'a> {
    number: usize,
    family: usize,
    rank: u8,
    mended: Vec<&'a Finding>,
    by_form: Vec<Mending<'a>>,
}

struct Mender<'a> {
    job: &'a Job,
    workspace: &'a Workspace,
    sides: &'a Sides,
    is_wanted: &'a dyn Fn(&Finding) -> bool,
}

impl<'a> Mender<'a> {
    /// Adds its edits to `revision`. An object takes one kind of remedy in a pass.
    fn run(&self, revision: &mut Revision) -> Result<Mended> {
        let mut state = self.state(None, Revision::default());
        let (first_findings, mut changes) = (state.findings.clone(), 0);
        match revise::read_if_edited(self.job, revision, &self.workspace.definitions)? {
            None => state.revision = revision.clone(),
            edited => state = self.state(edited, revision.clone()),
        }
        let (mut trials, owns_file) = (Trials::default(), |name: &str| self.job.owns(name));
        let mut readers = Readers::new(self.job, &self.sides.ours, &self.workspace.plan.crds.named);
        for _ in 0..revise::MOST_PASSES {
            let mut planner = Planner::new(&state.ours().bundle, &owns_file);
            let (steps, findings) = plan(&state, self.is_wanted, &mut planner, &mut trials);
            if steps.is_empty() && !trials.suspects.resume() {
                let mut outcome = Outcome { findings, ..lint::reading(state.ours()) };
                outcome.skipped.extend(readers.skipped);
                *revision = state.revision;
                return Ok(Mended { outcome, edited: state.edited, changes, first_findings });
            } else if steps.is_empty() {
                continue;
            }
            match self.attempt(&state, &planner, &steps, &mut readers, &mut trials.obstacles) {
                Ok(next) => {
                    changes += steps.iter().map(|step| step.mended.len()).sum::<usize>();
                    trials.suspects.resume();
                    state = next;
                }
                Err(damage) => trials.suspects.blame(damage, &steps.iter().map(|step| step.number).collect::<Vec<_>>()),
            }
        }
        Err(Failure::new("the edits did not settle, so nothing was changed").help("`kcheck lint` lists what to mend"))
    }

    fn state(&self, edited: Option<Loaded>, revision: Revision) -> State<'a> {
        let ours = edited.as_ref().unwrap_or(&self.sides.ours);
        let crds = self.workspace.definitions.for_bundle(&ours.bundle);
        let inputs = Inputs::new(&ours.bundle, &crds, &self.job.ours.settings);
        let mut outcome = lint::check(ours, &inputs);
        let regressions = since::regressions(self.job, self.sides, &[], &inputs, &mut outcome);
        let checked = Checked { regressions, ..Checked::new(outcome, ours) };
        let findings = self.workspace.plan.policy.apply_without_baseline(vec![checked]).findings;
        let slots = slots(&ours.bundle);
        State { original: &self.sides.ours, edited, revision, findings, slots }
    }

    /// The state after these steps. A step that is sure to go wrong is added to `obstacles`.
    fn attempt(
        &self,
        state: &State<'_>,
        planner: &Planner<'_>,
        steps: &[Step<'_>],
        readers: &mut Readers<'_>,
        obstacles: &mut HashMap<usize, Obstacle>,
    ) -> std::result::Result<State<'a>, Vec<Damage>> {
        let (variables, known) = (Variables::default(), obstacles.len());
        let mut script = Script::new(&variables);
        for step in steps {
            let refusal = step.by_form.iter().find_map(|changes| script.add(step.number, changes).err());
            obstacles.extend(refusal.map(|refusal| (step.number, refusal.into())));
        }
        if obstacles.len() > known {
            return Err(Vec::new());
        }
        let mut splices = script.finish();
        splices.extend(self.moved_patches(state, steps, &splices, readers));
        let (edited, revision) =
            revise::read_back(self.job, &self.workspace.definitions, state.ours(), &state.revision, &splices)?;
        let next = self.state(Some(edited), revision);
        let steps: HashMap<usize, &Step<'_>> = steps.iter().map(|step| (step.family, step)).collect();
        let after: HashMap<&Slot, Family<'_>> = next.slots.iter().zip(next.ours().bundle.families()).collect();
        let (index, mut blamed) = (SpliceIndex::new(&splices), Vec::new());
        for (family, before) in state.ours().bundle.families().enumerate() {
            let step = steps.get(&family).copied();
            if !after.get(&state.slots[family]).is_some_and(|after| reads_as_planned(before, step, after)) {
                let in_scalars = || {
                    before[0]
                        .root()
                        .descendants()
                        .filter(|it| it.len() == 0)
                        .flat_map(|it| index.edits_in(it))
                        .collect()
                };
                blamed.push(step.map_or_else(in_scalars, |step| vec![step.number]));
            }
        }
        blamed.extend((next.slots.len() != state.slots.len() && blamed.is_empty()).then(Vec::new));
        edit::require_none(blamed.into_iter().map(|edits| Damage { edits, why: None }).collect())?;
        obstacles.extend(new_faults(state, planner, &steps, &next));
        if obstacles.len() > known {
            return Err(Vec::new());
        }
        edit::require_none(readers.damage(&splices, [&state.revision, &next.revision], [state.ours(), next.ours()]))?;
        Ok(next)
    }

    /// kustomize skips a patch that names another version than its object has, so the two move together.
    fn moved_patches(
        &self,
        state: &State<'_>,
        steps: &[Step<'_>],
        splices: &[Splice],
        readers: &mut Readers<'_>,
    ) -> Vec<Splice> {
        let families: Vec<Family<'_>> = state.ours().bundle.families().collect();
        let moved = |step: &Step<'_>| match step.mended[0].remedy {
            Some(Remedy::Move(Some(target))) => Some((origin(&families[step.family][0]), (step.number, target))),
            _ => None,
        };
        let moved: HashMap<_, _> = steps.iter().filter_map(moved).collect();
        if moved.is_empty() {
            return Vec::new();
        }
        let others = readers.of(splices.iter().map(|splice| &splice.file.name[..]), &state.revision);
        let sides = others.iter().map(|(_, other)| &**other).chain([state.ours()]);
        let kinds: HashSet<&str> = moved.values().map(|(_, target)| target.kind).collect();
        let objects = sides.flat_map(|side| side.bundle.objects()).filter(|object| kinds.contains(object.kind()));
        let moves =
            objects.filter_map(|object| moved.get(&origin(object)).map(|(edit, target)| (*edit, object, *target)));
        fix::restate(moves, &|name| self.workspace.jobs().any(|(job, _)| job.owns(name)))
    }
}

/// What the passes so far have learnt about the steps, by their numbers.
#[derive(Default)]
struct Trials {
    numbers: HashMap<(Slot, u8), usize>,
    obstacles: HashMap<usize, Obstacle>,
    suspects: Suspects,
}

/// The next step of each family, and the findings to report when there is none.
fn plan<'a>(
    state: &'a State<'_>,
    is_wanted: &dyn Fn(&Finding) -> bool,
    planner: &mut Planner<'a>,
    trials: &mut Trials,
) -> (Vec<Step<'a>>, Vec<Finding>) {
    let (mut steps, mut left) = (BTreeMap::<(usize, u8), Step<'a>>::new(), Vec::new());
    for finding in state.findings.iter().filter(|finding| is_wanted(finding)) {
        let (Some(family), Some(rank), Some(fix)) =
            (planner.family_of(finding), finding.remedy.as_ref().map(Remedy::rank), planner.plan(finding))
        else {
            left.extend((finding.severity == Severity::Error).then(|| finding.clone()));
            continue;
        };
        let count = trials.numbers.len();
        let number = *trials.numbers.entry((state.slots[family].clone(), rank)).or_insert(count);
        let obstacle = trials.obstacles.get(&number).cloned().or(trials.suspects.refusal(number).err().map(Into::into));
        match obstacle.map_or(fix, Err) {
            Ok(fix) => {
                let step = steps.entry((family, rank)).or_insert_with(|| {
                    let by_form = fix.by_form.iter().map(|_| Mending::default()).collect();
                    Step { number, family, rank, mended: Vec::new(), by_form }
                });
                step.mended.push(finding);
                step.by_form.iter_mut().zip(fix.by_form).for_each(|(all, more)| all.extend(more));
            }
            Err(obstacle) => {
                let why = match obstacle {
                    Obstacle::Decision(what) => format!("Not fixed: {what}"),
                    Obstacle::Refused(Refusal(why)) => format!("Not fixed, because {why}"),
                };
                let help = finding.help.as_ref().map_or(why.clone(), |help| format!("{help}. {why}"));
                left.push(Finding { help: Some(help), ..finding.clone() });
            }
        }
    }
    let mut steps: Vec<_> = steps.into_values().collect();
    steps.dedup_by_key(|step| step.family);
    steps.retain(|step| !trials.suspects.is_postponed(step.number));
    (steps, left)
}

fn reads_as_planned(before: Family<'_>, step: Option<&Step<'_>>, after: Family<'_>) -> bool {
    let Some(step) = step else {
        let is_same = |(old, new): (&Object, &Object)| old.root().is_identical(new.root());
        return before.len() == after.len() && before.iter().zip(after).all(is_same);
    };
    let expected: Vec<Value> =
        before.iter().zip(&step.by_form).map(|(form, changes)| changes.expected(form.root())).collect();
    let found: Vec<Value> = after.iter().map(|form| form.root().to_plain_json()).collect();
    expected.iter().all(|form| found.contains(form)) && found.iter().all(|form| expected.contains(form))
}

/// The steps whose families still have a finding that was to go, or that have a new error.
fn new_faults(
    state: &State<'_>,
    planner: &Planner<'_>,
    steps: &HashMap<usize, &Step<'_>>,
    next: &State<'_>,
) -> Vec<(usize, Obstacle)> {
    let key = |family: Option<usize>, finding: &Finding| (family, finding.rule, finding.path.clone());
    let old: HashSet<_> = state.findings.iter().map(|finding| key(planner.family_of(finding), finding)).collect();
    let mended = steps.values().flat_map(|step| step.mended.iter().map(|finding| (Some(step.family), finding)));
    let (paths, mended): (HashSet<_>, HashSet<_>) =
        mended.map(|(family, finding)| ((family, &finding.path), key(family, finding))).unzip();
    let positions: HashMap<&Slot, usize> = state.slots.iter().zip(0..).collect();
    let after = Planner::new(&next.ours().bundle, &|_| true);
    let fault = |finding: &Finding| {
        let family = *positions.get(&next.slots[after.family_of(finding)?])?;
        let (step, key) = (steps.get(&family)?, key(Some(family), finding));
        // A value of the wrong type keeps the rest of its object from being judged, so those errors were there.
        let was_hidden = step.rank == Remedy::Quote.rank() && !paths.contains(&(Some(family), &finding.path));
        let is_new = finding.severity == Severity::Error && !old.contains(&key) && !was_hidden;
        let what = || format!("afterwards {} at {}, so mend both by hand", finding.message, finding.path);
        (is_new || mended.contains(&key)).then(|| (step.number, Obstacle::Decision(what())))
    };
    next.findings.iter().filter_map(fault).collect()
}
