//! Runs a program that downloads, and tries again after a failure that may pass.

use std::fs::File;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use std::thread::sleep;
use std::time::Duration;

use regex::Regex;

use crate::failure::{Failure, Result};
use crate::program::{self, Fault};
use crate::text::read_bounded;

/// The pauses before the second and the third attempt.
const PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(3)];

/// A server that asks for a longer pause is not tried again.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// Gives what the program printed, or else its own message on one line.
pub fn run(command: &mut Command, input: &[u8], timeout: Duration) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();

    match program::run(command, input, timeout) {
        Ok(output) => Ok(String::from_utf8_lossy(&output).into_owned()),
        Err(Fault::NotInstalled) => Err(Failure::new(format!("{name} is not installed"))),
        Err(Fault::Other(failure)) => Err(failure),
        Err(Fault::Failed(message)) => {
            let words: Vec<&str> = message.split_whitespace().collect();
            let line = words.join(" ");
            Err(Failure::new(line.trim_start_matches("Error: ")))
        }
    }
}

/// Makes up to three attempts. After a 429 or 503, `asked_pause` says how much longer the server wants to be left alone.
pub fn with_retries<T>(
    attempt: impl Fn() -> Result<T>,
    asked_pause: impl Fn() -> Option<Duration>,
) -> Result<T> {
    static IS_BUSY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\s(429|503)\b").unwrap());

    for pause in PAUSES {
        let failure = match attempt() {
            Err(failure) if may_pass(&failure) => failure,
            result => return result,
        };
        sleep(pause);

        if IS_BUSY.is_match(&failure.message)
            && let Some(asked) = asked_pause()
        {
            if asked > LONGEST_PAUSE {
                let seconds = asked.as_secs();
                return Err(failure.help(format!("the server asks to wait {seconds} seconds")));
            }
            sleep(asked);
        }
    }
    attempt()
}

/// Whether the server is busy or the connection broke. A refusal, or a host that is not there, would only be repeated.
pub fn may_pass(failure: &Failure) -> bool {
    static SIGNS: LazyLock<Regex> = LazyLock::new(|| {
        let statuses = r"\s(408|429|500|502|503|504)\b";
        let breaks = r"\bEOF\b|connection reset|handshake timeout|curl: \((18|52|56|92)\)";
        Regex::new(&format!("(?i){statuses}|{breaks}")).unwrap()
    });
    SIGNS.is_match(&failure.message)
}

/// Reads what a program has downloaded, up to the size limit.
pub fn read_download(path: &Path) -> Result<Vec<u8>> {
    const NAME: &str = "the download";

    let file = File::open(path).map_err(|error| Failure::io("read", NAME, &error))?;
    read_bounded(file, 0, NAME).map_err(|failure| Failure::new(failure.message))
}

pub fn write_temporary(path: &Path, text: &str) -> Result<()> {
    std::fs::write(path, text).map_err(|error| Failure::io("write", "a temporary file", &error))
}
