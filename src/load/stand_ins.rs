//! Made-up values that take the place of private ones when a source is read a second time.
//!
//! A stand-in follows from the name of its value alone, so the second reading is the same whatever the private values
//! are. Keys, booleans, nulls and empty strings are kept: they decide which objects and fields there are.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::cache;
use crate::template::hole;

#[derive(Default)]
pub struct StandIns {
    replaced: Vec<Replaced>,
}

struct Replaced {
    name: String,
    stand_in: String,
    real: String,
}

impl StandIns {
    pub fn is_empty(&self) -> bool {
        self.replaced.is_empty()
    }

    /// The stand-in for a text. It is base64 of plain letters and digits, so a template may decode it.
    pub fn text(&mut self, name: &str, real: &str) -> String {
        let digits: String = cache::digest([name])[..6]
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        let stand_in = STANDARD.encode(digits);
        self.replaced.push(Replaced {
            name: name.to_owned(),
            stand_in: stand_in.clone(),
            real: real.to_owned(),
        });
        stand_in
    }

    /// The stand-in for a number. It is small, because a template may loop that many times.
    fn number(&mut self, name: &str, real: String) -> u16 {
        let digest = cache::digest([name]);
        let stand_in = 10_000 + u16::from_le_bytes([digest[0], digest[1]]) % 10_000;
        self.replaced.push(Replaced {
            name: name.to_owned(),
            stand_in: stand_in.to_string(),
            real,
        });
        stand_in
    }

    /// Replaces the strings and numbers in `value`, which is called `name`. `keeps` gets a string's name and its text.
    pub fn replace(&mut self, name: &str, value: &mut Value, keeps: &dyn Fn(&str, &str) -> bool) {
        match value {
            Value::Object(entries) => {
                for (key, inner) in entries {
                    let inner_name = if name.is_empty() {
                        key.clone()
                    } else {
                        format!("{name}.{key}")
                    };
                    self.replace(&inner_name, inner, keeps);
                }
            }
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.replace(&format!("{name}[{index}]"), item, keeps);
                }
            }
            Value::String(text) if !text.is_empty() && !keeps(name, text) => {
                *text = self.text(name, text)
            }
            Value::Number(number) => *value = self.number(name, number.to_string()).into(),
            Value::String(_) | Value::Bool(_) | Value::Null => {}
        }
    }

    /// A text of the second reading, with a hole for each stand-in.
    pub(super) fn as_pattern(&self, text: &str) -> String {
        let mut pattern = text.to_owned();
        for replaced in &self.replaced {
            if pattern.contains(&replaced.stand_in) {
                pattern = pattern.replace(&replaced.stand_in, &hole::marker(&replaced.name));
            }
        }
        pattern
    }

    /// The private values that a text holds as they are.
    pub(super) fn real_values_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a str> {
        let values = self.replaced.iter().map(|replaced| replaced.real.trim());
        values.filter(move |real| *real == text || real.len() >= 3 && text.contains(real))
    }
}
