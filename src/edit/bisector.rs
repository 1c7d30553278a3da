//! Finds the edits that do harm among many, in a number of tries that does not grow with them.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::patch::by_file;
use super::{Refusal, Splice};
use crate::model::{Node, Provenance};

const UNPROVEN: Refusal = Refusal("the edit did not read back as planned");

/// Past this many failed tries, all that are still in doubt are left out together.
const MOST_TRIES: usize = 24;

/// Something that came out wrong, with the numbers of the edits that may have caused it.
pub struct VerifyError {
    pub edits: Vec<usize>,
    pub why: Option<Refusal>,
}

impl VerifyError {
    /// No edit can be named as the cause, so all those of the pass are suspects.
    pub fn unexplained() -> Self {
        Self {
            edits: Vec::new(),
            why: None,
        }
    }
}

pub fn require_none(errors: Vec<VerifyError>) -> Result<(), Vec<VerifyError>> {
    if errors.is_empty() {
        Ok(())
    } else {
        Err(errors)
    }
}

/// Finds the edits at a place.
pub struct SpliceIndex<'a>(HashMap<&'a str, Vec<&'a Splice>>);

impl<'a> SpliceIndex<'a> {
    pub fn new(splices: &'a [Splice]) -> Self {
        Self(
            by_file(splices)
                .map(|splices| (&splices[0].file.name[..], splices))
                .collect(),
        )
    }

    /// The edits that lie in a node's unedited text. An alias has the text of its anchor.
    pub fn edits_in(&self, node: Node<'_>) -> Vec<usize> {
        let node = Node::new(node.document(), node.id());
        let place = match &node.document().provenance {
            Provenance::Built(tracer) => tracer.source(node).map_or_else(
                || node.place(),
                |it| it.document().provenance.place(it.span()),
            ),
            provenance => provenance.place(node.span()),
        };
        self.edits_at(&place.file.name, &place.range())
    }

    pub fn edits_at(&self, file: &str, range: &Range<usize>) -> Vec<usize> {
        let splices = self.0.get(file).map_or(&[][..], Vec::as_slice);
        let rest = &splices[splices.partition_point(|it| it.range.end < range.start)..];
        rest.iter()
            .take_while(|it| it.range.start <= range.end.saturating_add(1))
            .map(|it| it.edit)
            .collect()
    }
}

#[derive(Default)]
pub struct Bisector {
    spoiled: HashMap<usize, Refusal>,
    /// Left out of the next try, to tell them from the others.
    postponed: HashSet<usize>,
    failures: usize,
}

impl Bisector {
    /// Why an edit is not to be made at all.
    pub fn refusal(&self, edit: usize) -> Result<(), Refusal> {
        self.spoiled
            .get(&edit)
            .map_or(Ok(()), |refusal| Err(*refusal))
    }

    pub fn is_postponed(&self, edit: usize) -> bool {
        self.postponed.contains(&edit)
    }

    /// Says whether any edit was waiting for its turn.
    pub fn resume(&mut self) -> bool {
        !std::mem::take(&mut self.postponed).is_empty()
    }

    /// Forgets all failures, as a new run would. Says whether any edit had been left out.
    pub fn forgive(&mut self) -> bool {
        !std::mem::take(self).spoiled.is_empty()
    }

    /// A lone suspect is guilty. Of several, half wait, for all the damage at once. `tried` stand in for none named.
    pub fn blame(&mut self, mut errors: Vec<VerifyError>, tried: &[usize]) {
        self.failures += 1;
        for it in &mut errors {
            it.edits.sort_unstable();
            it.edits.dedup();
        }
        errors.sort_by_key(|it| (it.edits.is_empty(), it.edits.len()));
        let mut handled = HashSet::<usize>::default();
        for VerifyError { edits, why } in &errors {
            let edits = if edits.is_empty() { tried } else { edits };
            if edits.len() == tried.len() && !handled.is_empty()
                || edits.iter().any(|edit| handled.contains(edit))
            {
                continue;
            }
            handled.extend(edits);
            match edits.len() == 1 || self.failures > MOST_TRIES {
                true => self
                    .spoiled
                    .extend(edits.iter().map(|edit| (*edit, why.unwrap_or(UNPROVEN)))),
                false => self.postponed.extend(&edits[edits.len() / 2..]),
            }
        }
    }
}
