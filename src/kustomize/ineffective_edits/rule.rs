//! The rule for a patch or an entry of a kustomization that changes nothing.

use crate::finding::rule;

rule!(pub INEFFECTIVE_EDIT = "ineffective-edit", Warning);
