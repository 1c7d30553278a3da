//! A branch of a chart's templates, the settings that open it, and the files that both are read from.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use super::condition::Fact;
use crate::text::{File, shorten};

/// The files of one chart that say what its options are.
pub struct ChartText {
    pub templates: Vec<Arc<File>>,
    pub values: Option<Arc<File>>,
    pub schema: Option<Arc<File>>,
}

/// One value that is laid over a chart's defaults.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub path: Vec<String>,
    pub value: Value,
}

impl fmt::Display for Setting {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_CHARACTERS: usize = 60;

        let value = match &self.value {
            Value::String(text) if !text.contains('\n') => text.clone(),
            other => other.to_string(),
        };
        let value = shorten(&value, MOST_CHARACTERS);
        write!(formatter, "{}={value}", self.path.join("."))
    }
}

/// One arm of an `if`, `with` or `range` that depends on values.
#[derive(Clone, Debug)]
pub struct Branch {
    /// The name of the template's file.
    pub file: String,
    /// From the line of its tag to that of the tag that ends it, counted from 1.
    pub lines: Range<usize>,
    /// All that it takes to open it, and what it then asks for. Empty if the defaults open it.
    pub settings: Vec<Setting>,
    pub can_open: bool,
    /// What other settings must leave as it is.
    pub(super) facts: Vec<Fact>,
    pub(super) defaults: Arc<Value>,
}
