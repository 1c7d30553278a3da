//! A file or folder that belongs to a tree and was not read. What it holds is unknown, and not gone.

use std::path::{Path, PathBuf};

use super::{View, path_of};
use crate::paths;

#[derive(Clone)]
pub struct Gap {
    pub view: View,
    pub path: PathBuf,
    /// What reports call it.
    pub name: String,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Excluded,
    Ignored,
    DeadLink,
    LfsPointer,
    Submodule,
    Sparse,
}

impl Gap {
    pub fn new(view: &View, path: &Path, cause: Cause) -> Self {
        Self {
            view: view.clone(),
            path: path.to_owned(),
            name: view.name(path),
            cause,
        }
    }

    /// Whether a file lies in it. `name` is as a report gives it, at whichever commit.
    pub fn holds(&self, name: &str) -> bool {
        path_of(name).starts_with(paths::absolute(&self.path))
    }
}

impl Cause {
    /// Whether the user left it out, so that it could still be read.
    pub fn is_hidden(self) -> bool {
        matches!(self, Self::Excluded | Self::Ignored)
    }

    pub fn reason(self) -> &'static str {
        match self {
            Self::Excluded => "excluded in the config file",
            Self::Ignored => "git ignores it",
            Self::DeadLink => "a symbolic link that leads nowhere",
            Self::LfsPointer => "a Git LFS pointer",
            Self::Submodule => "a submodule that was not fetched",
            Self::Sparse => "outside the sparse checkout",
        }
    }

    /// What makes it readable.
    pub fn remedy(self) -> &'static str {
        match self {
            Self::Excluded => "take it out of exclude",
            Self::Ignored => "add it to git",
            Self::DeadLink => "mend the link",
            Self::LfsPointer => "run `git lfs pull`, or keep the file itself in git",
            Self::Submodule => "run `git submodule update --init`, and fetch its history",
            Self::Sparse => "add it with `git sparse-checkout add`",
        }
    }
}
