//! Runs the binary and reads its answer.

use std::fmt;
use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;
use serde_json::Value;
use tempfile::TempDir;

/// The variable that names the user's cache folder.
const CACHE_HOME: &str = if cfg!(windows) {
    "LOCALAPPDATA"
} else {
    "XDG_CACHE_HOME"
};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The reference data of the extra set: `$KCHECK_SHARED`, or else `../shared`.
pub fn shared() -> PathBuf {
    let path = std::env::var_os("KCHECK_SHARED")
        .map_or_else(|| repository().join("../shared"), PathBuf::from);
    assert!(
        path.is_dir(),
        "this test needs {}; set KCHECK_SHARED if it is elsewhere",
        path.display()
    );
    path
}

#[track_caller]
pub fn read(path: impl AsRef<Path>) -> String {
    let path = path.as_ref();
    fs::read_to_string(path)
        .unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
}

/// Runs kcheck in the repository's root. Here and below, arguments are split at white space.
pub fn kcheck(arguments: &str) -> Run {
    run(repository(), arguments, "")
}

/// The report of `kcheck lint example.yaml FLAGS`.
#[track_caller]
pub fn lint(manifest: &str, flags: &str) -> Report {
    Workspace::new()
        .write("example.yaml", manifest)
        .report(&format!("lint example.yaml {flags}"))
}

/// The report of `kcheck compare upstream.yaml ours.yaml`.
#[track_caller]
pub fn compare(upstream: &str, ours: &str) -> Report {
    Workspace::new()
        .write("upstream.yaml", upstream)
        .write("ours.yaml", ours)
        .report("compare upstream.yaml ours.yaml")
}

/// Replaces the one occurrence of `from`, so that a test cannot pass on an edit that missed.
#[track_caller]
pub fn edit(text: &str, from: &str, to: &str) -> String {
    assert_eq!(
        text.matches(from).count(),
        1,
        "{from:?} should occur once in:\n{text}"
    );
    text.replace(from, to)
}

/// The number of the first line that holds `needle`.
#[track_caller]
pub fn line_of(text: &str, needle: &str) -> Option<usize> {
    let index = text.lines().position(|line| line.contains(needle));
    Some(1 + index.unwrap_or_else(|| panic!("no {needle:?} in:\n{text}")))
}

/// A temporary folder to run kcheck in.
pub struct Workspace(TempDir);

impl Workspace {
    pub fn new() -> Self {
        // Programs print the resolved path. macOS's temporary folder is behind a link, and Windows may shorten its name.
        let parent = dunce::canonicalize(std::env::temp_dir()).expect("a temporary folder");
        Self(TempDir::new_in(parent).expect("a temporary folder"))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        read(self.path().join(name))
    }

    pub fn kcheck(&self, arguments: &str) -> Run {
        run(self.path(), arguments, "")
    }

    pub fn kcheck_with_stdin(&self, arguments: &str, stdin: &str) -> Run {
        run(self.path(), arguments, stdin)
    }

    pub fn kcheck_in(&self, folder: &str, arguments: &str) -> Run {
        run(&self.path().join(folder), arguments, "")
    }

    /// Runs another program here, free of the user's git settings.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.path())
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command.env(CACHE_HOME, env!("CARGO_TARGET_TMPDIR"));
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command
    }

    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        crate::server::succeed(self.command("git").args(arguments.split_whitespace()))
    }

    pub fn commit(&self) -> &Self {
        for arguments in ["init -q", "add -A", "commit -qm change"] {
            self.git(arguments);
        }
        self
    }

    /// Copies a folder of the repository here.
    pub fn copy(&self, from: &str, to: &str) -> &Self {
        for entry in std::fs::read_dir(repository().join(from))
            .unwrap()
            .map(Result::unwrap)
        {
            self.write(
                &format!("{to}/{}", entry.file_name().to_string_lossy()),
                read(entry.path()),
            );
        }
        self
    }

    #[track_caller]
    pub fn edit(&self, name: &str, from: &str, to: &str) -> &Self {
        self.write(name, edit(&self.read(name), from, to))
    }

    /// Runs kcheck with `--format json`.
    #[track_caller]
    pub fn report(&self, arguments: &str) -> Report {
        self.kcheck(&format!("{arguments} --format json")).report()
    }
}

fn run(folder: &Path, arguments: &str, stdin: &str) -> Run {
    // Unlike a pipe, a file neither fills up nor breaks when kcheck does not read it.
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(stdin.as_bytes()).unwrap();
    input.rewind().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_kcheck"));
    command.current_dir(folder).stdin(input);
    command.env(CACHE_HOME, env!("CARGO_TARGET_TMPDIR"));
    for forces_colour in ["FORCE_COLOR", "CLICOLOR_FORCE"] {
        command.env_remove(forces_colour);
    }
    Run::of(command, arguments)
}

