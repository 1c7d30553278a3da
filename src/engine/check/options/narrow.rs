//! Finds the least settings that show a fault, and has Helm confirm that the template is to blame.

use serde_json::{Value, json};

use super::fault::{Fault, Key, Subject, default_of};
use super::prober::{Prober, Trial};
use crate::helm::options::{Branch, Setting};
use crate::helm::{Guards, RefusalKind};
use crate::text::Place;

/// A fault that needs more branches than this to be open at once is not followed up.
const MOST_BRANCHES: usize = 3;

/// The settings of these branches, each once.
pub fn settings_of<'b>(branches: &[&'b Branch]) -> Vec<&'b Setting> {
    let mut settings: Vec<&Setting> = Vec::new();
    for setting in branches.iter().flat_map(|branch| &branch.settings) {
        if !settings.contains(&setting) {
            settings.push(setting);
        }
    }
    settings
}

pub fn sets(branch: &Branch, setting: &Setting) -> bool {
    branch.settings.contains(setting)
}

/// The branches that hold a place, the innermost first.
pub fn holders<'b>(branches: &[&'b Branch], place: &Place) -> Vec<&'b Branch> {
    let mut holders = branches.to_vec();
    holders.retain(|it| it.file == place.file.name && it.lines.contains(&place.line()));
    holders.sort_by_key(|branch| branch.lines.len());
    holders
}

/// Settings of the pack under which a trial `shows` something, and of which none can go. The whole pack must show it,
/// and the defaults must not. The search starts with the branches nearest to `place`.
pub fn least<'b>(
    prober: &mut Prober<'_>,
    pack: &[&'b Branch],
    place: &Place,
    shows: &dyn Fn(&Trial) -> bool,
) -> Option<Vec<&'b Setting>> {
    let mut is_enough = |settings: &[&Setting]| shows(&prober.run(settings, Guards::Off));

    let mut suspects = by_distance(pack, place);
    let mut needed: Vec<&Branch> = Vec::new();

    while needed.is_empty() || !is_enough(&settings_of(&needed)) {
        if needed.len() == MOST_BRANCHES || suspects.is_empty() {
            return None;
        }

        // Find the shortest run of suspects that is enough. Its last branch is then needed.
        let mut too_few = 0;
        let mut enough = suspects.len();
        let mut guesses = first_guesses(&suspects, place).into_iter();

        while enough - too_few > 1 {
            let guess = guesses.find(|count| (too_few + 1..enough).contains(count));
            let count = guess.unwrap_or(too_few.midpoint(enough));

            if is_enough(&settings_of(&[&needed[..], &suspects[..count]].concat())) {
                enough = count;
            } else {
                too_few = count;
            }
        }

        needed.push(suspects[enough - 1]);
        suspects.truncate(enough - 1);
    }

    let mut settings = settings_of(&needed);
    for index in (0..settings.len()).rev() {
        let mut fewer = settings.clone();
        fewer.remove(index);
        if !fewer.is_empty() && is_enough(&fewer) {
            settings = fewer;
        }
    }
    Some(settings)
}

/// The pack's branches, the nearest to a place first, without those that add no setting to the ones before.
fn by_distance<'b>(pack: &[&'b Branch], place: &Place) -> Vec<&'b Branch> {
    let line = place.line();
    let mut sorted = pack.to_vec();
    sorted.sort_by_key(|branch| {
        let is_elsewhere = branch.file != place.file.name;
        let is_outside = !branch.lines.contains(&line);
        (is_elsewhere, is_outside, branch.lines.start.abs_diff(line))
    });

    let mut distinct: Vec<&Branch> = Vec::new();
    for branch in sorted {
        let is_known = |setting| distinct.iter().any(|earlier| sets(earlier, setting));
        if !branch.settings.iter().all(is_known) {
            distinct.push(branch);
        }
    }
    distinct
}

/// How many suspects to try before halving: the nearest alone, and then all those of the same file.
fn first_guesses(suspects: &[&Branch], place: &Place) -> [usize; 2] {
    let in_file = suspects.iter().filter(|it| it.file == place.file.name);
    [1, in_file.count()]
}

/// The fault as the unchanged chart shows it under these settings. `None` if the chart refuses them, or if a sample is to
/// blame.
pub fn confirmed(prober: &mut Prober<'_>, key: &Key, settings: &[&Setting]) -> Option<Fault> {
    let found = prober.run(settings, Guards::Off);
    let fault = found.find(key)?;
    if fault.is_of_sample(settings, &prober.defaults)
        || fault.is_left_to_user(settings, &prober.defaults)
    {
        return None;
    }

    if matches!(fault.subject, Subject::BrokenYaml { .. }) && other_shape_mends(prober, settings) {
        return None;
    }

    let mut trial = prober.run(settings, Guards::TemplatesAndSchema);
    if trial.is_refused_as(RefusalKind::Schema) {
        // A schema that refuses the defaults too only asks for values, and says nothing of these settings.
        let bare = prober.run(&[], Guards::TemplatesAndSchema);
        if bare.is_refused_as(RefusalKind::Schema) {
            trial = prober.run(settings, Guards::Templates);
        }
    }

    // Nor does a `fail` that stops the render with no option set.
    if trial.is_refused_as(RefusalKind::Values) {
        let bare = prober.run(&[], Guards::Templates);
        let reason = |trial: &Trial| trial.refusal.as_ref().map(|it| it.reason.clone());
        if reason(&bare) == reason(&trial) {
            return Some(fault.clone());
        }
    }
    trial.find(key).cloned()
}

/// Whether the chart renders well with a sample of another shape, so that the first was a wrong guess.
fn other_shape_mends(prober: &mut Prober<'_>, settings: &[&Setting]) -> bool {
    let Some(bare) = prober.without_options() else {
        return false;
    };

    for (index, setting) in settings.iter().enumerate() {
        // Where there is a default, that has given the shape.
        if !default_of(setting, &prober.defaults).is_null() || setting.value.is_boolean() {
            continue;
        }

        let reshaped = Setting {
            path: setting.path.clone(),
            value: other_shape(&setting.value),
        };
        let mut changed = settings.to_vec();
        changed[index] = &reshaped;

        let trial = prober.run(&changed, Guards::Off);
        let is_old = |fault: &Fault| bare.find(&fault.key).is_some();
        if trial.refusal.is_none() && trial.faults.iter().all(is_old) {
            return true;
        }
    }
    false
}

/// A list for a mapping, and the reverse.
fn other_shape(sample: &Value) -> Value {
    if sample.is_array() {
        json!({"example": "example"})
    } else {
        json!(["example"])
    }
}

/// Helm names no line of the template for broken YAML. This points at the branch that the settings open.
pub fn point_at_branch(fault: &mut Fault, settings: &[&Setting], branches: &[Branch]) {
    if !matches!(fault.subject, Subject::BrokenYaml { .. }) {
        return;
    }

    let is_given = |own: &Setting| settings.iter().any(|setting| setting.path == own.path);
    let opened = branches
        .iter()
        .filter(|it| it.file == fault.template && it.settings.iter().all(is_given));

    let place = &mut fault.finding.place;
    let line = match opened.rev().max_by_key(|branch| branch.settings.len()) {
        Some(branch) if !branch.settings.is_empty() => branch.lines.start,
        _ => 1,
    };
    *place = Place::new(&place.file, place.file.line_range(line));
}
