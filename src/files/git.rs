//! Asks git about the repository. The work tree, the index and the config are left alone.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::failure::{Failure, Result};
use crate::{paths, program};

/// Nothing may be fetched: neither large files, nor what a partial clone lacks. A git that is too old to know
/// `GIT_NO_LAZY_FETCH` is left with no protocol to fetch by.
const OFFLINE_AND_READ_ONLY: [(&str, &str); 4] = [
    ("GIT_LFS_SKIP_SMUDGE", "1"),
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_ALLOW_PROTOCOL", ""),
    ("GIT_OPTIONAL_LOCKS", "0"),
];

#[derive(Clone)]
pub struct Repository {
    pub top: PathBuf,
    git_folder: PathBuf,
    /// git's variables are about the outermost repository, and say nothing of a submodule.
    is_submodule: bool,
    timeout: Duration,
}

/// A file, link or submodule of the index or a commit.
#[derive(Clone)]
pub struct TreeEntry {
    /// From the top, with forward slashes.
    pub path: String,
    pub mode: String,
    pub id: String,
    /// False where git has been told not to look at the work tree, as in a sparse checkout.
    pub is_watched: bool,
    /// A sparse checkout leaves it out of the work tree.
    pub is_sparse: bool,
}

impl TreeEntry {
    /// The file name, without its folder.
    pub fn name(&self) -> &str {
        &self.path[self
            .path
            .bytes()
            .rposition(|byte| byte == b'/')
            .map_or(0, |slash| slash + 1)..]
    }

    pub fn is_link(&self) -> bool {
        self.mode == "120000"
    }

    pub fn is_submodule(&self) -> bool {
        self.mode == "160000"
    }
}

impl Repository {
    /// The repository that the current folder is in. A hook is told where `.git` is and not where the work tree is, so
    /// after a `cd` only a search without those variables finds the top.
    pub fn open(timeout: Duration) -> Result<Self> {
        let named =
            std::env::var_os("GIT_DIR").and_then(|folder| Path::new(&folder).canonicalize().ok());
        let is_named =
            |found: &Self| named.is_none() || named == found.git_folder.canonicalize().ok();
        match Self::search(
            program::outside_repository("git"),
            &paths::absolute("."),
            timeout,
        ) {
            Ok(found) if is_named(&found) => Ok(found),
            _ => Self::search(Command::new("git"), &paths::absolute("."), timeout),
        }
    }

    /// `None` when it is not checked out.
    pub fn submodule(&self, path: &str) -> Result<Option<Self>> {
        let top = self.top.join(path);
        let search = || Self::search(program::outside_repository("git"), &top, self.timeout);
        top.join(".git")
            .exists()
            .then(|| {
                Ok(Self {
                    is_submodule: true,
                    ..search()?
                })
            })
            .transpose()
    }

    fn search(mut git: Command, from: &Path, timeout: Duration) -> Result<Self> {
        let output = run(
            git.current_dir(from)
                .args(["rev-parse", "--absolute-git-dir", "--show-cdup"]),
            &[],
            timeout,
        )?;
        let mut lines = output.lines();
        let git_folder = lines.next().unwrap_or_default().into();
        let top = paths::tidy(&from.join(lines.next().unwrap_or_default()));
        Ok(Self {
            top,
            git_folder,
            is_submodule: false,
            timeout,
        })
    }

    fn command(&self) -> Command {
        let mut git = if self.is_submodule {
            program::outside_repository("git")
        } else {
            Command::new("git")
        };
        git.current_dir(&self.top)
            .env("GIT_DIR", &self.git_folder)
            .env("GIT_WORK_TREE", &self.top);
        git.envs(OFFLINE_AND_READ_ONLY);
        git
    }

    fn ask(&self, arguments: &[&str]) -> Result<String> {
        run(self.command().args(arguments), &[], self.timeout)
    }

    /// The files that change when `HEAD` moves.
    pub fn head_files(&self) -> [PathBuf; 3] {
        ["HEAD", "logs/HEAD", "reftable"].map(|name| self.git_folder.join(name))
    }

    /// The address of each remote.
    pub fn remotes(&self) -> Vec<String> {
        let listed = self
            .ask(&["config", "--get-regexp", r"^remote\..*\.url$"])
            .unwrap_or_default();
        listed
            .lines()
            .filter_map(|line| Some(line.split_once(' ')?.1.to_owned()))
            .collect()
    }

