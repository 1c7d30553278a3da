//! Identifies an object by where it is in memory, since several objects may have one name.

use std::ptr;

use crate::model::Object;

/// A map key that is unique to this `Object` value, for as long as the value is neither moved nor dropped.
pub fn address(form: &Object) -> usize {
    ptr::from_ref(form).addr()
}
