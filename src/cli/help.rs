//! The help of each command lists only the flags that affect it. Every command still accepts them all.

use clap::error::ErrorKind;
use clap::{Arg, Command, CommandFactory, Parser};

use super::args::Cli;

const READING: &str = "kube-version namespace var vars values release-name kustomize-arg charts fetch offline no-cache timeout";
const CONFIG: &str = "config no-config";
const REPORT: &str = "fail-on baseline format output all quiet color";

/// By a command's words, the shared flags that it lists.
fn flags_of(command: &str) -> &'static [&'static str] {
    match command {
        "lint" => &[READING, CONFIG, REPORT, "crds partial since write-baseline"],
        "compare" | "check" => &[
            READING,
            CONFIG,
            REPORT,
            "crds partial since write-baseline ledger",
        ],
        "sync" => &[READING, CONFIG, REPORT, "crds partial ledger"],
        "fix" => &[READING, CONFIG, REPORT, "crds partial since"],
        "spec check" => &[READING, CONFIG, REPORT, "partial write-baseline"],
        "accept" => &[READING, CONFIG, "crds partial since ledger"],
        "lsp" => &[READING, CONFIG, "crds partial since baseline ledger"],
        "diff" => &[READING, CONFIG, "crds format output all color"],
        "show" => &[READING, CONFIG, "format output"],
        "spec init" => &[READING, CONFIG, "output"],
        "fetch" => &[CONFIG, "charts offline timeout since quiet"],
        "outdated" => &[CONFIG, "timeout format output"],
        "init" => &["kube-version offline no-cache timeout"],
        "explain" => &["format output"],
        "completions" | "man" => &["output"],
        _ => &[],
    }
}

/// Exits with the help, the version or a usage error, if that is what the arguments come to.
pub fn parse() -> Cli {
    Cli::try_parse().unwrap_or_else(|error| match error.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            command().try_get_matches().err().unwrap_or(error).exit()
        }
        _ => error.exit(),
    })
}

/// The command line with each command's help tailored. Building it is slow, so an ordinary run does without.
pub fn command() -> Command {
    let mut top = Cli::command();
    top.build();
    tailor(top, "")
}

fn tailor(command: Command, words: &str) -> Command {
    let tailor_flag = |flag: Arg| {
        let mut listed = flags_of(words).iter().flat_map(|group| group.split(' '));
        match (words, flag.get_long().filter(|_| flag.is_global_set())) {
            ("explain", Some("format")) => {
                flag.value_name("FORMAT").help("human, markdown or json")
            }
            ("show" | "outdated", Some("format")) => {
                flag.value_name("FORMAT").help("human or json")
            }
            ("fetch", Some("since")) => flag.help("Also fetch what the files named at this commit"),
            ("fetch", Some("offline")) => flag.help("Download nothing, and name what is missing"),
            ("fetch", Some("quiet")) => flag.help("Print only what could not be fetched"),
            ("lsp", Some("fetch")) => flag.hide(true),
            (_, Some(name)) if !listed.any(|own| own == name) => flag.hide(true),
            _ => flag,
        }
    };
    command.mut_args(tailor_flag).mut_subcommands(|inner| {
        let words = format!("{words} {}", inner.get_name());
        tailor(inner, words.trim_start())
    })
}
