//! What kcheck has to say: findings, and drift between two sides.

mod advice;
mod conflict;
mod grants;
mod phrase;
mod record;
mod repeats;
mod review;
mod rule;
mod side;

use std::sync::Arc;

use foldhash::HashMap;
use serde_json::Value;

use serde::{Deserialize, Serialize};

use crate::catalog::Api;
use crate::model::{Identity, Node, Object, Path, Provenance};
use crate::text::Place;
use crate::yaml::Id;
pub use advice::{Advice, shell_word};
pub use conflict::{Conflict, Excerpt, IN_BASE, IN_UPSTREAM};
pub use grants::{describe_grants, describe_rules, resource_name};
pub use phrase::Phrase;
pub use record::FindingRecord;
pub use repeats::fold_units;
pub use review::{Line, Reference, Review, Topic, Weight};
pub(crate) use rule::rule;
pub use rule::{Needs, Registered, Rule};
pub use side::Side;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

#[derive(Clone)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    /// What is wrong. Findings are merged by it, so it does not change with their notes.
    pub message: String,
    /// Remarks such as a reason for doubt, which reports print in brackets after the message.
    pub notes: Vec<String>,
    pub help: Option<String>,
    /// Set when the help names commands that settle it.
    pub advice: Option<Advice>,
    /// The pair of `kcheck.toml` that those commands are for.
    pub pair: Option<String>,
    pub object: Option<Arc<Identity>>,
    pub path: Path,
    /// The node of the object that it is about, or the nearest one that is written.
    pub node: Option<Id>,
    pub place: Place,
    /// The template's line, when `place` is that of the value which it writes.
    pub written_at: Option<Place>,
    /// The file of someone else's chart or base that made the field, when no value or patch of the user's did.
    pub foreign_source: Option<String>,
    /// A few words to show under the place.
    pub label: Option<String>,
    pub related: Vec<Related>,
    /// For a change of upstream's that conflicts with ours, what each side has.
    pub conflict: Option<Box<Conflict>>,
    /// For a regression, the paths whose change causes it. Empty for any other finding.
    pub causes: Vec<Path>,
    /// The units that have it. Empty for the loose files, and for the paths that the user names.
    pub units: Vec<String>,
    /// For a regression against an earlier commit, the differences from that commit which bring it about.
    pub changes: Vec<Drift>,
    /// Whether the commit that a gate compares with had it too, so that it fails nothing.
    pub predates_change: bool,
    /// What would mend it, if nothing stands in the way.
    pub remedy: Option<Remedy>,
    /// Whether `kcheck fix` would mend it.
    pub fixable: bool,
    /// For a failure of Helm or kustomize, the build that failed.
    pub failed_build: Option<Arc<FailedBuild>>,
}

/// A build that failed. Its finding may be in any of its files.
pub struct FailedBuild {
    /// The start of the file that stands for the build: its kustomization, its `Chart.yaml` or its last values.
    pub root: Place,
    pub cause: FailureCause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FailureCause {
    /// The program refused the build's files.
    Files,
    /// A remote part could not be reached.
    Network,
    /// The program gave no verdict, as when it is not installed or runs out of time.
    Machine,
}

#[derive(Clone)]
pub enum Remedy {
    Restore(Arc<Earlier>),
    Quote,
    Remove,
    /// Replace the value with this string.
    Replace(String),
    /// Move the object to this API version, when one is served.
    Move(Option<&'static Api>),
}

impl Remedy {
    /// The order in which an object takes its remedies.
    pub fn rank(&self) -> u8 {
        match self {
            Self::Restore(_) => 0,
            Self::Quote => 1,
            Self::Remove => 2,
            Self::Move(_) => 3,
            Self::Replace(_) => 4,
        }
    }

    pub fn restore(was: Node<'_>, fits: bool) -> Self {
        Self::Restore(Arc::new(Earlier {
            place: was.place(),
            value: was.to_plain_json(),
            fits,
        }))
    }
}

/// A value that held a template expression.
pub struct Earlier {
    pub place: Place,
    /// It may be secret.
    pub value: Value,
    /// Whether putting it back undoes nothing else.
    pub fits: bool,
}

#[derive(Clone)]
pub struct Related {
    pub message: String,
    pub place: Place,
}

impl Finding {
    pub fn new(rule: &'static Rule, place: Place, message: impl Into<String>) -> Self {
        Self {
            rule,
            severity: rule.level,
            message: message.into(),
            notes: Vec::new(),
            help: None,
            advice: None,
            pair: None,
            object: None,
            path: Path::default(),
            node: None,
            place,
            written_at: None,
            foreign_source: None,
            label: None,
            related: Vec::new(),
            conflict: None,
            causes: Vec::new(),
            units: Vec::new(),
            changes: Vec::new(),
            predates_change: false,
            remedy: None,
            fixable: false,
            failed_build: None,
        }
    }

    pub fn level(&mut self, severity: Severity) -> &mut Self {
        self.severity = severity;
        self
    }

    pub fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.advice = None;
        self.help = Some(help.into());
        self
    }

    pub fn remedy(&mut self, remedy: Remedy) -> &mut Self {
        self.remedy = Some(remedy);
        self
    }

    pub fn label(&mut self, label: impl Into<String>) -> &mut Self {
        self.label = Some(label.into());
        self
    }

    pub fn related(&mut self, place: Place, message: impl Into<String>) -> &mut Self {
        self.related.push(Related {
            message: message.into(),
            place,
        });
        self
    }

