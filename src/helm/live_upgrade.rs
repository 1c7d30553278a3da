//! Tells where a real `helm upgrade` may render an object otherwise than `helm template` does.
//!
//! `helm template` always renders the first revision of an install, and its `lookup` finds nothing.

use std::sync::LazyLock;

use regex::Regex;

use super::actions::actions;
use super::inputs::Inputs;
use super::release::Release;
use crate::files::View;
use crate::model::Object;
use crate::settings::Settings;

/// A call of `lookup`, with the kind that it asks for.
static LOOKUP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\blookup\s+(?:\([^)]*\)|\S+)\s+"(\w+)""#).expect("it is valid"));

/// What a chart's templates ask of the cluster and of the release's history.
#[derive(Default)]
pub struct LiveUpgrade {
    looked_up_kinds: Vec<String>,
    /// The kinds in the templates that read the revision.
    kinds_with_revision: Vec<String>,
    /// The kinds in the templates that ask whether this is an install or an upgrade.
    kinds_with_phase: Vec<String>,
    /// Whether a helper, which any template may include, reads the revision.
    helper_reads_revision: bool,
}

impl LiveUpgrade {
    pub fn of(release: &Release, view: &View, settings: &Settings) -> Self {
        let mut upgrade = Self::default();
        if let Ok(inputs) = Inputs::read(release, view, settings) {
            for file in inputs.possible_templates() {
                upgrade.scan(&file.text);
            }
        }
        upgrade
    }

    fn scan(&mut self, template: &str) {
        let mut reads_revision = false;
        let mut reads_phase = false;
        for action in actions(template) {
            reads_revision |= action.contains(".Release.Revision");
            reads_phase |= action.contains(".Release.IsInstall");
            reads_phase |= action.contains(".Release.IsUpgrade");

            for call in LOOKUP.captures_iter(action) {
                self.looked_up_kinds.push(call[1].to_owned());
            }
        }

        let lines = template.lines();
        let kinds = lines.filter_map(|line| line.strip_prefix("kind:"));
        let kinds: Vec<String> = kinds.map(|kind| kind.trim().to_owned()).collect();
        if reads_revision {
            self.helper_reads_revision |= kinds.is_empty();
            self.kinds_with_revision.extend_from_slice(&kinds);
        }
        if reads_phase {
            self.kinds_with_phase.extend(kinds);
        }
    }

    /// Whether the object's name seems to hold the revision, so that each upgrade makes a new object.
    pub fn renames(&self, object: &Object) -> bool {
        let has_first_revision = object.name().split('-').any(|part| part == "1");
        has_first_revision
            && (self.helper_reads_revision || has_kind_of(&self.kinds_with_revision, object))
    }

    /// Whether the chart reads objects of this one's kind from the cluster, as it does to keep what they hold.
    pub fn looks_up(&self, object: &Object) -> bool {
        has_kind_of(&self.looked_up_kinds, object)
    }

    /// Whether the object may be there for an install alone.
    pub fn may_leave_out(&self, object: &Object) -> bool {
        object.kind() == "Job" && has_kind_of(&self.kinds_with_phase, object)
    }
}

fn has_kind_of(kinds: &[String], object: &Object) -> bool {
    kinds.iter().any(|kind| kind == object.kind())
}
