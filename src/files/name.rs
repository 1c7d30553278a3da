//! What reports call a file: its path, after `git:REV:` if it is a commit's.

use std::path::{Path, PathBuf};

use crate::paths::{absolute, aliases, display_name, relative};

pub const STDIN_NAME: &str = "<stdin>";

/// The revision and path of `git:REV:PATH`. With no revision it is the index.
pub fn split_revision(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix("git:")?.split_once(':')
}

/// Where the file that a name stands for would be in the work tree.
pub fn path_of(name: &str) -> PathBuf {
    absolute(split_revision(name).map_or(name, |(_, path)| path))
}

/// The path from a folder to the file that a name stands for, at whichever commit.
pub fn name_from(folder: &Path, name: &str) -> String {
    if name == STDIN_NAME || aliases::path_of(name).is_some() {
        name.to_owned()
    } else {
        display_name(&relative(folder, &path_of(name)))
    }
}
