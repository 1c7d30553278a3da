//! The server's hand-written validation of pods, and of the kinds that make them.

mod container;
mod controller;
mod cron;
mod env;
mod job;
mod mounts;
mod pod;
mod probe;
mod resources;
mod scheduling;
mod security;
mod volume;

pub use volume::source as check_volume_source;

use foldhash::HashSet;

use super::check::Check;
use crate::model::{Node, Object, pattern};
use crate::validate::fields::sure_items;
use crate::validate::holes;

pub fn check(object: &Object, check: &mut Check<'_, '_>) {
    let Some(pod) = object.pod() else { return };
    match object.kind() {
        "Pod" | "PodTemplate" => {}
        "Job" => job::check_job(object, check),
        "CronJob" => job::check_cron_job(object, check),
        _ => controller::check(object, check),
    }
    let first = check.findings.found.len();
    pod::check(object, pod, check);
    if object.kind() == "StatefulSet" && !check.since(34) {
        let in_pod = check.findings.found[first..]
            .iter_mut()
            .filter(|found| found.path.is_under("spec.template.spec"));
        in_pod.for_each(|found| _ = found.downgrade(controller::REFUSED_LATER));
    }
}

/// For a field whose empty value is as good as none.
fn forbid_filled(node: Node<'_>, when: &str, check: &mut Check<'_, '_>) {
    if is_filled(node) {
        check.forbid(node, when);
    }
}

/// Whether it surely holds something.
fn is_filled(node: Node<'_>) -> bool {
    node.is_known() && !node.is_empty() && (!node.is_list() || sure_items(node).next().is_some())
}

fn int_or(node: Node<'_>, default: i64) -> Option<i64> {
    if node.is_absent() {
        Some(default)
    } else {
        node.int()
    }
}

/// Known to be absent or false.
fn is_off(flag: Node<'_>) -> bool {
    flag.is_absent() || flag.bool() == Some(false)
}

fn no_parent_step(path: &str) -> Option<String> {
    path.split('/')
        .any(|step| step == "..")
        .then(|| "must not contain '..'".to_owned())
}

fn relative_path(path: &str) -> Option<String> {
    path.starts_with('/')
        .then(|| "must be a relative path".to_owned())
        .or_else(|| no_parent_step(path))
}

/// The names that some lists declare, for other fields to refer to.
struct Names<'a> {
    known: HashSet<&'a str>,
    with_holes: Vec<&'a str>,
    is_complete: bool,
}

impl<'a> Names<'a> {
    fn of(lists: &[(Node<'a>, &'a str)]) -> Self {
        let names = || {
            lists
                .iter()
                .flat_map(|&(list, field)| list.items().map(move |item| item.at(field)))
        };
        let is_lost = |name: Node<'_>| name.is_unknown() && holes::pattern_of(name).is_none();
        let is_complete = !lists.iter().any(|(list, _)| list.is_open()) && !names().any(is_lost);
        let with_holes = names().filter_map(holes::pattern_of).collect();
        Self {
            known: names().filter_map(Node::str).collect(),
            with_holes,
            is_complete,
        }
    }

    /// `what` reads like "volume".
    fn check_reference(&self, name: Node<'_>, what: &str, check: &mut Check<'_, '_>) {
        let is_lacking = |text: &str| {
            let fits = |declared: &&str| pattern::may_equal(declared, text);
            self.is_complete
                && !self.known.contains(text)
                && !self.with_holes.iter().any(fits)
                && (name.is_known() || !self.known.iter().any(fits))
        };
        if check.require(name)
            && name
                .str()
                .or_else(|| holes::pattern_of(name))
                .is_some_and(is_lacking)
        {
            check
                .invalid(name, format!("is the name of no {what} of this pod"))
                .help("declare it, or mend the name");
        }
    }
}
