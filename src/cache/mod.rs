//! Keeps what kustomize and Helm print, and what kcheck makes of a chart, from one run to the next, by a digest of all that decides it.

mod folder;
mod program;
mod shared_bytes;
mod store;

use std::fs::Metadata;
use std::sync::LazyLock;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest as _, Sha256};

pub use folder::{clean, create_private, no_folder, put_notices, remote_folder};
pub use program::fingerprint;
pub use shared_bytes::SharedBytes;

use store::Store;

pub type Digest = [u8; 32];

/// `None` where the user has no cache folder, or none that can be kept private.
static STORE: LazyLock<Option<Store>> = LazyLock::new(Store::open);

static OWN_FILE: LazyLock<Option<Metadata>> =
    LazyLock::new(|| std::env::current_exe().and_then(std::fs::metadata).ok());

/// Each part's length keeps it apart from the next.
pub fn digest<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> Digest {
    let add = |hasher: Sha256, part: T| {
        hasher
            .chain_update(part.as_ref().len().to_le_bytes())
            .chain_update(part)
    };
    parts.into_iter().fold(Sha256::new(), add).finalize().into()
}

/// The place in the cache for one build's output. No fault of the cache is ever reported: the build just runs.
pub struct Slot {
    store: &'static Store,
    key: Digest,
}

impl Slot {
    /// `program` gives the [`fingerprint`] of what builds, and `inputs` stands for its arguments and all that it reads.
    pub fn new(program: impl FnOnce() -> Option<String>, inputs: &Digest) -> Option<Self> {
        // kcheck chooses arguments and masks output, and two commits of it can have one version.
        let own_size = OWN_FILE.as_ref().map_or(0, Metadata::len);
        let store = STORE.as_ref()?;
        let builders = format!(
            "kcheck {} {} {}",
            env!("CARGO_PKG_VERSION"),
            own_size,
            program()?
        );
        Some(Self {
            store,
            key: digest([builders.as_bytes(), inputs]),
        })
    }

    /// The place for what kcheck itself works out from these inputs. Any change to a rule may change that, so it is
    /// not shared with an executable that was built at another time.
    pub fn for_own_work(inputs: &Digest) -> Option<Self> {
        let built_at = OWN_FILE.as_ref()?.modified().ok()?;
        Self::new(|| Some(format!("{built_at:?}")), inputs)
    }

    /// The place for something else that the same program makes of the same inputs.
    pub fn related(&self, what: &str) -> Self {
        Self {
            store: self.store,
            key: digest([&self.key[..], what.as_bytes()]),
        }
    }

    pub fn read(&self) -> Option<String> {
        self.store.read(&self.key)
    }

    pub fn write(&self, output: &str) {
        self.store.write(&self.key, output);
    }

    pub fn read_data<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(&self.read()?).ok()
    }

    pub fn write_data(&self, data: &impl Serialize) {
        if let Ok(json) = serde_json::to_string(data) {
            self.write(&json);
        }
    }
}
