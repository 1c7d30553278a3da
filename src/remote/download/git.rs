//! Downloads one revision of a git repository, with its submodules, as kustomize does for a remote base.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use super::attempt::{self, with_retries};
use super::curl;
use crate::failure::{Failure, Result};
use crate::program::{self, Scratch};
use crate::remote::input::RemoteInput;
use crate::remote::store::{self, Held, Record};
use crate::remote::{address, tree};

const NETWORK_TRANSPORTS: &str = "https:http:ssh:git";

/// These win over the repository's own attributes, which could otherwise choose a filter program.
const ATTRIBUTES: &str = "* -filter -text -ident\n";

struct Checkout {
    folder: Scratch,
    /// What git copies into each repository that it makes, in place of the user's template and its hooks.
    template: Scratch,
    timeout: Duration,
}

pub fn download(url: &str, revision: &str, timeout: Duration) -> Result<()> {
    // No flag, and no refspec that writes or matches many.
    static REVISION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(\w[\w./@+=-]*)?$").unwrap());

    require_git_address(url)?;
    if !REVISION.is_match(revision) {
        return Err(Failure::new("that is no branch, tag or commit"));
    }

    let checkout = Checkout::new(timeout)?;
    checkout.run(&["init", "--quiet"])?;
    checkout.run(&["remote", "add", "--", "origin", url])?;

    let wanted = if revision.is_empty() {
        "HEAD"
    } else {
        revision
    };
    let fetch = ["fetch", "--quiet", "--depth=1", "--", "origin", wanted];
    let references = format!("{url}/info/refs?service=git-upload-pack");
    with_retries(
        || checkout.run(&fetch),
        || curl::ask_for_pause(&references, timeout),
    )?;

    let commit = checkout.run(&["rev-parse", "FETCH_HEAD^{commit}"])?;
    let commit = commit.trim();
    let can_move = revision != commit && !checkout.has_fetched_a_tag();
    checkout.run(&["checkout", "--quiet", "--detach", commit])?;
    checkout.add_submodules()?;

    let held = Held {
        content: tree::put(checkout.folder.path())?,
        version: commit.to_owned(),
        can_move,
    };
    let input = RemoteInput::Git {
        url: url.to_owned(),
        revision: revision.to_owned(),
    };
    store::put_record(&input, &Record::Held(held))
}

pub fn tags(url: &str, timeout: Duration) -> Result<Vec<String>> {
    require_git_address(url)?;

    let checkout = Checkout::new(timeout)?;
    checkout.run(&["init", "--quiet"])?;
    let list = || checkout.run(&["ls-remote", "--tags", "--refs", "--", url]);

    let mut tags = Vec::new();
    for line in with_retries(list, || None)?.lines() {
        if let Some((_, tag)) = line.split_once("\trefs/tags/") {
            tags.push(tag.to_owned());
        }
    }
    Ok(tags)
}

fn require_git_address(url: &str) -> Result<()> {
    if address::is_for_git(url) {
        return Ok(());
    }
    Err(Failure::new(
        "it is not an https, http, ssh, git or file address",
    ))
}

impl Checkout {
    fn new(timeout: Duration) -> Result<Self> {
        let template = Scratch::new()?;
        let info = template.path().join("info");
        fs::create_dir(&info).map_err(|error| store::cannot_write(&info, &error))?;
        attempt::write_temporary(&info.join("attributes"), ATTRIBUTES)?;

        Ok(Self {
            folder: Scratch::new()?,
            template,
            timeout,
        })
    }

    fn git(&self, transports: &str) -> Command {
        let mut command = program::outside_repository("git");
        command.current_dir(self.folder.path());
        command.env("GIT_ALLOW_PROTOCOL", transports);
        command.env("GIT_TEMPLATE_DIR", self.template.path());

        // A relative `core.hooksPath` of the user's would name files of the download.
        let no_hooks = self.template.path().join("hooks");
        command.arg("-c");
        command.arg(format!("core.hooksPath={}", no_hooks.display()));

        // Neither git, its credential manager nor ssh may ask a question.
        command.env("GIT_TERMINAL_PROMPT", "0");
        command.env("GCM_INTERACTIVE", "never");
        command.env("SSH_ASKPASS_REQUIRE", "force");
        command.env("SSH_ASKPASS", "false");
        command.env("LC_ALL", "C");
        command
    }

    fn run(&self, arguments: &[&str]) -> Result<String> {
        let mut command = self.git(&format!("{NETWORK_TRANSPORTS}:file"));
        attempt::run(command.args(arguments), &[], self.timeout)
    }

    fn has_fetched_a_tag(&self) -> bool {
        let fetched = fs::read_to_string(self.folder.path().join(".git/FETCH_HEAD"));
        let fetched = fetched.unwrap_or_default();

        let description = fetched.split('\t').nth(2).unwrap_or_default();
        description.starts_with("tag ")
    }

    /// A submodule that is private or gone is left empty: few bases read one, and such a build fails by itself.
    fn add_submodules(&self) -> Result<()> {
        if !self.folder.path().join(".gitmodules").is_file() {
            return Ok(());
        }

        let update = || {
            let mut command = self.git(NETWORK_TRANSPORTS);
            command.args(["submodule", "--quiet", "update", "--init", "--recursive"]);
            attempt::run(command.arg("--depth=1"), &[], self.timeout)
        };
        match with_retries(update, || None) {
            Err(failure) if attempt::may_pass(&failure) || failure.help.is_some() => Err(failure),
            _ => Ok(()),
        }
    }
}
