//! With a base, a container keeps its counterpart under another name.

use super::walk::Walk;
use crate::diff::pairing::evidence::do_one_job;
use crate::diff::pairing::successors;
use crate::model::Node;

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

pub fn is_container_list(key: &str) -> bool {
    matches!(key, "containers" | "initContainers")
}
