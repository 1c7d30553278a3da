//! What the API server would refuse.

use super::Inputs;
use crate::finding::Findings;
use crate::model::Object;
use crate::validate;

check!(Object, check);

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    // A form that its template picks by version is judged by the newest version that serves it.
    let newest = || {
        object
            .api
            .and_then(|api| api.served.last())
            .map_or(inputs.settings.versions, Into::into)
    };
    validate::object(
        object,
        inputs.versions(object).unwrap_or_else(newest),
        inputs.crds,
        findings,
    );
}
