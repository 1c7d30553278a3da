//! Builds our merged files, and holds the result to the laws of a merge.
//!
//! A merge by lines keeps our lines, but not always their effect: upstream may rename a value that we set, or an object
//! that we patch. Only a render shows that. A render also shows changes that upstream's own does not, in the branches
//! that our values switch on, and these are no fault.

use foldhash::{HashMap, HashSet};

use super::changes::{self, FileChange};
use super::layout::Layout;
use super::pending::Pending;
use super::reason::Reason;
use super::undone::{gets_back_what_we_dropped, loses_own_value};
use crate::diff::{self, Comparison, MergeState};
use crate::edit::{Revision, SpliceIndex};
use crate::engine::edit::draft::Draft;
use crate::engine::edit::laws::is_identical;
use crate::engine::edit::omissions::versions;
use crate::engine::edit::pair::Merge;
use crate::engine::edit::readers::DependentBuilds;
use crate::engine::edit::refusals::Server;
use crate::engine::edit::strays::OwnChanges;
use crate::failure::Result;
use crate::finding::{Finding, Severity};
use crate::model::{Crds, Family, Object};
use crate::policy::Waiver;
use crate::read::Loaded;
use crate::sync::Unmerged;

pub struct Fault {
    pub reason: Reason,
    /// The names of the files that most likely cause it.
    pub suspects: Vec<String>,
}

impl Fault {
    fn in_object(reason: Reason, object: &Object) -> Self {
        let suspects = vec![object.at("kind").place().file.name.clone()];
        Self { reason, suspects }
    }

    fn of_finding(reason: Reason, finding: &Finding) -> Self {
        let suspects = vec![finding.place.file.name.clone()];
        Self { reason, suspects }
    }
}

pub struct Judge<'j> {
    pub merge: &'j Merge<'j>,
    pub layout: &'j Layout,
    pub pending: &'j Pending<'j>,
    pub readers: DependentBuilds<'j>,
}

impl<'j> Judge<'j> {
    /// What is wrong with our files once they have these edits.
    pub fn faults(&mut self, files: &[FileChange]) -> Vec<Fault> {
        let revision = changes::applied(files, &self.pending.draft.revision);
        let Ok(draft) = self.draft(&revision) else {
            return vec![Fault {
                reason: Reason::DoesNotBuild,
                suspects: Vec::new(),
            }];
        };

        let before = self.pending.draft.ours();
        let after = draft.ours();
        if let Some(failure) = self.new_failure(before, after) {
            return vec![Fault::of_finding(Reason::DoesNotBuild, failure)];
        }

        let crds = self.merge.crds_with(after);
        let settings = &self.merge.job.ours.settings;
        let context = diff::Context::new(&before.bundle, &after.bundle, &crds, settings).unmapped();
        let result = diff::compare(&before.bundle, &after.bundle, &context);

        let mut faults = self.overruled_decisions(&draft);
        faults.extend(self.untracked_changes(&result));
        faults.extend(self.undone_differences(&result, files, &crds));

        let server = Server {
            settings,
            crds: &crds,
            upstream: Some(&self.merge.upstream.bundle),
        };
        for (object, _) in server.new_refusals(&result, [&before.bundle, &after.bundle]) {
            faults.push(Fault::in_object(Reason::Refused, object));
        }

        if faults.is_empty() {
            faults = self.broken_readers(files, &revision, &result, &crds);
        }
        faults
    }

    /// The numbers of upstream's changes that ours lacked, and has with this revision.
    pub fn taken_changes(&self, revision: &Revision) -> Result<Vec<usize>> {
        let open = self.open_changes(&self.draft(revision)?);
        let pending = self.pending.changes.iter().flat_map(|it| it.causes());

        Ok(pending.filter(|cause| !open.contains(cause)).collect())
    }

