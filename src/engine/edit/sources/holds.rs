//! Keeps the merge by meaning away from what the merge of sources has dealt with.
//!
//! It knows only rendered values. In a copy of upstream's template it would write `release-name` for
//! `{{ .Release.Name }}`, or add an object that our values switch off.

use super::changes::{self, FileChange};
use super::lines;
use super::merged::MergedSources;
use super::reason::Reason;
use crate::diff::MergeState;
use crate::merge::Action;
use crate::model::Object;
use crate::policy::Waiver;
use crate::sync::Unmerged;

impl MergedSources<'_> {
    /// How the merge by meaning is to treat a change that ours still lacks. `None` if it may edit as it sees fit.
    pub fn hold(&self, change: Unmerged<'_>) -> Option<Waiver> {
        if change.state() != MergeState::Missed {
            return None;
        }
        if let Some(waiver) = self.hold_for_conflict(change) {
            return Some(waiver);
        }
        if self.layout.is_kustomization() || !self.is_from_shared_template(change) {
            return None;
        }

        // A line of our own that still has the base's value follows upstream.
        if let Unmerged::Field(field) = change
            && [
                field.our_node().place(),
                lines::place_of_value(field.our_node()),
            ]
            .iter()
            .any(|place| changes::is_own_line(place, self.layout, &self.files))
        {
            return None;
        }

        // With every source merged, only our own values or lines can keep a change from showing.
        if self.is_open() {
            Some(Waiver::Suppressed)
        } else {
            Some(Waiver::TurnedDown)
        }
    }

    /// A change to one of the lines in conflict shares the fate of that conflict.
    fn hold_for_conflict(&self, change: Unmerged<'_>) -> Option<Waiver> {
        let Unmerged::Field(field) = change else {
            return None;
        };
        let place = lines::place_of_value(field.our_node());

        let mut files = self.files.iter().filter(|file| !file.is_plain_manifest);
        let file = files.find(|file| file.names().any(|name| name == place.file.name))?;
        let mut conflicts = file.merge.conflicts.iter().enumerate();
        let (position, conflict) =
            conflicts.find(|(_, it)| lines::has_line(&it.ours, lines::line_at(&place)))?;
        if file.rendered_conflicts.contains(&position) {
            return None;
        }

        match conflict.winner {
            Some(_) => Some(Waiver::TurnedDown),
            None => Some(Waiver::Suppressed),
        }
    }

    /// Whether the object of a change comes from a template that upstream and ours both have, or are both to have.
    fn is_from_shared_template(&self, change: Unmerged<'_>) -> bool {
        let template = template_of(change.object());

        let (key, file) = if let Unmerged::NewObject(_) = change {
            let mut upstream = self.layout.upstream.iter();
            let Some((key, _)) = upstream.find(|(_, file)| file.name == template) else {
                return false;
            };
            let has_key = |file: &&FileChange| file.merge.upstream_path.as_ref() == Some(key);
            (key.clone(), self.files.iter().find(has_key))
        } else {
            let has_name = |file: &&FileChange| file.names().any(|name| name == template);
            (
                self.layout.key_of(&template),
                self.files.iter().find(has_name),
            )
        };

        match file {
            _ if self.layout.is_plain_manifest(&key) => false,
            Some(file) => {
                let is_for_meaning =
                    file.left_out == Some(Reason::Decision) && !file.is_turned_down;
                !is_for_meaning && file.merge.action != Action::Dropped
            }
            None => self.layout.upstream.contains_key(&key),
        }
    }
}

fn template_of(object: &Object) -> String {
    object.at("kind").place().file.name.clone()
}
