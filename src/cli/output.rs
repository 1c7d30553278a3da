//! Where a report goes, and the exit code that follows from it.

use std::io::{ErrorKind, IsTerminal, Write};
use std::process::ExitCode;

use super::args::Output;
use crate::failure::{Failure, Result};
use crate::finding::{Finding, Severity};
use crate::outcome::Outcome;
use crate::policy::{Config, FailOn};
use crate::report::{self, Format, Options, Paint};
use crate::text::{atomic, printable};

impl Output {
    pub fn report(&self, outcome: Outcome, config: &Config) -> Result<ExitCode> {
        // Freeing it just before the program ends would only cost time.
        let outcome = &*Box::leak(Box::new(outcome.finish()));
        let fail_on = if self.fail_on.is_empty() { &config.fail_on } else { &self.fail_on };
        let wants_color = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let paint = Paint { is_on: self.output.is_none() && std::io::stdout().is_terminal() && wants_color };
        self.write(report::render(outcome, self.format.unwrap_or(Format::Human), Options { paint, all: self.all }))?;
        let fails = outcome.count(Severity::Error) > 0
            || fail_on.contains(&FailOn::Warning) && outcome.count(Severity::Warning) > 0
            || fail_on.contains(&FailOn::Drift) && outcome.open_drift().next().is_some();
        Ok(ExitCode::from(u8::from(fails)))
    }

    /// Prints a message that quotes the user's text.
    pub fn say(&self, text: &str) -> Result<ExitCode> {
        self.write(text.lines().map(|line| format!("{}\n", printable(line))).collect())
    }

    pub fn write(&self, text: String) -> Result<ExitCode> {
        match self.output.as_deref().filter(|path| path.as_os_str() != "-") {
            Some(path) => atomic::write(path, text.into_bytes())?,
            None => print(&text)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn print(text: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        // The reader has seen enough, as with `| head`.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Failure::io("write", "the report", &error)),
        _ => Ok(()),
    }
}

/// Says something beside the output. If standard error is closed, there is nowhere left to say so.
pub fn aside(text: &str) {
    let lines: Vec<_> = text.lines().map(printable).collect();
    let _ = writeln!(std::io::stderr(), "{}", lines.join("\n"));
}

/// For a command whose output is no report: names what could not be read.
pub fn problems(findings: &[Finding]) -> ExitCode {
    findings.iter().for_each(|finding| aside(&format!("{}: {}", finding.place, finding.message)));
    ExitCode::from(u8::from(findings.iter().any(|finding| finding.severity == Severity::Error)))
}

pub fn fail(failure: &Failure) -> ExitCode {
    aside(&format!("error: {}", failure.message));
    failure.help.iter().for_each(|help| aside(&format!("  help: {help}")));
    ExitCode::from(2)
}