    pub fn draft(&self, revision: &Revision) -> Result<Draft<'j>> {
        let Merge {
            job,
            ours,
            workspace,
            ..
        } = self.merge;
        Draft::first(job, ours, revision.clone(), &workspace.definitions)
    }

    fn open_changes(&self, draft: &Draft<'_>) -> HashSet<usize> {
        self.merge
            .three_way(draft, self.pending.base_to_upstream, |three_way, _| {
                Unmerged::all(three_way)
                    .iter()
                    .flat_map(|it| it.causes())
                    .collect()
            })
    }

    /// What keeps a build from being read, or a fault in its text, such as a repeated key, that upstream does not have.
    fn new_failure<'l>(&self, before: &Loaded, after: &'l Loaded) -> Option<&'l Finding> {
        let is_known = |finding: &Finding| {
            let mut known = before.findings.iter().chain(&self.merge.upstream.findings);
            known.any(|other| other.rule == finding.rule)
        };
        let is_new_error = |it: &&Finding| it.severity == Severity::Error && !is_known(it);

        after
            .unread()
            .next()
            .or(after.findings.iter().find(is_new_error))
    }

    fn overruled_decisions(&self, draft: &Draft<'_>) -> Vec<Fault> {
        let mut decided = Vec::new();
        for (&change, &waiver) in self.pending.changes.iter().zip(self.pending.waivers) {
            let is_decided = match change {
                // Dropping a line from a kustomization is no conflict, though we changed the object that it names.
                Unmerged::RemovedObject(removed)
                    if removed.is_changed && self.layout.is_kustomization() =>
                {
                    true
                }
                _ if change.state() == MergeState::Missed => waiver != Waiver::None,
                _ => waiver == Waiver::TurnedDown,
            };
            if is_decided {
                decided.push(change);
            }
        }
        if decided.is_empty() {
            return Vec::new();
        }

        let open = self.open_changes(draft);
        decided.retain(|change| !change.causes().iter().any(|cause| open.contains(cause)));

        let fault = |change: Unmerged<'_>| Fault::in_object(Reason::Decision, change.object());
        decided.into_iter().map(fault).collect()
    }

    /// The objects that the pair's `track` leaves out, and that would come or change.
    fn untracked_changes(&self, result: &Comparison<'_>) -> Vec<Fault> {
        let tracked = &self.merge.job.ours.settings.mapping.tracked;
        if tracked.is_everything() {
            return Vec::new();
        }

        let mut changed: Vec<Family<'_>> = result.added.clone();
        for pair in &result.pairs {
            if pair.differences.iter().any(|it| !it.path.is_version_mark()) {
                changed.push(pair.new);
            }
        }

        let mut faults = Vec::new();
        for family in changed {
            let object = &family[0];
            let mut originals = self.merge.upstream.bundle.objects().iter();
            let is_untracked = |original: &Object| {
                let is_same = original.kind() == object.kind() && original.name() == object.name();
                is_same && !tracked.includes(&original.identity)
            };
            if originals.any(is_untracked) {
                faults.push(Fault::in_object(Reason::Decision, object));
            }
        }
        faults
    }

    /// The values of ours that would be lost, and what we dropped and would get back.
    fn undone_differences(
        &self,
        result: &Comparison<'_>,
        files: &[FileChange],
        crds: &Crds<'_>,
    ) -> Vec<Fault> {
        let mut releases = HashMap::default();
        for object in versions(self.pending.base_to_upstream, self.pending.upstream_to_ours) {
            releases.insert(object.ours.as_ptr(), (object.base, object.upstream));
        }

        let mut faults = Vec::new();
        for pair in &result.pairs {
            if pair.is_doubtful || is_identical(pair.old, pair.new) {
                continue;
            }

            let is_undone = match releases.get(&pair.old.as_ptr()) {
                Some(&(base, upstream)) => gets_back_what_we_dropped(pair, base, upstream, crds),
                None => false,
            };
            if is_undone || loses_own_value(pair, self.layout, files) {
                faults.push(Fault::in_object(Reason::UndoesOurs, &pair.old[0]));
            }
        }
        faults
    }

    /// The other builds that read a merged file, and would fail or lose something of ours.
    fn broken_readers(
        &mut self,
        files: &[FileChange],
        revision: &Revision,
        own_result: &Comparison<'_>,
        crds: &Crds<'_>,
    ) -> Vec<Fault> {
        let edited = files.iter().filter(|file| file.edit.is_some());
        let names: Vec<&str> = edited.flat_map(FileChange::names).collect();
        let settings = &self.merge.job.ours.settings;
        let upstream = Some(&self.merge.upstream.bundle);
        let own = OwnChanges::new(own_result, crds, SpliceIndex::new(&[]), upstream);

        // A build that upstream has too, such as a chart with its test values, follows upstream and may be gone.
        let layout = self.layout;
        self.readers
            .pass_over(|path| layout.base.contains_key(&layout.our_root.key_of(path)));

        let mut faults = Vec::new();
        for reader in self
            .readers
            .rebuilt(&names, &self.pending.draft.revision, revision)
        {
            if let Some(failure) = reader.after.failed_builds().next() {
                faults.push(Fault::of_finding(Reason::BreaksOtherBuild, failure));
                continue;
            }

            let (old, new) = (&reader.before.bundle, &reader.after.bundle);
            let context = diff::Context::new(old, new, crds, settings).unmapped();
            for pair in &diff::compare(old, new, &context).pairs {
                let strays = reader.is_kustomization && own.has_strays_in(pair);
                if strays || loses_own_value(pair, self.layout, files) {
                    faults.push(Fault::in_object(Reason::BreaksOtherBuild, &pair.old[0]));
                }
            }
        }
        faults
    }
}
