//! Renders a chart with some settings, lints the output, and remembers the result.

use std::rc::Rc;

use foldhash::HashMap;
use serde_json::Value;

use super::fault::{Fault, Key};
use super::folded;
use crate::engine::check::lint;
use crate::helm::options::{self, Setting};
use crate::helm::{Guards, Refusal, RefusalKind, Trials};
use crate::model::Crds;
use crate::read::Loaded;
use crate::rules::Inputs;
use crate::settings::Settings;

/// How many templates may be left out because they fail with no option set.
const MOST_LEFT_OUT: usize = 3;

/// What one render showed.
pub struct Trial {
    pub refusal: Option<Refusal>,
    /// What may be faults of the chart. A refusal is at most one.
    pub faults: Vec<Fault>,
}

impl Trial {
    pub fn find(&self, key: &Key) -> Option<&Fault> {
        self.faults.iter().find(|fault| fault.key == *key)
    }

    pub fn is_refused_as(&self, kind: RefusalKind) -> bool {
        self.refusal.as_ref().is_some_and(|it| it.kind == kind)
    }
}

pub struct Prober<'a> {
    trials: Trials<'a>,
    crds: &'a Crds<'a>,
    settings: &'a Settings,
    /// By the values as JSON.
    known: HashMap<(String, Guards), Rc<Trial>>,
    /// The chart's values with no option set.
    pub defaults: Value,
    /// The templates that render nothing.
    pub left_out: Vec<String>,
    /// How many trials have been rendered.
    pub renders: usize,
    /// Whether each of them would end the same way again.
    pub is_repeatable: bool,
}

impl<'a> Prober<'a> {
    pub fn new(trials: Trials<'a>, crds: &'a Crds<'a>, settings: &'a Settings) -> Self {
        Self {
            defaults: trials.defaults(),
            trials,
            crds,
            settings,
            known: HashMap::default(),
            left_out: Vec::new(),
            renders: 0,
            is_repeatable: true,
        }
    }

    pub fn run(&mut self, settings: &[&Setting], guards: Guards) -> Rc<Trial> {
        let values = options::values_of(settings);
        let key = (values.to_string(), guards);
        if let Some(trial) = self.known.get(&key) {
            return Rc::clone(trial);
        }

        self.renders += 1;
        let trial = Rc::new(match self.trials.render(&values, guards) {
            Ok(contents) => Trial {
                refusal: None,
                faults: self.lint(&Loaded::of_contents(contents), settings),
            },
            Err(refusal) => Trial {
                faults: Fault::of_refusal(&refusal).into_iter().collect(),
                refusal: Some(refusal),
            },
        });

        if trial.refusal.as_ref().is_some_and(|it| it.may_pass) {
            self.is_repeatable = false;
        }

        self.known.insert(key, Rc::clone(&trial));
        trial
    }

    /// The trial with no option set. A template that fails even so, as one that needs an absent dependency does, is left
    /// out from here on. `None` if that does not help.
    pub fn without_options(&mut self) -> Option<Rc<Trial>> {
        loop {
            let trial = self.run(&[], Guards::Off);
            let Some(refusal) = &trial.refusal else {
                return Some(trial);
            };
            if self.left_out.len() == MOST_LEFT_OUT {
                return None;
            }

            let name = refusal.places.first()?.file.name.clone();
            self.trials.leave_out(&name);
            self.left_out.push(name);
            self.known.clear();
        }
    }

    /// Whether a fault is there with no option set, so that the check of the defaults answers for it.
    pub fn defaults_show(&mut self, key: &Key) -> bool {
        let bare = self.without_options();
        bare.is_none_or(|trial| trial.find(key).is_some())
    }

    fn lint(&self, loaded: &Loaded, settings: &[&Setting]) -> Vec<Fault> {
        let inputs = Inputs::new(&loaded.bundle, self.crds, self.settings);
        let mut findings = lint::rule_findings(loaded, &inputs);
        findings.extend_from_slice(&loaded.findings);
        findings.extend(folded::find(&loaded.bundle, settings));

        let to_fault = |finding| Fault::of_finding(finding, &loaded.bundle);
        let mut faults: Vec<Fault> = findings.into_iter().filter_map(to_fault).collect();

        // A template that is left out may make what a link leads to.
        if !self.left_out.is_empty() {
            faults.retain(|fault| !fault.is_of_link());
        }
        faults
    }
}
