//! The kubelet expands only `$(NAME)`. With no shell, a program gets `$NAME` and `${NAME}` as they are written.

use std::sync::LazyLock;

use regex::Regex;

use super::Inputs;
use super::containers::{self, CommandLine};
use super::unexpanded_variable::UNEXPANDED_VARIABLE;
use crate::finding::Findings;
use crate::model::{Node, Object};
use crate::project::layout;

check!(Object, check);

/// `$NAME` or `${NAME}`, unless another dollar sign or a backslash escapes it.
static SHELL_VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:^|[^$\\])(\$[A-Za-z_][A-Za-z0-9_]*|\$\{[A-Za-z_][A-Za-z0-9_]*\})")
        .expect("the pattern is valid")
});

fn check(object: &Object, _: &Inputs<'_>, findings: &mut Findings<'_>) {
    for container in containers::of(object) {
        let main = CommandLine::main(container);
        if !main.may_run_shell() {
            for word in main.words {
                if let Some((written, name)) = own_variable_in(word, container, object) {
                    let help = format!("write $({name}), which Kubernetes expands");
                    report(word, written, help, findings);
                }
            }
        }

        for command in CommandLine::of_probes_and_hooks(container) {
            if command.may_run_shell() {
                continue;
            }
            for word in command.words {
                if let Some((written, _)) = own_variable_in(word, container, object) {
                    let help = "run the command with `sh -c`".to_owned();
                    report(word, written, help, findings);
                }
            }
        }
    }
}

fn report(word: Node<'_>, written: &str, help: String, findings: &mut Findings<'_>) {
    let message = format!("{written} is not expanded, since no shell runs this command");
    findings
        .report(UNEXPANDED_VARIABLE, word, message)
        .help(help);
}

/// The first variable of the container's `env` that a word has in a shell's syntax: as it is written, and its name.
fn own_variable_in<'a>(
    word: Node<'a>,
    container: Node<'_>,
    object: &Object,
) -> Option<(&'a str, &'a str)> {
    // A word with spaces is likely a script for some interpreter.
    let text = word.text();
    if !text.contains('$') || text.contains(char::is_whitespace) {
        return None;
    }
    if layout::is_named_for_substitution(&object.document.provenance.file().name) {
        return None;
    }

    for captures in SHELL_VARIABLE.captures_iter(text) {
        let written = captures.get(1)?.as_str();
        let name = written.trim_matches(['$', '{', '}']);

        let mut env = container.get("env").items();
        let Some(entry) = env.find(|entry| entry.get("name").is(name)) else {
            continue;
        };

        // `NAME: ${NAME}` shows that another tool fills the variable before the object is applied.
        if !entry.get("value").text().contains(written) {
            return Some((written, name));
        }
    }
    None
}
