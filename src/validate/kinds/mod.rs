use super::check::Check;
use crate::model::Object;

pub fn check(_object: &Object, _check: &mut Check<'_, '_>) {}
