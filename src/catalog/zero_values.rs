//! The optional scalars that are no pointers in Go. The server drops `false`, `0` and `""` from them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::Struct;

const TABLE: &str = include_str!("../../schemas/kubernetes/zero-values.toml");

#[derive(Deserialize)]
struct Table {
    /// The fields of each struct, which is named by the last parts of its id.
    zero_values: BTreeMap<String, Vec<String>>,
}

impl Struct {
    /// Whether the server takes this field's zero value for its absence.
    pub fn drops_zero(self, field: &str) -> bool {
        static PARSED: LazyLock<Table> =
            LazyLock::new(|| toml::from_str(TABLE).expect("zero-values.toml is valid"));

        let mut name = self.id();
        loop {
            let fields = PARSED.zero_values.get(name);
            if fields.is_some_and(|fields| fields.iter().any(|it| it == field)) {
                return true;
            }
            match name.split_once('.') {
                Some((_, shorter)) => name = shorter,
                None => return false,
            }
        }
    }
}
