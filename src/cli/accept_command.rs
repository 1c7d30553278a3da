//! Spells the `kcheck accept` command that lets a regression through, for the help of its finding.

use super::args::{Cli, Command};
use crate::finding::{Finding, Severity};
use crate::remote::Release;

/// Adds the command to each error that is a regression against `revision`.
pub fn add_to_help(cli: &Cli, revision: &str, findings: &mut [Finding]) {
    let mut advice = format!("if it is meant, run `{}`", command(cli, revision));

    // The value of a variable may be a password.
    if !cli.input.var.is_empty() {
        advice += " with the same --var flags";
    }

    for finding in findings {
        if finding.severity != Severity::Error || finding.changes.is_empty() {
            continue;
        }
        finding.help = match &finding.help {
            Some(help) => Some(format!("{advice}; otherwise {help}")),
            None => Some(advice.clone()),
        };
    }
}

/// The command repeats the paths and flags that decide which objects are read, so that it finds the same regressions.
fn command(cli: &Cli, revision: &str) -> String {
    let mut words = vec!["kcheck".to_owned(), "accept".to_owned()];

    match &cli.command {
        Command::Lint { paths, .. } if paths.len() == 1 => words.push(quoted(&paths[0])),
        Command::Compare { sides, .. } => {
            words.extend(
                sides
                    .upstream
                    .iter()
                    .chain(&sides.ours)
                    .map(|side| quoted(&Release::without_login(side))),
            );
        }
        _ => {}
    }

    let input = &cli.input;
    let versions = input.kube_version.map(|versions| versions.to_string());
    let flags: [(&str, &[String]); 9] = [
        ("--kube-version", versions.as_slice()),
        ("--crds", &input.crds),
        ("--namespace", input.namespace.as_slice()),
        ("--vars", &input.vars),
        ("--values", &input.values),
        ("--charts", &input.charts),
        ("--release-name", input.release_name.as_slice()),
        ("--config", input.config.as_slice()),
        ("--ledger", input.ledger.as_slice()),
    ];
    for (flag, values) in flags {
        for value in values {
            words.push(format!("{flag} {}", quoted(value)));
        }
    }
    for argument in &input.kustomize_arg {
        words.push(format!("--kustomize-arg={}", quoted(argument)));
    }
    if input.no_config {
        words.push("--no-config".to_owned());
    }

    words.push(format!("--since {} --reason WHY", quoted(revision)));
    words.join(" ")
}

/// The text as one word of a shell.
fn quoted(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./:=@+,".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}
