//! The CRDs of popular projects, from `schemas/crds/`. Each is unpacked only when an object of its kind is met.

use std::io::Read;
use std::sync::LazyLock;

use flate2::read::GzDecoder;

const INDEX: &str = include_str!("../../schemas/crds/index.txt");
static PACKED: &[u8] = include_bytes!("../../schemas/crds/crds.gz");

pub struct PopularKind {
    pub group: &'static str,
    pub kind: &'static str,
    pub plural: &'static str,
    packed: &'static [u8],
    pub project: &'static str,
}

/// Sorted by group and kind.
pub fn popular_kinds() -> &'static [PopularKind] {
    static KINDS: LazyLock<Vec<PopularKind>> = LazyLock::new(|| {
        INDEX
            .lines()
            .map(|line| parse(line).expect("the index is valid"))
            .collect()
    });
    &KINDS
}

fn parse(line: &'static str) -> Option<PopularKind> {
    let [group, kind, plural, offset, length, project] =
        line.splitn(6, ' ').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    Some(PopularKind {
        group,
        kind,
        plural,
        packed: PACKED
            .get(offset.parse().ok()?..)?
            .get(..length.parse().ok()?)?,
        project,
    })
}

impl PopularKind {
    /// Why a finding that rests on the catalog may be wrong.
    pub fn caveat(&self) -> String {
        format!(
            "unless your release of {} differs from the one that kcheck knows",
            self.project
        )
    }

    /// Its CustomResourceDefinition, as JSON.
    pub fn definition(&self) -> String {
        let mut text = String::new();
        GzDecoder::new(self.packed)
            .read_to_string(&mut text)
            .expect("the catalog is valid");
        text
    }
}
