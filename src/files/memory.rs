//! The answers that a run has had about its files. A thousand builds may share one base, and each would ask anew.

use std::any::Any;
use std::ffi::{OsStr, OsString};
use std::sync::{PoisonError, RwLock};

use foldhash::HashMap;

/// The name of a question, such as "real path". All its answers have one type.
pub type Question = &'static str;

type Answers = HashMap<OsString, Box<dyn Any + Send + Sync>>;

#[derive(Default)]
pub struct Memory(RwLock<HashMap<Question, Answers>>);

impl Memory {
    /// The answer about `subject`, from `find` if there is none yet.
    ///
    /// No thread waits for another's answer, since `find` may need the thread pool.
    pub fn answer<T>(&self, question: Question, subject: &OsStr, find: impl FnOnce() -> T) -> T
    where
        T: Clone + Send + Sync + 'static,
    {
        match self.known(question, subject) {
            Some(known) => known,
            None => self.keep(question, subject, find()),
        }
    }

    /// Of two answers the first stands, and is returned.
    pub fn keep<T>(&self, question: Question, subject: &OsStr, found: T) -> T
    where
        T: Clone + Send + Sync + 'static,
    {
        let mut questions = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let answers = questions.entry(question).or_default();
        let first = answers
            .entry(subject.to_owned())
            .or_insert_with(|| Box::new(found.clone()));
        first.downcast_ref().cloned().unwrap_or(found)
    }

    pub fn known<T: Clone + 'static>(&self, question: Question, subject: &OsStr) -> Option<T> {
        let questions = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let answer = questions.get(question)?.get(subject)?;
        answer.downcast_ref().cloned()
    }
}
