//! Keeps which values a chart's templates may read. Working that out costs more than all else that kcheck does for a
//! release, and the answer is the same for most releases of a chart and from one run to the next.

use std::sync::Arc;

use super::inputs::Inputs;
use crate::cache::{self, Digest, Slot};
use crate::template::{self, ChartText, Reads};

/// Less text than this is read again sooner than its entry is fetched from the disk.
const LEAST_KEPT_BYTES: usize = 8 << 10;

/// What these texts may read. `scopes` has the keys of every subchart.
pub fn reads(texts: &[ChartText<'_>], scopes: &[&[String]], inputs: &Inputs<'_>) -> Arc<Reads> {
    let bytes: usize = texts.iter().map(|text| text.text.len()).sum();
    let digest = digest_of(texts, scopes);

    let find = || {
        let mut slot = None;
        if inputs.settings.uses_cache && bytes >= LEAST_KEPT_BYTES {
            slot = Slot::for_own_work(&digest);
        }
        if let Some(kept) = slot.as_ref().and_then(Slot::read_data) {
            return Arc::new(kept);
        }

        let reads = template::chart_reads(texts, scopes);
        if let Some(slot) = slot {
            slot.write_data(&reads);
        }
        Arc::new(reads)
    };
    inputs.view.remember("reads", &format!("{digest:?}"), find)
}

fn digest_of(texts: &[ChartText<'_>], scopes: &[&[String]]) -> Digest {
    let scopes_of_texts: Vec<&[String]> = texts.iter().map(|text| text.scope).collect();
    let layout = format!("reads {scopes:?} {scopes_of_texts:?}");

    let parts = texts.iter().map(|text| text.text);
    cache::digest(parts.chain([layout.as_str()]))
}
