//! Proposes the safe fixes to the edit loop: in each pass of the loop, the next step for every object that still needs
//! fixing. A step is an object's fixes of one kind.
//!
//! A step that cannot be made is remembered as an *obstacle*, and its findings are reported with that reason.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::fixer::{Fixer, Linted, Slot, Step};
use super::verify::{Stage, new_faults, unplanned_changes};
use crate::edit::{self, Bisector, Refusal, Variables, VerifyError};
use crate::engine::edit::draft::Draft;
use crate::engine::edit::laws::Goal;
use crate::engine::edit::passes::{PassResult, Planner};
use crate::engine::edit::proof::{Proposal, Proven, Prover};
use crate::finding::{Finding, Severity};
use crate::fix::{self, FixEdits, Obstacle, Script};
use crate::model::{Family, Path};

pub struct FixPlanner<'f> {
    fixer: &'f Fixer<'f>,
    /// The findings on the current draft: the files with the edits so far.
    linted: Linted,
    is_first_pass: bool,
    /// A step keeps its number from pass to pass.
    numbers: HashMap<(Slot, u8), usize>,
    /// By their numbers, the steps that are sure to go wrong.
    obstacles: HashMap<usize, Obstacle>,
    bisector: Bisector,
    /// How many findings have been fixed.
    pub changes: usize,
    /// What the last pass left: errors, and findings whose fix was not made.
    pub unfixed: Vec<Finding>,
}

impl<'a> Planner<'a> for FixPlanner<'_> {
    fn pass(&mut self, draft: &Draft<'a>, prover: &mut Prover<'a>) -> PassResult<'a> {
        // An earlier job may have edited files that this job reads.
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
    pub fn new(fixer: &'f Fixer<'f>, linted: Linted) -> Self {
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

    /// The next step of each object. An error that has no fix, and a finding whose fix cannot be made, go to `unfixed`.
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

    /// Tries the steps together. A step that is sure to go wrong is added to `obstacles`, so no search for the step at
    /// fault is needed.
    fn attempt<'a>(
        &mut self,
        steps: &[Step<'_>],
        before: Stage<'_>,
        draft: &Draft<'a>,
        prover: &mut Prover<'a>,
    ) -> Result<(Box<Proven<'a>>, Linted), Vec<VerifyError>> {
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
    ) -> Result<(), Vec<VerifyError>> {
        if found.is_empty() {
            return Ok(());
        }

        self.obstacles.extend(found);
        // The pass fails with no edit to blame, since `obstacles` now keeps these steps out of the next pass.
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
