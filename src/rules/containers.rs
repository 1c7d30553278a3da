//! Finds containers in custom resources as well as in workloads, and tells how they are started.

use crate::model::{Crd, Node, Object};

/// The commands that the kubelet runs in a container, beside its main one.
const SIDE_COMMANDS: [&str; 5] = [
    "livenessProbe.exec.command",
    "readinessProbe.exec.command",
    "startupProbe.exec.command",
    "lifecycle.postStart.exec.command",
    "lifecycle.preStop.exec.command",
];

const SHELLS: [&str; 9] = [
    "sh",
    "ash",
    "bash",
    "dash",
    "ksh",
    "zsh",
    "pwsh",
    "powershell",
    "cmd",
];

/// The containers of an object. One with no image is a patch, whose rest is elsewhere, and is left out.
pub fn of(object: &Object) -> Vec<Node<'_>> {
    let mut containers = Vec::new();

    if let Some(pod) = object.pod() {
        containers.extend(pod.containers());
    } else if object.api.is_none() && Crd::of(object).is_none() {
        for field in ["containers", "initContainers"] {
            for owner in object.root().keys_named(field).filter_map(Node::parent) {
                containers.extend(owner.get(field).items());
            }
        }

        // A custom resource may hold a whole Secret.
        containers.retain(|container| !container.is_secret());
    }

    containers.retain(|container| container.get("image").exists());
    containers
}

/// The words of one command that runs in a container.
pub struct CommandLine<'a> {
    pub words: Vec<Node<'a>>,
    /// Whether a template may add words, or choose the program.
    is_open: bool,
}

impl<'a> CommandLine<'a> {
    /// The container's `command` and `args`.
    pub fn main(container: Node<'a>) -> Self {
        let command = container.get("command");
        let args = container.get("args");
        Self {
            words: command.items().chain(args.items()).collect(),
            is_open: container.is_open() || !command.is_fully_known(),
        }
    }

    /// The commands of the container's probes and lifecycle hooks.
    pub fn of_probes_and_hooks(container: Node<'a>) -> impl Iterator<Item = Self> {
        SIDE_COMMANDS.into_iter().map(move |keys| {
            let command = container.at(keys);
            Self {
                words: command.items().collect(),
                is_open: !command.is_fully_known(),
            }
        })
    }

    /// Whether a shell or a script may read the words before a program gets them.
    pub fn may_run_shell(&self) -> bool {
        let is_shell = |word: &Node<'_>| {
            let program = word.text().rsplit(['/', '\\']).next().unwrap_or_default();
            let program = program.trim_end_matches(".exe");
            SHELLS.contains(&program) || program.ends_with(".sh")
        };

        // The image's own entry point may be the shell.
        let first = self.words.first().map_or("", |word| word.text());
        self.is_open || matches!(first, "-c" | "-ec" | "-xc") || self.words.iter().any(is_shell)
    }
}
