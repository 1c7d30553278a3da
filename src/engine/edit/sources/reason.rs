//! The reasons for which a sync leaves a source file as it is, although upstream changed it.

/// Why a merged file is not written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    /// It would make a change that the user has turned down or does not track, or that is the user's to decide.
    Decision,
    DoesNotBuild,
    UndoesOurs,
    Refused,
    BreaksOtherBuild,
    NotOurs,
}

impl Reason {
    /// Words that follow "because".
    pub fn words(self) -> &'static str {
        match self {
            Self::Decision => "we have turned it down",
            Self::DoesNotBuild => "ours would no longer build",
            Self::UndoesOurs => "a difference of our own would be lost",
            Self::Refused => "the API server would refuse the result",
            Self::BreaksOtherBuild => {
                "another build reads that file, and would break or lose a value of ours"
            }
            Self::NotOurs => "its file is private, is no text, or is not one of ours",
        }
    }
}
