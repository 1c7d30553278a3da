//! Where a report goes, and the exit code that follows from it.

use std::io::{ErrorKind, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::ColorChoice;

use super::args::Output;
use crate::engine::Setup;
use crate::failure::{Failure, Result};
use crate::finding::{Finding, Severity, fold_units};
use crate::outcome::{Outcome, PairFailure};
use crate::paths::aliases;
use crate::policy::{Baseline, FailOn};
use crate::report::{self, Format, Options, Paint};
use crate::text::{atomic, printable};

impl Output {
    /// The format for standard output, or for `--output`.
    pub fn main_format(&self) -> Format {
        self.format
            .iter()
            .rfind(|target| target.file.is_none())
            .map_or(Format::Human, |target| target.format)
    }

    /// Refuses to write over a file that the run has read.
    pub fn spare_inputs(&self, setup: &Setup) -> Result<&Self> {
        let reports = self
            .format
            .iter()
            .filter_map(|target| target.file.as_deref())
            .chain(self.output.as_deref());
        match reports
            .chain(self.write_baseline.as_deref().map(Path::new))
            .find(|path| setup.view.is_input(path))
        {
            Some(path) => Err(Failure::new(format!(
                "{} is an input, and would be overwritten",
                path.display()
            ))
            .help("write to another file")),
            None => Ok(self),
        }
    }

    pub fn report(&self, outcome: Outcome, setup: &Setup) -> Result<ExitCode> {
        self.spare_inputs(setup)?;
        // Freeing it just before the program ends would only cost time.
        let outcome = Box::leak(Box::new(outcome.finish()));
        // A baseline without the findings of a pair that failed would lose their entries.
        if let Some(path) = &self.write_baseline
            && outcome.failures.is_empty()
        {
            Baseline::record(path, outcome)?;
        }
        // This comes after the baseline, which must hold each unit's finding, since a run may check only one unit.
        fold_units(&mut outcome.findings);
        let failures = outcome
            .findings
            .iter()
            .filter(|it| it.rule.is_failure && it.severity == Severity::Error);
        let is_incomplete = failures.clone().next().is_some();
        // Whoever reads the log must learn why the exit code is 2.
        if self.output.is_some() || !matches!(self.main_format(), Format::Human | Format::Short) {
            failures.for_each(|failure| {
                aside(&format!("error: {}: {}", failure.place, failure.message))
            });
        }
        let fail_on = if self.fail_on.is_empty() {
            &setup.config.fail_on
        } else {
            &self.fail_on
        };
        let least = if fail_on.contains(&FailOn::Warning) {
            Severity::Warning
        } else {
            Severity::Error
        };
        let fails_on_drift = fail_on.contains(&FailOn::Drift);
        let fails = outcome
            .findings
            .iter()
            .any(|finding| finding.severity >= least)
            || fails_on_drift && outcome.open_drift().next().is_some();

        let options = Options {
            paint: Paint { is_on: false },
            all: self.all,
            fails_on_warning: fail_on.contains(&FailOn::Warning),
            fails_on_drift,
            is_terminal: false,
        };
        for target in &self.format {
            if let Some(file) = &target.file {
                atomic::write(
                    file,
                    report::render(outcome, target.format, options).into_bytes(),
                )?;
            }
        }
        let is_quiet = self.quiet && matches!(self.main_format(), Format::Human | Format::Short);
        if is_quiet {
            // A hook that is silent about a commit would be taken to have checked it.
            if !setup.view.is_work_tree()
                && let Some(line) = report::not_rendered(&outcome.coverage)
            {
                aside(&format!("kcheck: {line}"));
            }
            for bump in &outcome.unchecked_bumps {
                aside(&format!("kcheck: {}: {}", bump.file, bump.reason));
            }
            outcome.keep_failures(least, fails_on_drift);
        }
        let options = Options {
            paint: Paint {
                is_on: self.has_color(),
            },
            is_terminal: self.is_terminal(),
            ..options
        };
        self.write(
            if is_quiet && !fails && outcome.edits.as_ref().is_none_or(|edits| edits.is_written) {
                String::new()
            } else {
                report::render(outcome, self.main_format(), options)
            },
        )?;
        if let Some(code) = fail_pairs(&outcome.failures) {
            return Ok(code);
        }
        Ok(ExitCode::from(if is_incomplete {
            2
        } else {
            u8::from(fails && self.write_baseline.is_none())
        }))
    }

    /// Whether a report goes where people review a change.
    pub fn is_for_reviewers(&self) -> bool {
        let mut formats = self.format.iter().map(|target| target.format);
        formats.any(|format| matches!(format, Format::Markdown | Format::Html))
    }

    fn is_terminal(&self) -> bool {
        self.output.is_none() && std::io::stdout().is_terminal()
    }

    fn has_color(&self) -> bool {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        match self.color {
            ColorChoice::Always => true,
            ColorChoice::Never => false,
            ColorChoice::Auto => {
                let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
                self.is_terminal() && !is_set("NO_COLOR") && !is_dumb
            }
        }
    }

    /// Prints a message that quotes the user's text.
    pub fn say(&self, text: &str) -> Result<ExitCode> {
        self.write(
            text.lines()
                .map(|line| format!("{}\n", printable(line)))
                .collect(),
        )
    }

    pub fn write(&self, text: String) -> Result<ExitCode> {
        super::progress::stop();
        match self
            .output
            .as_deref()
            .filter(|path| path.as_os_str() != "-")
        {
            Some(path) => atomic::write(path, text.into_bytes())?,
            None => print(&text)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn print(text: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        // The reader has seen enough, as with `| head`.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::io("write", "the report", &error))
        }
        _ => Ok(()),
    }
}

/// Says something beside the output. If standard error is closed, there is nowhere left to say so.
pub fn aside(text: &str) {
    super::progress::stop();
    let mut text = text.to_owned();
    aliases::put_in(&mut text);

    let lines: Vec<_> = text.lines().map(printable).collect();
    let _ = writeln!(std::io::stderr(), "{}", lines.join("\n"));
}

/// For a command whose output is no report: names what could not be read.
pub fn problems(findings: &[Finding]) -> ExitCode {
    findings
        .iter()
        .for_each(|finding| aside(&format!("{}: {}", finding.place, finding.full_message())));

    let mut errors = findings.iter().filter(|it| it.severity == Severity::Error);
    if errors.clone().any(|error| error.rule.is_failure) {
        return ExitCode::from(2);
    }
    ExitCode::from(u8::from(errors.next().is_some()))
}

/// Names each pair that failed. `None` if there is none.
pub fn fail_pairs(failures: &[PairFailure]) -> Option<ExitCode> {
    let mut code = None;
    for failure in failures {
        code = Some(fail(&failure.named()));
    }
    code
}

pub fn fail(failure: &Failure) -> ExitCode {
    aside(&format!("error: {}", failure.message));
    failure
        .help
        .iter()
        .for_each(|help| aside(&format!("  help: {help}")));
    ExitCode::from(2)
}
