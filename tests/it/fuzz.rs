//! Mutated input must never crash kcheck. `KCHECK_FUZZ=FIRST..END` runs those seeds in place of the first two.

use fastrand::Rng;

use crate::manifests::{DEPLOYMENT, crd, crd_version, object, with_container_field};
use crate::support::Workspace;

const FRAGMENTS: &str = "é¦日本¦😀¦\u{a0}¦\u{feff}¦\u{2028}¦\u{fdd0}¦\u{fdd1}¦#\u{fdd2}¦\n¦\r\n¦\r¦\t¦  ¦: ¦- ¦? ¦ #¦\"¦'¦\\¦\\u¦\\x¦\
    {¦}¦[¦]¦(¦)¦,¦.¦|¦|2-\n¦>+\n¦&a ¦*a¦<<: ¦!!binary ¦!¦%¦\n---\n¦\n...\n¦{{¦}}¦{{-¦-}}¦{%¦%}¦{#¦#}¦{{ é }}¦${¦`¦**¦\
    {% else %}¦{{ end }}¦{% raw %}¦0¦-1¦9223372036854775807¦1e999¦null";
const STYLES: &str = "spec:\n  a: &a {b: [1, 'it''s', \"\\u00e9\\n\"], ? c : d} # note\n  e:\n    <<: *a\n  f: |+\n    one\n\n  \
    g: >-\n    two\n    three\n  h:\n  - - !!str 1\n  - i: plain\n      text\n";
const JINJA: &str = "{% set n = [1, 2] %}{% macro m(a, b='x') %}{{ a ~ b }}{% endmacro %}\n          args:\n\
    {% for i in n if i %}\n            - \"{{ m(i) | default('é') }}\"\n{% endfor %}{# note #}\n\
    {% if a is defined and not b %}\n          env: {{ env | to_yaml | indent(12) }}\n{%- elif c == 'd' %}\n{% endif %}";
const GO: &str = "{{- define \"n\" }}{{ .a | quote }}{{ end }}{{/* note */}}\n          args:\n\
    {{- range $i, $v := list 1 `b` }}\n            - {{ printf \"%s-%d\" (include \"n\" $) $i | trunc 3 }}\n{{- end }}\n\
    {{- with .Values.env }}\n          env: {{- toYaml . | nindent 12 }}\n{{- else if eq .Values.a \"é\" }}\n{{- end }}";
const CEL: &str = r"self.a.matches('^\\w+$') && self.l.all(x, x > 0 ? x % 2 == 1 : [1u, 0x2u].size() in {2: b'\x00'}) || self.?a.orValue('é').substring(1, 2).split('')[0].indexOf(r'a', 1) < duration('1h').getHours() + int(2.5e0)";

fn mutate(text: &str, rng: &mut Rng) -> String {
    let fragments: Vec<&str> = FRAGMENTS.split('¦').collect();
    let mut characters: Vec<char> = text.chars().collect();
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(..=characters.len());
        let end = characters.len().min(start + rng.usize(..12));
        let fragment = fragments[rng.usize(..fragments.len())].chars().collect();
        let (range, new): (_, Vec<char>) = match rng.u8(..16) {
            0 => (start..characters.len(), fragment),
            1..4 => (start..end, Vec::new()),
            4..6 => (start..start, characters[start..end].to_vec()),
            6..9 => (start..end, fragment),
            _ => (start..start, fragment),
        };
        characters.splice(range, new);
    }
    characters.into_iter().collect()
}

fn with_rule(rule: &str, pattern: &str, group: &str) -> String {
    let [rule, pattern] = [rule, pattern].map(serde_json::Value::from);
    let fields = format!(
        "a: {{type: string, maxLength: 9, pattern: {pattern}}}, l: {{type: array, maxItems: 9, items: {{type: integer}}}}"
    );
    let schema = format!(
        "{{type: object, properties: {{{fields}}}, x-kubernetes-validations: [{{rule: {rule}}}]}}"
    );
    let resource = object(
        "example.com/v1",
        "Widget",
        "a",
        "spec: {a: é日本, l: [1, 2]}",
    );
    format!("{}---\n{resource}", crd(&[&crd_version("v1", &schema)])).replace("example.com", group)
}

fn round(seed: u64) {
    let (rng, workspace) = (&mut Rng::with_seed(seed), Workspace::new());
    let survives = |command: &str| {
        let run = workspace.kcheck(command);
        if run.stderr.contains("internal error") {
            let kept = std::env::temp_dir().join(format!("kcheck-fuzz-{seed}"));
            std::fs::rename(workspace.path(), &kept).unwrap();
            panic!(
                "seed {seed}, kept in {}: {}\n{command}",
                kept.display(),
                run.stderr
            );
        }
    };
    let styles = object("example.org/v1", "Gadget", "a", STYLES);
    let sources = [
        styles,
        with_container_field(JINJA),
        with_container_field(GO),
    ];
    for index in 0..30 {
        workspace.write(
            &format!("all/{index}.yaml"),
            mutate(&sources[index % 3], rng),
        );
        let (rule, pattern) = (
            mutate(CEL, rng),
            mutate(r"^(?i:[a-z\d]{1,3}|\pL\Q.\E[[:alpha:]])*$", rng),
        );
        workspace.write(
            &format!("rules/{index}.yaml"),
            with_rule(&rule, &pattern, &format!("g{index}.example.com")),
        );
    }
    for command in [
        "lint all --all",
        "lint rules --all",
        "show all",
        "fix all",
        "compare rules all --format html",
    ] {
        survives(command);
    }
    workspace.write("base.yaml", DEPLOYMENT);
    for (name, flag) in [("spec.md", "--markdown"), ("spec.yaml", "")] {
        let spec = workspace
            .kcheck(&format!("spec init base.yaml {flag}"))
            .stdout;
        for form in [spec.replace(" | ", "\t").replace(['|', '#'], ""), spec] {
            workspace.write(name, mutate(&mutate(&form, rng), rng));
            survives(&format!("spec check {name} base.yaml"));
        }
    }
    for ours in &sources {
        let base = if ours.contains("Gadget") {
            ours
        } else {
            DEPLOYMENT
        };
        let new = base
            .replace("widgets:1.4", "é\n          tty: true")
            .replace("two", "2")
            .replace("[1, ", "[");
        workspace
            .write("base.yaml", base)
            .write("ours.yaml", mutate(ours, rng));
        workspace.write("new.yaml", if rng.bool() { mutate(&new, rng) } else { new });
        survives("sync new.yaml ours.yaml --base base.yaml");
        // With ours as the base, whatever differs is edited.
        for _ in 0..4 {
            let own = mutate(ours, rng);
            workspace
                .write("ours.yaml", &own)
                .write("base.yaml", &own)
                .write("new.yaml", mutate(&own, rng));
            survives("sync new.yaml ours.yaml --base base.yaml --take upstream");
        }
    }
}

#[test]
fn mutated_input_never_crashes() {
    let seeds = std::env::var("KCHECK_FUZZ").unwrap_or_else(|_| "0..2".to_owned());
    let (first, end) = seeds.split_once("..").expect("KCHECK_FUZZ is FIRST..END");
    (first.parse().unwrap()..end.parse().unwrap()).for_each(round);
}