pub struct Run {
    arguments: String,
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// Runs a command for kcheck that is set up but for its arguments.
    pub fn of(mut command: Command, arguments: &str) -> Self {
        command.args(arguments.split_whitespace());
        let output = command.output().expect("kcheck starts");
        Self {
            arguments: arguments.to_owned(),
            code: output
                .status
                .code()
                .unwrap_or_else(|| panic!("kcheck {arguments}: {}", output.status)),
            stdout: String::from_utf8(output.stdout).expect("stdout is UTF-8"),
            stderr: String::from_utf8(output.stderr).expect("stderr is UTF-8"),
        }
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, code, "{self}");
        self
    }

    /// Asserts that stdout or stderr holds the text.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.prints(text), "expected {text:?} from {self}");
        self
    }

    #[track_caller]
    pub fn never_says(&self, text: &str) -> &Self {
        assert!(!self.prints(text), "did not expect {text:?} from {self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("stdout is not JSON ({error}): {self}"))
    }

    #[track_caller]
    pub fn report(&self) -> Report {
        let report = serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("no report ({error}): {self}"));
        Report {
            code: self.code,
            transcript: self.to_string(),
            ..report
        }
    }

    fn prints(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "`kcheck {}`, exit {}\n{}{}",
            self.arguments, self.code, self.stdout, self.stderr
        )
    }
}

/// The output of `--format json`. It displays as the whole run, for failure messages.
#[derive(Deserialize)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub drift: Vec<Drift>,
    pub summary: Value,
    #[serde(skip)]
    pub code: i32,
    #[serde(skip)]
    transcript: String,
}

#[derive(Debug, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    pub message: String,
    pub help: Option<String>,
    pub object: Option<Object>,
    pub path: Option<String>,
    pub file: String,
    pub line: Option<usize>,
    pub origin: String,
    pub related: Vec<Value>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Debug, Deserialize)]
pub struct Object {
    pub kind: String,
    pub name: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct Drift {
    pub change: String,
    pub object: Object,
    pub path: Option<String>,
    pub upstream: Option<Side>,
    pub ours: Option<Side>,
}

#[derive(Debug, Deserialize)]
pub struct Side {
    pub value: Value,
    pub file: String,
    pub line: Option<usize>,
}

impl Report {
    pub fn of_rule(&self, rule: &str) -> Vec<&Finding> {
        self.findings
            .iter()
            .filter(|finding| finding.rule == rule)
            .collect()
    }

    pub fn errors(&self) -> Vec<&Finding> {
        self.findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error)
            .collect()
    }

    /// Asserts that the rule has exactly one finding, at this severity.
    #[track_caller]
    pub fn finds(&self, severity: Severity, rule: &str) -> &Finding {
        match self.of_rule(rule)[..] {
            [finding] if finding.severity == severity => finding,
            _ => panic!("expected one {rule} ({severity:?}) from {self}"),
        }
    }

    #[track_caller]
    pub fn never_finds(&self, rule: &str) -> &Self {
        assert!(
            self.of_rule(rule).is_empty(),
            "did not expect {rule} from {self}"
        );
        self
    }

    #[track_caller]
    pub fn has_no_errors(&self) -> &Self {
        assert!(self.errors().is_empty(), "expected no error from {self}");
        self
    }

    #[track_caller]
    pub fn has_no_drift(&self) -> &Self {
        assert!(self.drift.is_empty(), "expected no drift from {self}");
        self
    }

    /// Asserts that there is exactly one difference, and that its path ends like this.
    #[track_caller]
    pub fn drifts_only_at(&self, path_end: &str) -> &Drift {
        match &self.drift[..] {
            [drift]
                if drift
                    .path
                    .as_deref()
                    .unwrap_or_default()
                    .ends_with(path_end) =>
            {
                drift
            }
            _ => panic!("expected one difference, at {path_end}, from {self}"),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.transcript)
    }
}

impl Finding {
    /// Asserts that the message or the help holds the text.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        let holds = self.message.contains(text)
            || self.help.as_ref().is_some_and(|help| help.contains(text));
        assert!(holds, "expected {text:?} in {self:#?}");
        self
    }

    /// Asserts the file, and the line as [`line_of`] gives it.
    #[track_caller]
    pub fn is_at(&self, file: &str, line: Option<usize>) -> &Self {
        assert_eq!((self.file.as_str(), self.line), (file, line), "{self:#?}");
        self
    }
}
