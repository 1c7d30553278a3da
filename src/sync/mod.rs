//! Turns upstream's changes into edits of our files, and says what became of each change.
//!
//! A sync has three sides: the base (the release that ours last followed), upstream (the new release) and ours (the
//! user's copy). The `diff` module compares them, and `engine` runs passes, which are rounds of edits, over the result
//! until a pass has nothing to edit. One pass is:
//!
//! 1. `unmerged` lists the changes of upstream's that ours lacks.
//! 2. `plan` decides for each whether to edit it now, and gives a `Pass` (in `pass`). `scope` says which files may be
//!    edited, and `private` keeps private values out of them.
//! 3. `edit_site` lists the places where the edit could be made. The first that works is used:
//!    - The field itself is edited by `fields`, which leaves special cases to `grants` (RBAC rules), `line_merge` and
//!      `literal_block` (long strings), `embedded` and `text_keys` (JSON or YAML in a string) and `removal`.
//!    - A value or variable that a template reads is found by `source_values`, with `vars_files`, `assignments` and
//!      `literal_runs`. `own_objects` keeps its edit from moving an object that upstream does not have.
//!    - A whole object is added or removed by `objects`, with `siblings` (where it goes), `chart_objects` and
//!      `bundle_entries`.
//!    - An object that is edited also follows upstream in which defaults it spells out, by `spelled_defaults`.
//! 4. What is written follows our conventions, which come from `variables`, `chart_conventions`, `house_style` and
//!    `webhooks`.
//! 5. `engine` reads the edited files again, and `verify` checks that they differ from the old ones exactly as planned.
//! 6. `progress` records the proven pass for those that follow.
//!
//! After the last pass, `account` gives each of upstream's changes its outcome. `overlay` keeps a kustomize overlay's
//! patches in step with upstream's renames.

mod account;
mod assignments;
mod bundle_entries;
mod chart_conventions;
mod chart_objects;
mod copied_expression;
mod destination;
mod edit_site;
mod embedded;
mod fields;
mod grants;
mod house_style;
mod line_merge;
mod literal_block;
mod literal_runs;
mod objects;
pub mod overlay;
mod own_objects;
mod pass;
mod plan;
mod private;
mod progress;
mod removal;
mod scope;
mod siblings;
mod source_values;
mod spelled_defaults;
mod text_keys;
mod unmerged;
mod variables;
mod vars_files;
mod verify;
mod webhooks;

pub use account::entry_as_yaml;
pub use own_objects::OwnObject;
pub use pass::Pass;
pub use progress::Progress;
pub use scope::{Scope, Winner};
pub use unmerged::Unmerged;
pub use variables::variables;
pub use vars_files::VarsFiles;
pub use verify::verify;
