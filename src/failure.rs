//! Why kcheck could not do the job. Every failure exits 2.

use std::io;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub message: String,
    pub help: Option<String>,
}

pub type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None }
    }

    pub fn io(verb: &str, name: impl std::fmt::Display, error: &io::Error) -> Self {
        let cause = error.to_string();
        let cause = cause.split(" (os error").next().unwrap_or_default().to_lowercase();
        Self::new(format!("cannot {verb} {name}: {cause}"))
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}
