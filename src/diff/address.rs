//! Tells objects apart by where they are in memory.

use std::ptr;

use crate::model::Object;

pub fn address(form: &Object) -> usize {
    ptr::from_ref(form).addr()
}
