//! The user's helm, set up to download and nothing else.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use super::attempt;
use crate::failure::{Failure, Result};
use crate::program::{self, Scratch};

/// It has the user's logins, but none of their plugins, and its caches are in `scratch`. So no address can start a
/// plugin, and no stale or damaged file of Helm's own cache is taken for a download.
pub fn command(scratch: &Scratch) -> Command {
    let mut command = program::outside_repository("helm");
    command.env("HELM_PLUGINS", scratch.path().join("plugins"));
    command.env("HELM_CONTENT_CACHE", scratch.path().join("content"));
    command.env("HELM_REPOSITORY_CACHE", scratch.path());
    command.env_remove("HELM_DEBUG");
    command
}

/// Runs `helm pull`, with the flags that `add_flags` adds, and returns the package.
pub fn pull(
    scratch: &Scratch,
    reference: &str,
    timeout: Duration,
    add_flags: impl Fn(&mut Command),
) -> Result<Vec<u8>> {
    let destination = Scratch::new()?;
    let mut command = command(scratch);
    command.args(["pull", "--destination"]);
    command.arg(destination.path());
    add_flags(&mut command);
    attempt::run(command.args(["--", reference]), &[], timeout)?;

    let mut files = fs::read_dir(destination.path()).into_iter().flatten();
    match files.next() {
        Some(Ok(file)) => attempt::read_download(&file.path()),
        _ => Err(Failure::new("helm downloaded nothing")),
    }
}

/// Fails for a name that would change the meaning of the address that it is put in.
pub fn require_plain_name(name: &str) -> Result<()> {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\w[\w.+-]*(/\w[\w.+-]*)*$").unwrap());

    if NAME.is_match(name) {
        Ok(())
    } else {
        Err(Failure::new("that is not the name of a chart"))
    }
}
