//! Tests of the built binary, one module a topic.
//!
//! `cargo test` needs nothing but this repository. `cargo test -- --ignored` runs the extra set.

mod accounting;
#[cfg(unix)]
mod action_install;
mod admission;
mod admission_policies;
mod api_server;
mod applied;
mod argo;
mod baseline;
mod branches;
#[cfg(unix)]
mod builds;
#[cfg(unix)]
mod bumps;
mod bystanders;
#[cfg(unix)]
mod cache;
#[cfg(unix)]
mod cache_project;
mod chart_idioms;
mod chart_options;
#[cfg(unix)]
mod chart_server;
mod cli;
#[cfg(unix)]
mod comment;
#[cfg(unix)]
mod comment_server;
mod compare;
mod config;
mod crd_changes;
mod dead_rules;
mod deadlocks;
mod decisions;
mod deletions;
mod dependent_defaults;
mod diff;
mod docs;
mod editor;
mod editor_client;
#[cfg(unix)]
mod empty_schema;
mod environments;
mod false_alarms;
#[cfg(unix)]
mod fetch;
mod fix;
mod flux;
mod formats;
mod fuzz;
mod generate;
#[cfg(unix)]
mod git;
mod gitops_references;
mod guesses;
mod habits;
#[cfg(unix)]
mod helmfile;
#[cfg(unix)]
mod hook;
mod html;
mod in_the_wild;
mod inline_conditionals;
mod json_contract;
mod kept_base;
#[cfg(unix)]
mod kept_findings;
#[cfg(unix)]
mod kustomize_bases;
mod kustomize_charts;
mod layers;
mod ledger;
mod ledger_groups;
mod lifecycle;
mod limits;
mod manifests;
#[cfg(unix)]
mod manual;
mod neighbours;
mod overlays;
mod own_findings;
mod pair_settings;
mod partly_built;
mod popular_kinds;
mod ports;
mod private;
mod properties;
mod quiet_changes;
mod references;
mod remote_releases;
mod review;
mod routes;
mod rule_pages;
mod saved_files;
mod secrets;
mod server;
mod settings_in_text;
mod spec;
#[cfg(unix)]
mod stopping;
mod support;
mod sync;
mod sync_account;
mod sync_charts;
mod sync_grants;
mod sync_holders;
mod sync_laws;
mod sync_properties;
mod sync_readers;
mod sync_removals;
mod sync_siblings;
mod sync_sources;
mod sync_templates;
mod sync_variables;
mod sync_webhooks;
mod systems;
mod template_idioms;
mod templates;
mod terraform;
mod three_way;
mod time_zones;
mod units;
#[cfg(unix)]
mod unread;
mod unrelated_edits;
#[cfg(unix)]
mod upgrade_bots;
mod upgrades;
#[cfg(unix)]
mod upstream_project;
#[cfg(unix)]
mod upstreams;
mod validate_cel;
mod validate_cel_cost;
mod validate_cel_language;
mod validate_custom;
mod validate_kinds;
mod validate_probes;
mod validate_repeats;
mod validate_workloads;
mod value_slips;
mod workflow;
#[cfg(unix)]
mod writes;
