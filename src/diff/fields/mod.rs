//! Compares one old object with one new object, field by field, and reports only what differs in
//! meaning.
//!
//! 1. `walk` descends both trees side by side, and stops where they are identical. It lines up the
//!    keys of two mappings, and leaves out the fields that the server owns (`server_fields`).
//! 2. A field that only one side has is no difference if it holds what the server would fill in
//!    (`defaults`, `computed_defaults`).
//! 3. For two lists, `item_matching` decides which new item is which old item, and `containers` follows containers that
//!    were renamed. `lists` then compares the items, and `list_order` says whether a change of order has an effect.
//! 4. Two scalars may be spelled differently and mean the same (`scalars`). That includes JSON or
//!    YAML inside a string (`embedded`).
//! 5. Two kinds of field are not compared by their structure at all: a Secret's values (`secret`)
//!    and a role's rules (`roles`).
//!
//! Most of these files add methods to `walk::Walk`, which holds the path and what has been found.

mod computed_defaults;
pub mod containers;
mod defaults;
mod embedded;
mod item_matching;
mod list_order;
mod lists;
mod roles;
mod scalars;
mod secret;
mod server_fields;
pub mod walk;
