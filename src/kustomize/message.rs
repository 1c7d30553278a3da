//! Cuts what a failed kustomize prints down to the cause.
//!
//! kustomize tries each entry of `resources` as a file and then as a folder, and reports both failures. It does so again
//! for each base on the way down, so that the cause is a few words in the middle of many lines.

/// Comes before the folder of a base or a component, and what went wrong in it.
const IN_BASE: &str = "recursed accumulation of path '";

/// Comes before the failure to read an entry as a file.
const AS_FILE: &str = "accumulating resources: accumulation err='";

/// Comes after that failure, if the entry is no folder either.
const NOT_A_FOLDER: &str = "': must build at directory: ";

/// The cause, after the base that it is in. What has no known form is kept as it is.
pub fn cause(stderr: &str) -> String {
    let lines = stderr.lines();
    let faults: Vec<&str> = lines.filter(|it| !it.starts_with("# Warning: ")).collect();
    if faults.is_empty() {
        return stderr.to_owned();
    }

    let text = faults.join("\n");
    let text = text.strip_prefix("Error: ").unwrap_or(&text);

    let innermost = text.rsplit_once(IN_BASE);
    let Some((base, fault)) = innermost.and_then(|(_, rest)| rest.split_once("': ")) else {
        return of_entry(text).to_owned();
    };

    // A component's failure is put in quotes, of which only the closing one is left.
    let fault = match text.contains("accumulateDirectory: \"") {
        true => fault.trim_end_matches('"'),
        false => fault,
    };
    format!("in {base}: {}", of_entry(fault))
}

/// Of an entry's two failures, the one that is not just about its being no file, or no folder.
fn of_entry(fault: &str) -> &str {
    let Some(both) = fault.strip_prefix(AS_FILE) else {
        return fault;
    };

    if let Some((as_file, _)) = both.split_once(NOT_A_FOLDER) {
        return as_file;
    }
    for not_a_file in ["is a directory': ", "must resolve to a file': "] {
        if let Some((_, as_folder)) = both.split_once(not_a_file) {
            return as_folder;
        }
    }
    fault
}
