//! What one side of a difference has.

use serde_json::Value;

use crate::redact::HIDDEN;
use crate::template::hole;
use crate::text::{Place, to_yaml, yaml_string};

#[derive(Clone)]
pub struct Side {
    /// Null for a whole object.
    pub value: Value,
    pub place: Place,
}

impl Side {
    /// The value as YAML, so that `1` and `"1"` look different. Text of several lines is left unquoted.
    pub fn text(&self) -> String {
        match &self.value {
            Value::String(text) if text == HIDDEN || text.trim_end().contains('\n') => {
                hole::display(text).into_owned()
            }
            Value::String(text) => yaml_string(&hole::display(text)).into_owned(),
            Value::Array(_) | Value::Object(_) => {
                hole::display(to_yaml(&self.value).trim_end()).into_owned()
            }
            scalar => scalar.to_string(),
        }
    }
}