    /// The tree that a revision names, if it names one.
    pub fn resolve(&self, revision: &str) -> Option<String> {
        let tree = self.ask(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{tree}}"),
        ]);
        tree.ok().map(|tree| tree.trim().to_owned())
    }

    /// Where two commits parted. A shallow clone may not know.
    pub fn merge_base(&self, first: &str, second: &str) -> Option<String> {
        self.ask(&["merge-base", "--end-of-options", first, second])
            .ok()
            .map(|id| id.trim().to_owned())
    }

    /// The last commit that changed something under `paths` and not under `left_out`.
    pub fn last_change(&self, paths: &[String], left_out: &[String]) -> Option<String> {
        self.commits(&["--max-count=1", "HEAD"], paths, left_out)
            .pop()
    }

    /// The commits after this one that changed something under `paths`, the oldest first.
    pub fn changes_since(&self, commit: &str, paths: &[String]) -> Vec<String> {
        self.commits(&["--reverse", &format!("{commit}..HEAD")], paths, &[])
    }

    /// Empty where there is no such history, as for a path outside the repository.
    fn commits(&self, range: &[&str], paths: &[String], left_out: &[String]) -> Vec<String> {
        let mut git = self.command();
        git.args(["rev-list", "--abbrev-commit"])
            .args(range)
            .arg("--");
        for (magic, paths) in [("literal", paths), ("literal,exclude", left_out)] {
            git.args(
                paths.iter().map(|path| {
                    format!(":({magic}){}", paths::with_slashes(&paths::absolute(path)))
                }),
            );
        }
        let listed = run(&mut git, &[], self.timeout).unwrap_or_default();
        listed.lines().map(str::to_owned).collect()
    }

    /// The commits that the next one will follow, besides `HEAD`.
    pub fn merged_commits(&self) -> Vec<String> {
        let merged =
            std::fs::read_to_string(self.git_folder.join("MERGE_HEAD")).unwrap_or_default();
        // A merge with no conflict runs its hook before it writes that file.
        let announced = std::env::vars_os()
            .filter_map(|(name, _)| Some(name.to_str()?.strip_prefix("GITHEAD_")?.into()));
        let mut merged: Vec<String> = merged.lines().map(str::to_owned).chain(announced).collect();
        merged.sort();
        merged.dedup();
        merged
            .into_iter()
            .filter(|commit| self.resolve(commit).is_some())
            .collect()
    }

    /// The index that git is about to commit, which `commit -a` keeps in a file of its own.
    pub fn index(&self) -> Result<Vec<TreeEntry>> {
        read_index(self.command(), self.timeout)
    }

    pub fn tree(&self, revision: &str) -> Result<Vec<TreeEntry>> {
        let listed = self.ask(&[
            "ls-tree",
            "-r",
            "-z",
            "--full-tree",
            "--end-of-options",
            &format!("{revision}^{{tree}}"),
        ]);
        let listed = listed.map_err(|failure| {
            if self.resolve(revision).is_some() {
                failure
            } else {
                unknown(revision)
            }
        });
        Ok(entries(&listed?, |[mode, _, id]| (mode, id, "H")))
    }

    /// The paths where the work tree may differ from the index, each with whether it is only there by `git add -N`.
    pub fn unstaged(&self) -> Result<Vec<(String, bool)>> {
        let output = self.ask(&[
            "diff-files",
            "--name-status",
            "--no-renames",
            "--ignore-submodules",
            "-z",
        ])?;
        let fields: Vec<&str> = output.split_terminator('\0').collect();
        Ok(fields
            .chunks_exact(2)
            .map(|change| (change[1].to_owned(), change[0] == "A"))
            .collect())
    }

    /// The files that are neither in the index nor ignored. A repository among them ends in a slash.
    pub fn untracked(&self) -> Result<Vec<String>> {
        let output = self.ask(&["ls-files", "--others", "--exclude-standard", "-z"])?;
        Ok(output.split_terminator('\0').map(str::to_owned).collect())
    }

    /// Whether git would ignore a file at this path, which need not exist.
    pub fn ignores(&self, path: &Path) -> bool {
        let mut git = self.command();
        git.args(["check-ignore", "--quiet", "--"]).arg(path);
        run(&mut git, &[], self.timeout).is_ok()
    }

    /// Writes files below a folder as a checkout would, with their filters applied, through an index of its own.
    pub fn check_out(&self, entries: &[&TreeEntry], folder: &Path) -> Result<()> {
        let scratch = program::Scratch::new()?;
        let git = || {
            let mut git = self.command();
            git.env("GIT_INDEX_FILE", scratch.path().join("index"));
            git.arg("-c")
                .arg(format!("core.hooksPath={}", scratch.path().display()));
            git.args(
                ["splitIndex", "sparseCheckout", "fsmonitor"]
                    .map(off)
                    .as_flattened(),
            );
            git
        };
        let list: String = entries
            .iter()
            .map(|entry| format!("{} {}\t{}\0", entry.mode, entry.id, entry.path))
            .collect();
        run(
            git().args(["update-index", "-z", "--index-info"]),
            list.as_bytes(),
            self.timeout,
        )?;
        let prefix = format!("--prefix={}/", paths::with_slashes(folder));
        run(
            git().args(["checkout-index", "--all", "--force", &prefix]),
            &[],
            self.timeout,
        )
        .map(drop)
    }
}

