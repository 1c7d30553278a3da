//! Keeps what kustomize and Helm print from one run to the next, by a digest of all that decides it.

mod folder;
mod program;
mod store;

use std::sync::LazyLock;

use sha2::{Digest as _, Sha256};

pub use folder::{clean, create_private, no_folder, put_notices, remote_folder};
pub use program::fingerprint;

use store::Store;

pub type Digest = [u8; 32];

/// `None` where the user has no cache folder, or none that can be kept private.
static STORE: LazyLock<Option<Store>> = LazyLock::new(Store::open);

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
        static OWN_SIZE: LazyLock<u64> = LazyLock::new(|| {
            std::env::current_exe()
                .and_then(std::fs::metadata)
                .map_or(0, |file| file.len())
        });
        let store = STORE.as_ref()?;
        let builders = format!(
            "kcheck {} {} {}",
            env!("CARGO_PKG_VERSION"),
            *OWN_SIZE,
            program()?
        );
        Some(Self {
            store,
            key: digest([builders.as_bytes(), inputs]),
        })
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
}
