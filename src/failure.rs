//! Why kcheck could not do the job. Every failure exits 2.

use std::io;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub message: String,
    pub help: Option<String>,
}

pub type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            help: None,
        }
    }

    pub fn io(verb: &str, name: impl std::fmt::Display, error: &io::Error) -> Self {
        let cause = error.to_string();
        let cause = cause
            .split(" (os error")
            .next()
            .unwrap_or_default()
            .to_lowercase();
        Self::new(format!("cannot {verb} {name}: {cause}"))
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }
}

/// For a program that must outlive a fault of its own. What `work` was changing must not be used after a failure.
pub fn catching_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let internal =
        |_| Err(Failure::new("internal error").help("this is a bug in kcheck: please report it"));
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(internal)
}

#[cfg(test)]
mod tests {
    use rayon::prelude::*;

    use super::*;

    #[test]
    fn a_panic_on_any_thread_becomes_a_failure() {
        let work = || {
            Ok((0..64)
                .into_par_iter()
                .map(|index| [1, 2][index / 20])
                .sum::<i32>())
        };
        assert_eq!(catching_panics(work).unwrap_err().message, "internal error");
        assert_eq!(catching_panics(|| Ok(3)).unwrap(), 3);
    }
}