/// git for whichever repository holds a folder. That may be a download, so its config may start no file monitor.
fn command_in(folder: &Path) -> Command {
    let mut git = program::outside_repository("git");
    git.current_dir(folder)
        .envs(OFFLINE_AND_READ_ONLY)
        .args(["-c", "core.fsmonitor="]);
    git
}

/// The index of the repository whose top is this folder.
pub fn index_at(top: &Path, timeout: Duration) -> Result<Vec<TreeEntry>> {
    read_index(command_in(top), timeout)
}

/// The untracked files below a folder that git ignores. A folder stands for all that it holds.
pub fn ignored_below(folder: &Path, timeout: Duration) -> Result<Vec<PathBuf>> {
    let arguments = [
        "ls-files",
        "--others",
        "--ignored",
        "--exclude-standard",
        "--directory",
        "-z",
    ];
    let listed = run(command_in(folder).args(arguments), &[], timeout)?;
    Ok(listed
        .split_terminator('\0')
        .map(|path| paths::tidy(&folder.join(path)))
        .collect())
}

fn read_index(mut git: Command, timeout: Duration) -> Result<Vec<TreeEntry>> {
    let listed = run(git.args(["ls-files", "--stage", "-v", "-z"]), &[], timeout)?;
    let mut entries = entries(&listed, |[tag, mode, id]| (mode, id, tag));

    // A file with a conflict is there once for each side.
    entries.dedup_by(|a, b| a.path == b.path);
    Ok(entries)
}

fn unknown(revision: &str) -> Failure {
    Failure::new(format!("git does not know the revision {revision}"))
        .help("check its name; in a shallow clone, fetch it first")
}

fn off(setting: &str) -> [String; 2] {
    ["-c".to_owned(), format!("core.{setting}=false")]
}

fn run(git: &mut Command, input: &[u8], timeout: Duration) -> Result<String> {
    let output = program::run(git, input, timeout)
        .map_err(|fault| fault.explain("git", "read the repository"))?;
    Ok(String::from_utf8_lossy(&output).into_owned())
}

/// `read` picks the mode, the id and the status tag of `ls-files -v` from the first three fields before a record's tab.
fn entries(records: &str, read: fn([&str; 3]) -> (&str, &str, &str)) -> Vec<TreeEntry> {
    let entry = |record: &str| {
        let (fields, path) = record.split_once('\t')?;
        let mut words = fields.split(' ');
        let (mode, id, tag) = read([words.next()?, words.next()?, words.next()?]);
        // A name that is not UTF-8 no longer leads to its file on disk.
        let is_watched = tag == "H" && !path.contains(char::REPLACEMENT_CHARACTER);
        let is_sparse = tag.eq_ignore_ascii_case("S");
        Some(TreeEntry {
            path: path.to_owned(),
            mode: mode.to_owned(),
            id: id.to_owned(),
            is_watched,
            is_sparse,
        })
    };
    records.split_terminator('\0').filter_map(entry).collect()
}
