//! Files of one volume that overwrite each other, or need a folder where another is.

use super::seen::Seen;
use super::{IGNORED_SETTING, OVERLAPPING_ENTRY};
use crate::model::Node;
use crate::validate::check::{Check, subject};

/// One field of a pod's volume.
pub fn check(kind: &str, source: Node<'_>, check: &mut Check<'_, '_>) {
    match kind {
        _ if !check.since(32) => {}
        "configMap" | "secret" | "downwardAPI" if source.get("items").len() > 1 => {
            overlaps(source.get("items").items(), check);
        }
        "projected" => {
            let sources = source.get("sources").items();
            let is_blank =
                |it: &Node<'_>| !it.is_open() && it.entries().all(|(_, value)| value.is_absent());
            for blank in sources.clone().filter(is_blank) {
                check
                    .warning(
                        IGNORED_SETTING,
                        blank,
                        "this source of a projected volume is empty",
                    )
                    .help("remove it");
            }
            let parts = sources.flat_map(Node::entries).map(|(_, part)| part);
            // A token or a trust bundle is one file, and has the path itself.
            overlaps(
                parts.flat_map(|part| part.get("items").items().chain([part])),
                check,
            );
        }
        _ => {}
    }
}

fn overlaps<'a>(items: impl Iterator<Item = Node<'a>>, check: &mut Check<'_, '_>) {
    /// No real path is deeper, and a search of each of its folders would be slow.
    const DEEPEST: usize = 64;
    let (mut files, mut folders) = (Seen::new(), Seen::new());
    for node in items.map(|item| item.get("path")) {
        let Some(path) = node
            .str()
            .map(|it| it.trim_end_matches('/'))
            .filter(|it| !it.is_empty())
        else {
            continue;
        };
        let parents = path
            .match_indices('/')
            .map(|(end, _)| &path[..end])
            .take(DEEPEST);
        let nested = folders
            .get(path)
            .or_else(|| parents.clone().find_map(|parent| files.get(parent)));
        parents.for_each(|parent| _ = folders.meet(parent, node));
        let (first, fault) = match (files.meet(path, node), nested) {
            (Some(first), _) => (
                first,
                "is written twice in this volume, and one file replaces the other",
            ),
            (_, Some(first)) => (
                first,
                "overlaps another in this volume: a file cannot also be a folder",
            ),
            _ => continue,
        };
        let finding = check.warning(
            OVERLAPPING_ENTRY,
            node,
            format!("{} {fault}", subject(node)),
        );
        finding
            .related(first.place(), "the other")
            .help("give each file a path of its own");
    }
}
