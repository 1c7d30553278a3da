//! Spells the commands in the help of a finding, such as the `kcheck accept` that lets a regression through.

use super::args::{Cli, Command, SyncArguments};
use crate::finding::{Finding, Severity, shell_word};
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
        Command::Lint { paths, .. } if paths.len() == 1 => words.push(shell_word(&paths[0])),
        Command::Compare { sides, .. } => {
            words.extend(
                sides
                    .upstream
                    .iter()
                    .chain(&sides.ours)
                    .map(|side| side_word(side)),
            );
        }
        _ => {}
    }

    words.extend(input_flags(cli));
    words.push(format!("--since {} --reason WHY", shell_word(revision)));
    words.join(" ")
}

/// Makes the commands that settle a difference from upstream compare the same sides as this run did.
pub fn complete_advice(cli: &Cli, findings: &mut [Finding]) {
    let mut paths = Vec::new();
    let mut flags = input_flags(cli);

    if let Command::Compare { sides, .. } | Command::Sync(SyncArguments { sides, .. }) =
        &cli.command
    {
        if let (Some(upstream), Some(ours)) = (&sides.upstream, &sides.ours) {
            paths = vec![side_word(upstream), side_word(ours)];
        }
        if let Some(base) = &sides.base {
            flags.insert(0, format!("--base {}", side_word(base)));
        }
    }

    for finding in findings {
        if finding.advice.is_none() {
            continue;
        }

        let sides = match &finding.pair {
            Some(pair) if paths.is_empty() => vec![shell_word(pair)],
            _ => paths.clone(),
        };
        let mut arguments = String::new();
        for word in sides.iter().chain(&flags) {
            arguments += &format!(" {word}");
        }
        finding.spell_advice(&arguments);

        // The value of a variable may be a password.
        if !cli.input.var.is_empty()
            && let Some(help) = &mut finding.help
        {
            *help += ". Give the same --var flags";
        }
    }
}

/// The flags of this run that decide what is read.
fn input_flags(cli: &Cli) -> Vec<String> {
    let mut words = Vec::new();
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
            words.push(format!("{flag} {}", shell_word(value)));
        }
    }
    for argument in &input.kustomize_arg {
        words.push(format!("--kustomize-arg={}", shell_word(argument)));
    }
    if input.no_config {
        words.push("--no-config".to_owned());
    }
    words
}

/// A side of a comparison as one word of a shell. The login in an address is left out.
fn side_word(side: &str) -> String {
    shell_word(&Release::without_login(side))
}
