//! Remembers which field of an object an expression read last, which is as a rule the one that decided its result.

use std::rc::Rc;

use foldhash::HashMap;

use super::value::{Pairs, Value};

/// A key, and the map in which it was looked up. A map is known by its address.
#[derive(Clone)]
pub struct Read {
    pub map: *const Pairs,
    pub key: Rc<str>,
}

#[derive(Default)]
pub struct Trail<'t> {
    /// Says which maps are part of the object.
    is_followed: Option<&'t dyn Fn(*const Pairs) -> bool>,
    /// What each of a policy's variables read last.
    pub variables: HashMap<Rc<str>, Read>,
    pub last: Option<Read>,
}

impl<'t> Trail<'t> {
    pub fn following(is_followed: &'t dyn Fn(*const Pairs) -> bool) -> Self {
        Self {
            is_followed: Some(is_followed),
            ..Self::default()
        }
    }

    pub fn record(&mut self, target: &Value, key: &Value) {
        let Some(is_followed) = self.is_followed else {
            return;
        };

        match (target, key) {
            (Value::Optional(Some(held)), _) => self.record(held, key),
            // An expression reads the kind to choose what to judge, and not to judge it.
            (Value::Map(pairs), Value::Text(key)) if &**key != "kind" => {
                let map = Rc::as_ptr(pairs);
                if is_followed(map) {
                    let key = Rc::clone(key);
                    self.last = Some(Read { map, key });
                }
            }
            _ => {}
        }
    }

    pub fn record_variable(&mut self, name: &str) {
        if let Some(read) = self.variables.get(name) {
            self.last = Some(read.clone());
        }
    }
}
