//! Makes the safe fixes, and proves each before anything is written.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::plan::Job;
use super::revise::{self, Revised};
use super::sides::Sides;
use super::workspace::Workspace;
use super::{lint, since};
use crate::edit::{Refusal, Revision, Variables};
use crate::failure::{Failure, Result};
use crate::finding::{Finding, Remedy, Severity};
use crate::fix::{Mending, Obstacle, Planner, Script};
use crate::model::{Bundle, Family, Object};
use crate::outcome::Outcome;
use crate::policy::Checked;
use crate::read::Loaded;
use crate::rules::Inputs;

/// An object takes one kind of remedy in a pass, and a spoiled pass is planned again.
const MOST_PASSES: usize = 16;
const UNPROVEN: Refusal = Refusal("the edited text did not read back as planned");

pub fn fix(workspace: &Workspace) -> Result<Revised> {
    let (mut all, mut checked) = (Revised::default(), Vec::new());
    for (job, sides) in workspace.jobs() {
        job.require_editable()?;
        let mut revised = Mender { job, workspace, sides }.run()?;
        all.revision.extend(std::mem::take(&mut revised.revision))?;
        all.changes += revised.changes;
        checked.push(Checked::new(revised.outcome, &sides.ours));
    }
    Ok(Revised { outcome: workspace.plan.policy.apply(checked), ..all })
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
    family: usize,
    rank: u8,
    mended: Vec<&'a Finding>,
    by_form: Vec<Mending<'a>>,
}

struct Mender<'a> {
    job: &'a Job,
    workspace: &'a Workspace,
    sides: &'a Sides,
}

impl<'a> Mender<'a> {
    fn run(&self) -> Result<Revised> {
        let mut state = self.state(None, Revision::default());
        let (originals, mut changes) = (state.findings.clone(), 0);
        let mut spoiled = HashMap::<(Slot, u8), Obstacle>::default();
        let owns_file = |name: &str| self.job.owns(name);
        for _ in 0..MOST_PASSES {
            let mut planner = Planner::new(&state.ours().bundle, &owns_file);
            let (steps, left) = plan(&state, &mut planner, &spoiled);
            if steps.is_empty() {
                let findings = revise::at_original_places(left, &originals);
                let outcome = Outcome { findings, ..lint::reading(state.ours()) };
                return Ok(Revised { outcome, revision: state.revision, changes });
            }
            let mut faults = match self.attempt(&state, &planner, &steps) {
                Ok(next) => {
                    changes += steps.iter().map(|step| step.mended.len()).sum::<usize>();
                    state = next;
                    continue;
                }
                Err(faults) => faults,
            };
            // When the damage is not where an edit was meant, each object's edits are tried alone.
            if faults.is_empty() {
                faults.extend(steps.chunks(1).filter_map(|alone| {
                    self.attempt(&state, &planner, alone).err().map(|_| (alone[0].family, UNPROVEN.into()))
                }));
            }
            for step in &steps {
                let fault = faults.get(&step.family).cloned().or(faults.is_empty().then_some(UNPROVEN.into()));
                spoiled.extend(fault.map(|fault| ((state.slots[step.family].clone(), step.rank), fault)));
            }
        }
        Err(Failure::new("the edits did not settle, so nothing was changed").help("`kcheck lint` lists what to mend"))
    }

    fn state(&self, edited: Option<Loaded>, revision: Revision) -> State<'a> {
        let ours = edited.as_ref().unwrap_or(&self.sides.ours);
        let crds = self.workspace.definitions.for_bundle(&ours.bundle);
        let inputs = Inputs::new(&ours.bundle, &crds, &self.job.ours.settings);
        let mut outcome = lint::check(ours, &inputs);
        let regressions = since::regressions(self.job, self.sides, &inputs, &mut outcome);
        let checked = Checked { regressions, ..Checked::new(outcome, ours) };
        let findings = self.workspace.plan.policy.apply_without_baseline(vec![checked]).findings;
        let slots = slots(&ours.bundle);
        State { original: &self.sides.ours, edited, revision, findings, slots }
    }

    /// The state after these steps, or the families whose steps went wrong. With none named, something else did.
    fn attempt(
        &self,
        state: &State<'_>,
        planner: &Planner<'_>,
        steps: &[Step<'_>],
    ) -> std::result::Result<State<'a>, HashMap<usize, Obstacle>> {
        let (variables, mut faults) = (Variables::default(), HashMap::default());
        let mut script = Script::new(&variables);
        for step in steps {
            let refusal = step.by_form.iter().find_map(|changes| script.add(changes).err());
            faults.extend(refusal.map(|refusal| (step.family, refusal.into())));
        }
        let revision = script.apply_to(&state.revision);
        let edited =
            faults.is_empty().then(|| revise::read(self.job, &revision, &self.workspace.definitions).ok()).flatten();
        let is_whole = |edited: &Loaded| {
            edited.findings.len() <= state.ours().findings.len() && edited.bundle.families().len() == state.slots.len()
        };
        let Some(edited) = edited.filter(is_whole) else { return Err(faults) };
        let next = self.state(Some(edited), revision);
        let steps: HashMap<usize, &Step<'_>> = steps.iter().map(|step| (step.family, step)).collect();
        let after: HashMap<&Slot, Family<'_>> = next.slots.iter().zip(next.ours().bundle.families()).collect();
        let mut is_intact = true;
        for (index, before) in state.ours().bundle.families().enumerate() {
            let step = steps.get(&index).copied();
            if !after.get(&state.slots[index]).is_some_and(|after| reads_as_planned(before, step, after)) {
                is_intact = false;
                faults.extend(step.map(|_| (index, UNPROVEN.into())));
            }
        }
        faults.extend(new_faults(state, planner, &steps, &next));
        if is_intact && faults.is_empty() { Ok(next) } else { Err(faults) }
    }
}

/// The next step of each family, and the findings to report when there is none.
fn plan<'a>(
    state: &'a State<'_>,
    planner: &mut Planner<'a>,
    spoiled: &HashMap<(Slot, u8), Obstacle>,
) -> (Vec<Step<'a>>, Vec<Finding>) {
    let (mut steps, mut left) = (BTreeMap::<(usize, u8), Step<'a>>::new(), Vec::new());
    for finding in &state.findings {
        let (Some(family), Some(rank), Some(fix)) =
            (planner.family_of(finding), finding.remedy.as_ref().map(Remedy::rank), planner.plan(finding))
        else {
            left.extend((finding.severity == Severity::Error).then(|| finding.clone()));
            continue;
        };
        match spoiled.get(&(state.slots[family].clone(), rank)).map_or(fix, |obstacle| Err(obstacle.clone())) {
            Ok(fix) => {
                let step = steps.entry((family, rank)).or_insert_with(|| {
                    let by_form = fix.by_form.iter().map(|_| Mending::default()).collect();
                    Step { family, rank, mended: Vec::new(), by_form }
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

/// The edited families that still have a finding that was to go, or that have a new error.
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
        (is_new || mended.contains(&key)).then(|| (family, Obstacle::Decision(what())))
    };
    next.findings.iter().filter_map(fault).collect()
}
