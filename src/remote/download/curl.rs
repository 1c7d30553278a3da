//! Downloads a file with curl.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use regex::Regex;
use url::Url;

use super::attempt::{self, with_retries};
use crate::failure::{Failure, Result};
use crate::program::Scratch;
use crate::remote::address;
use crate::remote::input::RemoteInput;
use crate::remote::store::{self, Held, Record};
use crate::text::MAX_FILE_MB;

pub fn download(address: &str, timeout: Duration) -> Result<()> {
    let Some(url) = address::parse(address, &["https", "http"]) else {
        return Err(Failure::new("it is not an http:// or https:// address"));
    };

    let scratch = Scratch::new()?;
    let body = scratch.path().join("body");
    let headers = scratch.path().join("headers");

    let get = || {
        let mut command = curl(&headers, &body);
        command.args(["--fail", "--max-filesize", &(MAX_FILE_MB << 20).to_string()]);
        run(&mut command, &url, timeout)
    };
    with_retries(get, || retry_after(&headers))?;

    let bytes = attempt::read_download(&body)?;
    if bytes.trim_ascii_start().starts_with(b"<") && !bytes.trim_ascii_start().starts_with(b"<<") {
        return Err(Failure::new("the server sent a web page, not a manifest"));
    }

    let held = Held {
        content: store::put_bytes(&bytes)?,
        version: String::new(),
        can_move: !names_a_release(&url),
    };
    store::put_record(&RemoteInput::File(address.to_owned()), &Record::Held(held))
}

/// How long a busy server wants to be left alone. helm and git do not pass that on, so curl asks for the headers.
pub fn ask_for_pause(address: &str, timeout: Duration) -> Option<Duration> {
    let url = address::parse(address, &["https", "http"])?;
    let scratch = Scratch::new().ok()?;
    let headers = scratch.path().join("headers");

    let mut command = curl(&headers, &scratch.path().join("body"));
    run(command.arg("--head"), &url, timeout).ok()?;
    retry_after(&headers)
}

fn curl(headers: &Path, body: &Path) -> Command {
    let mut command = Command::new("curl");
    command.args(["--silent", "--show-error", "--globoff", "--location"]);
    command.args(["--proto", "=http,https", "--proto-redir", "=http,https"]);
    command.arg("--netrc-optional");
    command.arg("--dump-header").arg(headers);
    command.arg("--output").arg(body);
    command
}

/// The address goes in on standard input, where no other user of the machine can see its password.
fn run(command: &mut Command, url: &Url, timeout: Duration) -> Result<String> {
    let mut url = url.clone();

    // Given a user and no password, curl would prompt for one.
    let mut config = String::new();
    if let Some((user, password)) = address::login(&url) {
        config = format!("user = {}\n", quoted(&format!("{user}:{password}")));
        let _ = url.set_username("");
        let _ = url.set_password(None);
    }
    config.push_str(&format!("url = {}\n", quoted(url.as_str())));

    attempt::run(command.args(["--config", "-"]), config.as_bytes(), timeout)
}

/// A string of curl's config file.
fn quoted(text: &str) -> String {
    let mut escaped = text.replace('\\', r"\\").replace('"', "\\\"");
    escaped.retain(|character| !character.is_control());
    format!("\"{escaped}\"")
}

/// The last `Retry-After` in a file of headers. It gives seconds or a date.
fn retry_after(headers: &Path) -> Option<Duration> {
    let headers = std::fs::read_to_string(headers).ok()?;
    let mut fields = headers.lines().filter_map(|line| line.split_once(':'));
    let (_, value) = fields.rfind(|(name, _)| name.eq_ignore_ascii_case("retry-after"))?;

    if let Ok(seconds) = value.trim().parse() {
        return Some(Duration::from_secs(seconds));
    }
    let until = DateTimeParser::new().parse_timestamp(value.trim()).ok()?;
    until.duration_since(Timestamp::now()).try_into().ok()
}

/// Whether the path holds a whole version or a commit. Any other, such as one with `main` or `latest`, may change.
fn names_a_release(url: &Url) -> bool {
    static RELEASE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\d+\.\d+\.\d+|[0-9a-f]{40}").unwrap());
    RELEASE.is_match(url.path())
}
