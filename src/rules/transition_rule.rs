//! A change to a custom resource must meet its CRD's rules on `oldSelf`.

use super::{Inputs, Update};
use crate::finding::Findings;
use crate::validate::cel;

pub fn check<'a>(update: &Update<'a>, inputs: &Inputs<'a>, findings: &mut Findings<'_>) {
    // Between versions, the old value is whatever the conversion makes of it.
    let is_comparable = update.pair.is_update() && update.before.identity.version() == update.after.identity.version();
    if let Some(schema) = inputs.crds.schema_of(update.after).filter(|_| is_comparable) {
        cel::check_transition(update.before, update.after, schema, findings);
    }
}
