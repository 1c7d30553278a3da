//! Runs kustomize, helm and git: never through a shell, and never for longer than the user allows.

mod scratch;

use std::io::{ErrorKind, Read, Seek, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use shared_child::SharedChild;

use crate::failure::{Failure, Result};
use crate::stop::{self, unless_stopping};
use crate::text::{MAX_FILE_MB, read_bounded};
pub use scratch::Scratch;

/// How often a running program is held to its limits of time and output.
const WATCH_INTERVAL: Duration = Duration::from_millis(50);

pub enum Fault {
    NotInstalled,
    /// With the program's own message, which may quote its input.
    Failed(String),
    Other(Failure),
}

impl Fault {
    /// With the program's own message changed.
    pub fn reworded(self, reword: impl FnOnce(&str) -> String) -> Self {
        if let Self::Failed(message) = &self {
            Self::Failed(reword(message))
        } else {
            self
        }
    }

    /// `job` reads like "build deploy/".
    pub fn explain(self, program: &str, job: &str) -> Failure {
        match self {
            Self::NotInstalled => Failure::new(format!("cannot {job}: {program} is not installed"))
                .help(format!(
                    "put {program} on PATH, or give kcheck its output: {program} … | kcheck lint -"
                )),
            Self::Failed(message) => Failure::new(format!("{program} could not {job}:\n{message}")),
            Self::Other(failure) => Failure {
                message: format!("cannot {job}: {}", failure.message),
                ..failure
            },
        }
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self::Other(Failure::io("use", "a temporary file", &error))
    }
}

/// A command that is not told which repository a hook runs in. Otherwise the git that kustomize runs to fetch a base
/// would act on the user's repository. Settings and credentials still pass.
pub fn outside_repository(program: &str) -> Command {
    const REPOSITORY_VARIABLES: [&str; 15] = [
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_CONFIG",
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_NAMESPACE",
        "GIT_NO_REPLACE_OBJECTS",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_QUARANTINE_PATH",
        "GIT_REPLACE_REF_BASE",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    ];
    let mut command = Command::new(program);
    for name in REPOSITORY_VARIABLES {
        command.env_remove(name);
    }
    command
}

/// A command for kustomize or Helm. Each run is short, and by Go's default spends a third of it collecting garbage.
pub fn builder(program: &str) -> Command {
    let mut command = outside_repository(program);
    if std::env::var_os("GOGC").is_none() {
        command.env("GOGC", "300");
    }
    command
}

/// Gives what the program printed. Files stand in for pipes, which a child that outlives it would hold open.
pub fn run(
    command: &mut Command,
    input: &[u8],
    timeout: Duration,
) -> std::result::Result<Vec<u8>, Fault> {
    let [mut stdin, mut stdout, mut stderr] = [
        tempfile::tempfile()?,
        tempfile::tempfile()?,
        tempfile::tempfile()?,
    ];
    stdin.write_all(input)?;
    stdin.rewind()?;
    command
        .stdin(Stdio::from(stdin))
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?);
    let name = command.get_program().to_string_lossy().into_owned();

    // A program that is killed leaves its own temporary files, such as the values that kustomize hands to Helm.
    let temporary = Scratch::new().map_err(Fault::Other)?;
    command.env("TMPDIR", temporary.path());
    if cfg!(windows) {
        command.env("TMP", temporary.path());
    }

    let child = start(command).map_err(|error| match error.kind() {
        ErrorKind::NotFound => Fault::NotInstalled,
        _ => Fault::Other(Failure::io("run", &name, &error)),
    })?;
    let id = child.id();
    let status = wait(child, &name, timeout, &stdout);
    unless_stopping(|| stop::in_use().programs.remove(&id));

    let status = status.map_err(Fault::Other)?;
    if status.success() {
        stdout.rewind()?;
        return read_bounded(stdout, 0, &format!("the output of {name}")).map_err(Fault::Other);
    }
    let mut message = Vec::new();
    stderr.rewind()?;
    stderr.take(16 << 10).read_to_end(&mut message)?;
    let message = String::from_utf8_lossy(&message).trim().to_owned();
    if message.is_empty() {
        return Err(Fault::Failed(status.to_string()));
    }

    // A shell exits with more than 128 when a signal has ended its command.
    let was_killed = status.code().is_none_or(|code| code > 128 && code < 255);
    if was_killed {
        return Err(Fault::Failed(format!("{message}\n{status}")));
    }
    Err(Fault::Failed(message))
}

/// For two jobs that mostly wait for a program. A thread of the pool would take on other work while it waits, and that
/// work may need a lock that the caller holds.
pub fn together<A: Send, B>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B,
) -> (A, B) {
    std::thread::scope(|scope| {
        let (first, second) = (scope.spawn(first), second());
        (
            first
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            second,
        )
    })
}

fn start(command: &mut Command) -> std::io::Result<SharedChild> {
    unless_stopping(|| {
        let child = SharedChild::spawn(command)?;
        stop::in_use().programs.insert(child.id());
        Ok(child)
    })
}

fn wait(
    child: SharedChild,
    name: &str,
    timeout: Duration,
    output: &std::fs::File,
) -> Result<ExitStatus> {
    let start = Instant::now();
    loop {
        if let Some(status) = child
            .wait_timeout(WATCH_INTERVAL)
            .map_err(|error| Failure::io("wait for", name, &error))?
        {
            return Ok(status);
        }
        let is_flooding = output
            .metadata()
            .is_ok_and(|metadata| metadata.len() > MAX_FILE_MB << 20);
        if start.elapsed() > timeout || is_flooding {
            #[cfg(unix)]
            stop::descendants::kill(vec![child.id()]);
            // It may have ended by itself just now.
            let _ = child.kill().and_then(|()| child.wait());
            return Err(match is_flooding {
                true => Failure::new(format!(
                    "{name} printed more than the limit of {} MB",
                    MAX_FILE_MB
                )),
                false => Failure::new(format!(
                    "{name} did not finish in {} seconds",
                    timeout.as_secs()
                ))
                .help("raise --timeout, or check whether it waits for a remote base or a password"),
            });
        }
    }
}
