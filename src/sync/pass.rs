//! One pass over what is due: which of it to edit now, and why the rest stays.

use foldhash::{HashMap, HashSet};

use super::fields::Fields;
use super::ways::EditSite;
use super::{Scope, Unmerged, Winner, objects, private, text};
use crate::diff::MergeState;
use crate::edit::{Bisector, Editor, Refusal, Splice};
use crate::finding::Change;
use crate::model::Path;
use crate::policy::Waiver;
use crate::text::Place;

/// What the passes so far have learnt.
#[derive(Default)]
pub struct Progress {
    pub bisector: Bisector,
    /// The numbers of upstream's changes that edits have carried in.
    pub(super) taken: HashSet<usize>,
    /// An edit keeps its number from pass to pass.
    numbers: HashMap<EditKey, usize>,
    made: HashSet<usize>,
    /// By the number of upstream's change, the line of a values or vars file that took it.
    pub value_places: HashMap<usize, Place>,
}

/// What tells one edit from another.
#[derive(PartialEq, Eq, Hash)]
enum EditKey {
    /// Upstream's change, where and how ours differs, and the position among the ways to make it.
    Own(usize, Path, Change, usize),
    /// One edit of a value or a named template, however many objects ask for it.
    Shared(String),
}

impl EditKey {
    fn of(due: Unmerged<'_>, way: usize) -> Self {
        Self::Own(due.causes()[0], due.path(), due.change(), way)
    }
}

#[derive(Clone, Copy)]
pub enum Decision {
    /// The change is made, by the edit with this number.
    Edit(usize),
    /// Its turn comes in a later pass.
    Wait,
    /// We chose our side of it.
    Keep,
    /// It is for the user, who may have said so.
    Leave(Waiver),
    Refuse(Refusal),
}

pub struct Pass<'a> {
    pub decisions: Vec<(Unmerged<'a>, Decision)>,
    pub splices: Vec<Splice>,
    /// The old and new text of each value that it changes for the sake of an expression.
    pub assigned: Vec<(String, String)>,
    value_places: Vec<(usize, Place)>,
}

