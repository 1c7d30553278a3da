//! One pass over what is due: which of it to edit now, and why the rest stays.

use foldhash::{HashMap, HashSet};

use super::fields::Fields;
use super::{Due, Scope, Winner, objects, text};
use crate::diff::Uptake;
use crate::edit::{Editor, Refusal, Splice, Suspects};
use crate::finding::Change;
use crate::model::Path;
use crate::policy::Stance;

/// What the passes so far have learnt.
#[derive(Default)]
pub struct Progress {
    pub suspects: Suspects,
    /// The numbers of upstream's changes that edits have carried in.
    pub(super) taken: HashSet<usize>,
    /// An edit keeps its number from pass to pass.
    numbers: HashMap<(usize, Path, Change), usize>,
    made: HashSet<usize>,
}

#[derive(Clone, Copy)]
pub enum Decision {
    /// With its number.
    Edit(usize),
    /// Its turn comes in a later pass.
    Wait,
    /// We chose our side of it.
    Keep,
    /// It is for the user, who may have said so.
    Leave(Stance),
    Refuse(Refusal),
}

pub struct Pass<'a> {
    pub decisions: Vec<(Due<'a>, Decision)>,
    pub splices: Vec<Splice>,
}

impl<'a> Pass<'a> {
    pub fn plan(
        dues: &[Due<'a>],
        stances: &[Stance],
        scope: &Scope<'a>,
        mut editor: Editor<'a>,
        progress: &mut Progress,
    ) -> Self {
        let (mut fields, mut kin) = (Fields::default(), objects::Kin::default());
        let mut decisions: Vec<(Due<'a>, Decision)> = Vec::with_capacity(dues.len());
        // Items are moved once they have been edited, so those come first.
        let (reorderings, others): (Vec<_>, Vec<_>) =
            dues.iter().zip(stances).partition(|(due, _)| due.is_reordering());
        let mut edited = HashSet::default();
        for (&due, &stance) in others.into_iter().chain(reorderings) {
            let (object, path) = (due.object(), due.path());
            let winner = scope.take.filter(|(_, selection)| {
                due.verdict() == Uptake::Conflict && selection.includes(&object.identity, &path)
            });
            let winner = winner.map(|(winner, _)| winner).filter(|_| !due.is_doubtful());
            let count = progress.numbers.len();
            let number = *progress.numbers.entry((due.causes()[0], path, due.change())).or_insert(count);
            let mut make = |editor: &mut Editor<'a>| {
                progress.suspects.refusal(number)?;
                editor.numbered(number, |editor| match due {
                    Due::Field(pending) => fields.take(pending, winner, scope, editor),
                    Due::New(new) => kin.add(new.upstream, scope, editor),
                    Due::Leftover(leftover) => objects::remove(leftover.ours, scope, editor),
                })
            };
            let decision = match (due.verdict(), winner) {
                _ if stance == Stance::TurnedDown => Decision::Keep,
                (Uptake::Expression, _) | (Uptake::Conflict, None) => Decision::Leave(stance),
                (Uptake::Missed, _) if stance != Stance::None || due.is_doubtful() => Decision::Leave(stance),
                _ if progress.suspects.is_postponed(number) => Decision::Wait,
                _ if due.is_reordering() && edited.contains(&object.identity) => Decision::Wait,
                // The rest of a long text is still to be taken.
                (_, Some(Winner::Ours)) => match due {
                    Due::Field(pending) if text::needs_merging(pending) && !progress.made.contains(&number) => {
                        make(&mut editor).map_or_else(Decision::Refuse, |()| Decision::Edit(number))
                    }
                    _ => Decision::Keep,
                },
                _ => make(&mut editor).map_or_else(Decision::Refuse, |()| Decision::Edit(number)),
            };
            edited.extend(matches!(decision, Decision::Edit(_)).then_some(&object.identity));
            decisions.push((due, decision));
        }
        Self { decisions, splices: editor.finish() }
    }

    /// What it would edit if it could.
    pub fn refused(&self) -> impl Iterator<Item = Due<'a>> {
        self.decisions.iter().filter(|(_, it)| matches!(it, Decision::Refuse(_) | Decision::Wait)).map(|(due, _)| *due)
    }

    /// What it edits, each with its number.
    pub fn edits(&self) -> impl Iterator<Item = (Due<'a>, usize)> + Clone {
        self.decisions
            .iter()
            .filter_map(|(due, it)| if let Decision::Edit(number) = it { Some((*due, *number)) } else { None })
    }
}

impl Progress {
    /// Notes that a pass has been proven. `after` is what is due with its edits, which may carry in other changes too.
    pub fn keep(&mut self, pass: &Pass<'_>, after: &[Due<'_>]) {
        let is_open = |due: &&Due<'_>| due.verdict() != Uptake::Expression;
        let open: HashSet<usize> = after.iter().filter(is_open).flat_map(|due| due.causes()).collect();
        let before = pass.decisions.iter().map(|(due, _)| due).filter(is_open).flat_map(|due| due.causes());
        self.taken.extend(before.filter(|cause| !open.contains(cause)));
        self.made.extend(pass.edits().map(|(_, number)| number));
        self.suspects.resume();
    }
}