    pub fn note(&mut self, note: impl Into<String>) -> &mut Self {
        self.notes.push(note.into());
        self
    }

    /// The message with its notes, as a report prints it.
    pub fn full_message(&self) -> String {
        let mut text = self.message.clone();
        for note in &self.notes {
            text += &format!(" ({note})");
        }
        text
    }

    /// Makes an error a warning, because kcheck cannot be sure of it.
    pub fn downgrade(&mut self, why: &str) -> &mut Self {
        if self.severity == Severity::Error {
            self.severity = Severity::Warning;
            self.note(why);
        }
        self
    }

    /// All its words, any of which may quote the user's text.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let related = self.related.iter_mut().map(|related| &mut related.message);
        related
            .chain([&mut self.message])
            .chain(&mut self.notes)
            .chain(&mut self.help)
            .chain(&mut self.label)
            .chain(self.conflict.iter_mut().flat_map(|it| it.texts_mut()))
    }

    /// Why the build failed, if this is the finding of a failed build.
    pub fn failure_cause(&self) -> Option<FailureCause> {
        Some(self.failed_build.as_ref()?.cause)
    }

    pub fn is_regression(&self) -> bool {
        !self.causes.is_empty()
    }
}

/// The changes that errors are about.
pub struct Causes(HashMap<Arc<Identity>, Vec<Path>>);

impl Causes {
    pub fn of(findings: &[Finding]) -> Self {
        let mut causes = HashMap::<_, Vec<Path>>::default();
        for finding in findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error && finding.is_regression())
        {
            finding.object.iter().for_each(|object| {
                causes
                    .entry(Arc::clone(object))
                    .or_default()
                    .extend_from_slice(&finding.causes)
            });
        }
        Self(causes)
    }

    pub fn overlap(&self, object: &Identity, path: &Path) -> bool {
        self.0
            .get(object)
            .into_iter()
            .flatten()
            .any(|cause| path.overlaps(cause))
    }

    pub fn include(&self, drift: &Drift) -> bool {
        self.overlap(&drift.object, &drift.path)
    }
}

/// Something that kcheck could not judge, in words that follow a count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unchecked {
    pub noun: &'static str,
    pub why: &'static str,
}

/// Collects the findings about one object.
pub struct Findings<'a> {
    pub object: &'a Object,
    pub found: Vec<Finding>,
    /// What could not be checked, once for each time.
    pub unchecked: Vec<Unchecked>,
}

impl<'a> Findings<'a> {
    pub fn new(object: &'a Object) -> Self {
        Self {
            object,
            found: Vec::new(),
            unchecked: Vec::new(),
        }
    }

    /// Reports a finding about a node, at the rule's level.
    pub fn report(
        &mut self,
        rule: &'static Rule,
        node: Node<'_>,
        message: impl Into<String>,
    ) -> &mut Finding {
        self.add(rule, node, message)
    }

    pub fn add(
        &mut self,
        rule: &'static Rule,
        node: Node<'_>,
        message: impl Into<String>,
    ) -> &mut Finding {
        let index = self.found.len();
        self.found.push(Finding {
            object: Some(Arc::clone(&self.object.identity)),
            path: self.object.path_of(node),
            node: std::ptr::eq(node.document(), &*self.object.document).then(|| node.id()),
            ..Finding::new(rule, node.place(), message)
        });
        let finding = &mut self.found[index];
        finding.foreign_source = node.foreign_source();

        if let Provenance::Built(tracer) = &node.document().provenance
            && !node.is_secret()
            && let Some(value) = tracer.value_behind(node)
        {
            let template = std::mem::replace(&mut finding.place, value.place());
            finding.written_at = Some(template.clone());
            if tracer.foreign_source(node).is_none() {
                finding.related(template, "the value is written here");
            }
        }
        finding
    }
}

/// How ours differs from upstream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    Added,
    Removed,
    Changed,
}

impl Change {
    pub fn name(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
        }
    }
}

#[derive(Clone)]
pub struct Drift {
    pub change: Change,
    pub object: Arc<Identity>,
    pub path: Path,
    pub upstream: Option<Side>,
    pub ours: Option<Side>,
    pub accepted: bool,
    /// For a difference between two revisions, the unit that has it.
    pub unit: Option<String>,
}

impl Drift {
    /// Each distinct difference, with the units that have it. The order is kept.
    pub fn said_once<'a>(drift: &[&'a Self]) -> Vec<(&'a Self, Vec<&'a str>)> {
        let mut distinct: Vec<(&Self, Vec<&str>)> = Vec::new();
        let mut positions = HashMap::default();

        for &one in drift {
            let values = [&one.upstream, &one.ours].map(|side| side.as_ref().map(|it| &it.value));
            let key = (&one.object, &one.path, one.change, values);

            let position = *positions.entry(key).or_insert(distinct.len());
            if position == distinct.len() {
                distinct.push((one, Vec::new()));
            }

            let units = &mut distinct[position].1;
            if let Some(unit) = one.unit.as_deref().filter(|unit| !units.contains(unit)) {
                units.push(unit);
            }
        }
        distinct
    }

    /// Where ours has it, or else where upstream does.
    pub fn place(&self) -> Option<&Place> {
        self.ours
            .as_ref()
            .or(self.upstream.as_ref())
            .map(|side| &side.place)
    }
}