impl<'a> Pass<'a> {
    pub fn plan(
        dues: &[Unmerged<'a>],
        waivers: &[Waiver],
        scope: &Scope<'a>,
        mut editor: Editor<'a>,
        progress: &mut Progress,
    ) -> Self {
        let (mut fields, mut kin) = (Fields::default(), objects::Siblings::default());
        let mut decisions: Vec<(Unmerged<'a>, Decision)> = Vec::with_capacity(dues.len());
        // Items are moved once they have been edited, so those come first.
        let (reorderings, others): (Vec<_>, Vec<_>) = dues
            .iter()
            .zip(waivers)
            .partition(|(due, _)| due.is_reordering());
        let (mut edited, mut assigned, mut value_places) =
            (HashSet::default(), Vec::new(), Vec::new());
        let mut repeats = HashMap::<Path, usize>::default();
        dues.iter()
            .for_each(|due| *repeats.entry(due.path()).or_default() += 1);
        for (&due, &waiver) in others.into_iter().chain(reorderings) {
            let (object, path) = (due.object(), due.path());
            let winner = scope.take.filter(|(_, selection)| {
                due.state() == MergeState::Conflict && selection.includes(&object.identity, &path)
            });
            let winner = winner
                .map(|(winner, _)| winner)
                .filter(|_| !due.is_doubtful());
            let is_repeated = repeats[&path] > 1;
            let mut make = |editor: &mut Editor<'a>, progress: &mut Progress| {
                let mut refusal = None;
                for (index, way) in EditSite::all(due, is_repeated, scope).iter().enumerate() {
                    let deed = way
                        .shared_deed(due)
                        .map_or_else(|| EditKey::of(due, index), EditKey::Shared);
                    let number = progress.number(deed);
                    if progress.bisector.is_postponed(number) {
                        return Decision::Wait;
                    }
                    let made = progress
                        .bisector
                        .refusal(number)
                        .inspect_err(|why| refusal = Some(*why))
                        .and_then(|()| {
                            editor.numbered(number, |editor| match (due, way) {
                                (Unmerged::Field(pending), _)
                                    if private::would_be_copied(pending, way) =>
                                {
                                    Err(private::PRIVATE_VALUE)
                                }
                                (Unmerged::Field(pending), EditSite::InPlace) => {
                                    fields.take(pending, winner, scope, editor)
                                }
                                (Unmerged::Field(pending), _) => way.make(pending, scope, editor),
                                (Unmerged::NewObject(new), _) => kin.add(new, scope, editor),
                                (Unmerged::RemovedObject(removed), _) => {
                                    objects::remove(removed.ours, scope, editor)
                                }
                            })
                        });
                    match made {
                        Ok(()) => {
                            value_places
                                .extend(way.value_place().map(|place| (due.causes()[0], place)));
                            if let EditSite::Values(all) = way {
                                assigned
                                    .extend(all.iter().map(|it| (it.was.clone(), it.now.clone())));
                            }
                            return Decision::Edit(number);
                        }
                        Err(why) => refusal = refusal.or(Some(why)),
                    }
                }
                refusal
                    .filter(|_| due.state() != MergeState::Expression)
                    .map_or(Decision::Leave(waiver), Decision::Refuse)
            };
            let number = progress.number(EditKey::of(due, 0));
            let decision = match (due.state(), winner) {
                _ if waiver == Waiver::TurnedDown => Decision::Keep,
                (MergeState::Conflict, None) => Decision::Leave(waiver),
                (MergeState::Missed | MergeState::Expression, _)
                    if waiver != Waiver::None || due.is_doubtful() =>
                {
                    Decision::Leave(waiver)
                }
                // No render shows that it has been made.
                (MergeState::Expression, _)
                    if progress.value_places.contains_key(&due.causes()[0]) =>
                {
                    Decision::Leave(waiver)
                }
                _ if due.is_reordering() && edited.contains(&object.identity) => Decision::Wait,
                // The rest of a long text is still to be taken.
                (_, Some(Winner::Ours)) => match due {
                    Unmerged::Field(pending)
                        if text::needs_merging(pending) && !progress.made.contains(&number) =>
                    {
                        make(&mut editor, progress)
                    }
                    _ => Decision::Keep,
                },
                _ => make(&mut editor, progress),
            };
            edited.extend(matches!(decision, Decision::Edit(_)).then_some(&object.identity));
            decisions.push((due, decision));
        }
        Self {
            decisions,
            splices: editor.finish(),
            assigned,
            value_places,
        }
    }

    /// What it would edit if it could.
    pub fn refused(&self) -> impl Iterator<Item = Unmerged<'a>> {
        self.decisions
            .iter()
            .filter(|(_, it)| matches!(it, Decision::Refuse(_) | Decision::Wait))
            .map(|(due, _)| *due)
    }

    /// What it edits, each with its number.
    pub fn edits(&self) -> impl Iterator<Item = (Unmerged<'a>, usize)> + Clone {
        self.decisions.iter().filter_map(|(due, it)| {
            if let Decision::Edit(number) = it {
                Some((*due, *number))
            } else {
                None
            }
        })
    }
}

impl Progress {
    fn number(&mut self, deed: EditKey) -> usize {
        let count = self.numbers.len();
        *self.numbers.entry(deed).or_insert(count)
    }

    /// Notes that a pass has been proven. `open` are the changes left after it, for an edit may carry in others too.
    pub fn keep(&mut self, pass: &Pass<'_>, open: &HashSet<usize>) {
        let is_open = |due: &&Unmerged<'_>| due.state() != MergeState::Expression;
        let before = pass
            .decisions
            .iter()
            .map(|(due, _)| due)
            .filter(is_open)
            .flat_map(|due| due.causes());
        self.taken
            .extend(before.filter(|cause| !open.contains(cause)));
        self.taken.extend(
            pass.edits()
                .filter(|(due, _)| !is_open(&due))
                .flat_map(|(due, _)| due.causes()),
        );
        self.value_places.extend(pass.value_places.iter().cloned());
        self.made.extend(pass.edits().map(|(_, number)| number));
    }
}
