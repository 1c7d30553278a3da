//! Lets a run that edits nothing ask each question about a file only once.
//!
//! Such a run is *settled*. Any other, as in an editor or a sync, reads the files anew each time.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::memory::{Memory, Question};
use super::view::View;
use crate::{cache, paths};

/// The folder of downloads. It may gain files in the middle of a run, so nothing about it is remembered.
static STORE: LazyLock<Option<PathBuf>> = LazyLock::new(cache::remote_folder);

impl View {
    /// From here on, the run takes the user's files to stay as they are.
    pub fn settle(&self) {
        self.run.memory.get_or_init(Memory::default);
    }

    /// Whether the run is settled and this view has no edits. Only then does `remember` keep its answers.
    pub fn is_settled(&self) -> bool {
        self.is_run_settled() && self.edits.is_empty() && self.removed.is_empty()
    }

    pub(super) fn is_run_settled(&self) -> bool {
        self.run.memory.get().is_some()
    }

    /// What `find` works out from this view's files about `subject`.
    pub fn remember<T>(&self, question: Question, subject: &str, find: impl FnOnce() -> T) -> T
    where
        T: Clone + Send + Sync + 'static,
    {
        match self.memory().filter(|_| self.is_settled()) {
            Some(memory) => {
                // An answer may hold names, and two views of one commit may name its files differently.
                let subject = format!("{} {:?} {subject}", self.label, self.top);
                memory.answer(question, OsStr::new(&subject), find)
            }
            None => find(),
        }
    }

    /// Like `remember`, for a fact about one path that neither edits nor names change.
    pub(super) fn remember_fact<T>(
        &self,
        question: Question,
        path: &Path,
        find: impl FnOnce() -> T,
    ) -> T
    where
        T: Clone + Send + Sync + 'static,
    {
        let Some(memory) = self.memory().filter(|_| self.is_run_settled()) else {
            return find();
        };

        if let Some(known) = memory.known(question, path.as_os_str()) {
            return known;
        }
        if is_in_store(path) {
            return find();
        }
        memory.keep(question, path.as_os_str(), find())
    }

    /// What `remember_fact` has kept, if anything.
    pub(super) fn recall_fact<T>(&self, question: Question, path: &Path) -> Option<T>
    where
        T: Clone + 'static,
    {
        self.memory()?.known(question, path.as_os_str())
    }

    /// A commit has a memory in any run, since its folders' real paths never change.
    pub(super) fn memory(&self) -> Option<&Memory> {
        match &self.snapshot {
            Some(snapshot) => Some(&snapshot.memory),
            None => self.run.memory.get(),
        }
    }
}

fn is_in_store(path: &Path) -> bool {
    let store = STORE.as_ref();
    store.is_some_and(|store| paths::absolute(path).starts_with(store))
}
