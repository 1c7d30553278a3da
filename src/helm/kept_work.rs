//! Keeps what kcheck works out from the text of a chart, where that takes longer than to fetch the answer from the cache.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::inputs::Inputs;
use crate::cache::{self, Digest, Slot};
use crate::redact;
use crate::template::{self, ChartText, Reads};
use crate::text::File;

/// A smaller chart is worked through sooner than an entry is fetched from the disk.
const LEAST_KEPT_BYTES: usize = 8 << 10;

/// The place in the cache for the work on a release that `digest` stands for. `None` if it is not to be kept.
pub fn slot(inputs: &Inputs<'_>, digest: impl FnOnce() -> Option<Digest>) -> Option<Slot> {
    if !inputs.settings.uses_cache || inputs.files.size() < LEAST_KEPT_BYTES {
        return None;
    }
    Slot::for_own_work(&digest()?)
}

/// Which values these texts may read. The answer is the same for most releases of a chart. `scopes` has the keys of
/// every subchart.
pub fn reads(texts: &[ChartText<'_>], scopes: &[&[String]], inputs: &Inputs<'_>) -> Reads {
    let scopes_of_texts: Vec<&[String]> = texts.iter().map(|text| text.scope).collect();
    let layout = format!("reads {scopes:?} {scopes_of_texts:?}");
    let parts = texts.iter().map(|text| text.text);
    let digest = cache::digest(parts.chain([layout.as_str()]));

    let find = || {
        let work = || template::chart_reads(texts, scopes);
        kept_or(slot(inputs, || Some(digest)), work)
    };
    inputs.view.remember("reads", &format!("{digest:?}"), find)
}

/// A message of Helm's without the secret values of `files`, all of which must be searched for that.
pub fn redacted(message: &str, files: &[Arc<File>], inputs: &Inputs<'_>) -> String {
    let digest = || {
        let mut parts = vec![cache::digest(["redacted", message])];
        parts.extend(files.iter().map(|file| digest_of_file(file)));
        Some(cache::digest(parts))
    };

    let work = || redact::program_message(message, files);
    kept_or(slot(inputs, digest), work)
}

/// A digest of a file's name and text, and of whether it is private.
pub fn digest_of_file(file: &File) -> Digest {
    let privacy = [u8::from(redact::is_private(file))];
    cache::digest([file.name.as_bytes(), file.text.as_bytes(), &privacy])
}

fn kept_or<T: Serialize + DeserializeOwned>(slot: Option<Slot>, work: impl FnOnce() -> T) -> T {
    let Some(slot) = slot else {
        return work();
    };
    if let Some(kept) = slot.read_data() {
        return kept;
    }

    let result = work();
    slot.write_data(&result);
    result
}
