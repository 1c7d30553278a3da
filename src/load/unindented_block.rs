//! Warns of a Jinja tag that prints several lines of YAML and indents only the first.

use std::sync::Arc;

use crate::finding::{Finding, rule};
use crate::template::{self, Dialect};
use crate::text::{File, Place};

rule!(UNINDENTED_BLOCK = "unindented-block", Warning);

pub fn find(file: &Arc<File>) -> Vec<Finding> {
    let mut findings = Vec::new();
    if !file.text.contains("apiVersion:")
        || template::dialect(&file.name, &file.text) != Dialect::Jinja
    {
        return findings;
    }

    for block in template::unindented_blocks(&file.text) {
        let message = "only the first line that to_nice_yaml prints is indented";
        let mut finding = Finding::new(UNINDENTED_BLOCK, Place::new(file, block.tag), message);
        finding.help(format!("add `| indent({})`", block.indentation));
        findings.push(finding);
    }
    findings
}
