//! Identifies an object by where it is in memory, since several objects may have one name.

use std::ptr;

use crate::model::Object;

/// A map key that is this very form's, for as long as its bundle lives.
pub fn address(form: &Object) -> usize {
    ptr::from_ref(form).addr()
}
