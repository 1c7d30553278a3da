//! With a base, a container keeps its counterpart under another name.

use super::walk::Walk;
use super::{Pair, UnmergedField, evidence, successors};
use crate::model::{Node, Path, Step};

/// Past this many candidate pairs, containers are matched by name alone.
const MOST_TRIED: usize = 256;

impl<'a> Walk<'a, '_> {
    /// Adds to `matches`, which has for each of upstream's items the position of its namesake in ours.
    pub fn match_renamed_containers(
        &self,
        list: &str,
        items: [&[Node<'a>]; 2],
        matches: &mut [Option<usize>],
    ) {
        let [theirs, ours] = items;
        if self.context.has_base && list == "ports" {
            return match_ports_by_name(items, matches);
        }
        let is_wanted = self.context.has_base && is_container_list(list);
        if !is_wanted || theirs.len() * ours.len() > MOST_TRIED {
            return;
        }
        let is_only_one = list == "containers" && theirs.len() == 1 && ours.len() == 1;
        let is_one =
            |&(a, b): &(usize, usize)| match self.context.lineage.as_ref().filter(|it| it.is_known)
            {
                Some(lineage) => lineage.are_cousins(theirs[a], ours[b]),
                None => is_only_one || do_one_job(theirs[a], ours[b]),
            };
        let free = (0..ours.len())
            .filter(|own| !matches.contains(&Some(*own)) && ours[*own].get("name").is_known());
        let lone = (0..theirs.len()).filter(|index| matches[*index].is_none());
        let candidates = lone
            .flat_map(|a| free.clone().map(move |b| (a, b)))
            .filter(is_one)
            .collect();
        successors::sole(candidates)
            .into_iter()
            .for_each(|(a, b)| matches[a] = Some(b));
    }
}

/// With a base, a port keeps its counterpart under another number.
fn match_ports_by_name([theirs, ours]: [&[Node<'_>]; 2], matches: &mut [Option<usize>]) {
    for index in (0..theirs.len()).filter(|_| theirs.len() * ours.len() <= MOST_TRIED) {
        let name = theirs[index]
            .get("name")
            .str()
            .filter(|_| matches[index].is_none());
        let is_namesake = |own: &usize| {
            name.is_some_and(|it| ours[*own].get("name").is(it)) && !matches.contains(&Some(*own))
        };
        matches[index] = matches[index].or((0..ours.len()).find(is_namesake));
    }
}

fn is_container_list(key: &str) -> bool {
    matches!(key, "containers" | "initContainers")
}

/// One image may serve many jobs, as a shell's does.
pub fn do_one_job(a: Node<'_>, b: Node<'_>) -> bool {
    let is_same = |key| a.get(key).fingerprint() == b.get(key).fingerprint();
    let is_one_program =
        evidence::program(a).is_some() && evidence::program(a) == evidence::program(b);
    let names_agree = evidence::are_related(a.get("name").text(), b.get("name").text());
    let runs_a_shell = a.get("command").strings().any(|word| word == "-c");
    is_one_program && (names_agree || is_same("command") && (!runs_a_shell || is_same("args")))
        || a.get("command").exists() && is_same("command") && is_same("args")
}

impl UnmergedField<'_> {
    /// A path to this difference, through the name that its container has in ours.
    pub fn in_our_names(&self, path: &Path) -> Path {
        let is_list = |step: &Step| matches!(step, Step::Key(key) if is_container_list(key));
        let mut own = path.clone();
        if let Some(item) = path
            .0
            .iter()
            .position(is_list)
            .map(|list| list + 1)
            .filter(|item| *item < path.0.len())
        {
            let written = self
                .pair
                .forms_of(Some(&self.difference))
                .1
                .path_of(self.difference.new);
            written
                .0
                .into_iter()
                .nth(item)
                .into_iter()
                .for_each(|step| own.0[item] = step);
        }
        own
    }
}

impl<'a> Pair<'a> {
    /// Each container of upstream's first form, with ours that stands for it.
    pub fn containers(&self) -> Vec<(Node<'a>, Option<Node<'a>>)> {
        let own = self.new[0]
            .pod()
            .into_iter()
            .flat_map(|pod| pod.containers());
        let counterpart = |theirs: Node<'a>| {
            let name = theirs.get("name");
            let renaming = self.differences.iter().find(|it| {
                it.old.is_written()
                    && it.old.id() == name.id()
                    && std::ptr::eq(it.old.document(), name.document())
            });
            let name = renaming.map_or(name, |it| it.new).text();
            (
                theirs,
                own.clone().find(|own| own.get("name").text() == name),
            )
        };
        self.old[0]
            .pod()
            .into_iter()
            .flat_map(|pod| pod.containers())
            .map(counterpart)
            .collect()
    }
}
