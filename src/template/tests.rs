use super::Dialect::{Go, Jinja};
use super::*;

fn expanded(text: &str, dialect: Dialect, vars: &str) -> Expansion {
    expand(text, dialect, &serde_json::from_str(vars).unwrap()).unwrap()
}

/// Each variant, with holes as `{{ x }}` and splices as `#{{ x }}`. All must parse.
fn variants(text: &str, dialect: Dialect, vars: &str) -> Vec<String> {
    let show = |variant: &Variant| {
        serde_yaml::from_str::<serde_yaml::Value>(&variant.text).expect(&variant.text);
        hole::display(&variant.text.replace(hole::SPLICE, "")).into_owned()
    };
    expanded(text, dialect, vars)
        .variants
        .iter()
        .map(show)
        .collect()
}

#[track_caller]
fn check(dialect: Dialect, vars: &str, cases: &[(&str, &str)]) {
    for (template, expected) in cases {
        assert_eq!(
            variants(template, dialect, vars)[0],
            *expected,
            "{template}"
        );
    }
}

#[test]
fn markers_carry_their_expression() {
    let text = format!("a{}{}", hole::marker(" x  | f('é: #')"), hole::marker(""));
    assert_eq!(hole::display(&text), "a{{ x | f('é: #') }}{{ … }}");
    assert_eq!(hole::pieces(&text).len(), 3);
    assert_eq!(
        hole::display(&format!("#{}{}", hole::SPLICE, hole::marker("x"))),
        "{{ x }}"
    );
    assert!(!hole::has_holes("{{ x }}"));
}

#[test]
fn tags_inside_strings_are_data() {
    for text in [
        "a: {{ x }}",
        "- {{ x }}",
        "a: b\n{{- if x }}",
        "{% if x %}",
        "{# c #}",
        "a: |\n  b\n{{ x }}",
        "a: [{{ x }}]",
    ] {
        assert!(has_tags_outside_strings(text), "{text}");
    }
    for text in [
        "a: '{{ x }}'",
        "a: \"b\n  {{ x }}\"",
        "- a: |\n    {{ x }}",
        "# {{ x }}",
        "a: b {{ x }}\n  {{ y }}",
        "{{a: b}: c}",
    ] {
        assert!(!has_tags_outside_strings(text), "{text}");
    }
}

#[test]
fn content_decides_the_dialect() {
    assert_eq!(dialect("a.tpl", "a: {{ name }}"), Jinja);
    assert_eq!(dialect("a.j2", "a: {{ .Values.name }}"), Go);
    assert_eq!(
        dialect("a.yaml", "{% raw %}{{ if .A }}{{ end }}{% endraw %}"),
        Jinja
    );
    assert_eq!(dialect("a.TMPL", "a: b"), Go);
}

#[test]
fn jinja_evaluates_what_is_known() {
    let cases = [
        ("a: x{{ '{{.Name}}' }}", "a: x{{.Name}}"),
        (
            "a: {{ app | upper }}-{{ namespace }}",
            "a: WEB-{{ namespace }}",
        ),
        (
            "a: {{ x | default('b') }} {{ m.z | default(1) }}",
            "a: {{ x | default('b') }} {{ m.z | default(1) }}",
        ),
        ("a: {{ app | b64encode }}", "a: d2Vi"),
        (
            "{% for k, v in m.items() %}\n{{ k }}: {{ v + loop.index }}\n{% endfor %}\n",
            "k: 2\n",
        ),
        (
            "{% for i in range(5) if i is odd %}\n- {{ i }}\n{% endfor %}\n",
            "- 1\n- 3\n",
        ),
        (
            "{% set l = [] %}{% set _ = l.append(1) %}a: {{ l }}",
            "a: {{ l }}",
        ),
        (
            "{% set v = 1 %}{% if c %}{% set v = 2 %}{% endif %}a: {{ v }}",
            "a: {{ v }}",
        ),
        (
            "{% macro p(n, v=2) %}{{ n }}: {{ v }}{% endmacro %}{{ p('a') }}",
            "a: 2",
        ),
        (
            "a: |\r\n  {% if app %}\r\n  b\r\n  {% endif %}\r\n  c\r\n",
            "a: |\r\n  b\r\n  c\r\n",
        ),
        (
            "a: 1\n{%- if not app %}\nb: 2\n{% endif %}\nc: 3",
            "a: 1\nc: 3",
        ),
        ("a: b{% raw %}{{ x }}{% endraw %}", "a: b{{ x }}"),
    ];
    check(Jinja, r#"{"app": "web", "m": {"k": 1}}"#, &cases);
}

#[test]
fn jinja_is_read_as_ansible_reads_it() {
    let vars = r#"{"m": {"z": 2.0, "a": ["x", "1"]}, "app": {"name": "web", "image": "r/{{ app.name }}", "x": "{{ no }}"},
        "copy": "{{ m }}", "cycle": "{{ cycle }}{{ cycle }}", "mode": "{% if m %}on{% else %}off{% endif %}"}"#;
    let cases = [
        ("{{ m | to_yaml }}", "a: [x, '1']\nz: 2.0\n"),
        (
            "{{ {'k': m} | to_nice_yaml }}",
            "k:\n    a:\n    - x\n    - '1'\n    z: 2.0\n",
        ),
        (
            "a: |\n  {{ 'b\\nc\\n' | indent(2) }}d:{{ none }}",
            "a: |\n  b\n  c\nd:",
        ),
        ("{{ m | to_json }}", r#"{"z": 2.0, "a": ["x", "1"]}"#),
        (
            "{{ {'b': 'é', 'a': []} | to_nice_json(indent=1) }}",
            "{\n \"a\": [],\n \"b\": \"\\u00e9\"\n}",
        ),
        (
            "{{ m | combine({'z': 1}) | dict2items | map(attribute='key') | join }}",
            "za",
        ),
        ("{{ 'v1.2' | regex_replace('^v', '') }}", "1.2"),
        (
            "{% set m = 1 %}a: {{ app.image }} {{ copy.z }} {{ mode }}",
            "a: r/web 2.0 on",
        ),
        ("a: {{ app.x }} {{ cycle }}", "a: {{ app.x }} {{ cycle }}"),
        ("a: {% if m %}\nb\n{% endif %}\n", "a: b\n"),
        ("a: {% if m %}b{% endif %}\nc: d", "a: b\nc: d"),
        (
            "#jinja2: trim_blocks: False\na: |\n  b{% if m %}\n  c{% endif %}",
            "a: |\n  b\n  c",
        ),
        (
            "#jinja2: lstrip_blocks: False\na:\n  {% if m %}\nb: c\n{% endif %}",
            "a:\n  b: c\n",
        ),
        (
            "#jinja2:variable_start_string:'[[', variable_end_string:']]'\na: '[[ m['z']]] {{ b }}'",
            "a: '2.0 {{ b }}'",
        ),
        (
            "#jinja2: line_statement_prefix: '%%', line_comment_prefix: '##'\n%% if m:\na: b## c\n%% endif",
            "a: b\n",
        ),
    ];
    check(Jinja, vars, &cases);
    assert!(expand("#jinja2: trim_blocks: yes\n", Jinja, &Vars::new()).is_err());
    check(
        Go,
        vars,
        &[(
            "{{ range $k, $_ := .m }}{{ $k }}{{ end }}{{ .m.z }} {{ toJson .m | len }}",
            "az2 21",
        )],
    );
}

#[test]
fn a_literal_arm_of_an_expression_is_a_variant() {
    let arms = |code: &str, dialect| variants(&format!("a: {{{{ {code} }}}}"), dialect, "{}");
    for (code, dialect) in [
        ("x if x else 'b'", Jinja),
        ("('B' if c else x) | lower", Jinja),
        ("x | default('B') | lower", Jinja),
        ("c | ternary(x, 'b')", Jinja),
        (".X | default \"B\" | lower", Go),
        ("ternary \"b\" .X .C", Go),
    ] {
        let mut found = arms(code, dialect);
        found.sort();
        assert_eq!(found, ["a: b".to_owned(), format!("a: {{{{ {code} }}}}")]);
    }
    for code in ["x if c else y", "x | default('')", "y ~ x | default('b')"] {
        assert_eq!(arms(code, Jinja).len(), 1, "{code}");
    }
}

#[test]
fn an_expression_that_would_use_up_memory_is_refused() {
    for code in [
        "([text] * 10000) | tojson",
        "(10000 * [text]) ~ ''",
        "([[text] * 100] * 100) | upper",
        "[[1]] | to_nice_json(indent=2000000000)",
        "text | center(2000000000)",
        "'a\\nb' | indent(2000000000)",
        "'%2000000000s' | format('a')",
        "text | replace('x', text)",
        "text | regex_replace('x', text)",
        "range(10000) | join(text)",
        "[1] | batch(10000, text) | string",
        "range(10000) | map('ternary', text, text) | string",
    ] {
        let template = format!("{{% set text = 'x' * 150000 %}}{{{{ {code} }}}}");
        assert!(
            expand(&template, Jinja, &Vars::new()).is_err_and(|error| error.limit),
            "{code}"
        );
    }
    assert!(
        expand(
            "{{ repeat 9000000 \",\" | splitList \",\" }}",
            Go,
            &Vars::new()
        )
        .is_err_and(|error| error.limit)
    );
}

#[test]
fn go_evaluates_what_is_known() {
    let cases = [
        ("a: x{{`{{`}}{{ \"}}\" }}", "a: x{{}}"),
        (
            "a: {{ printf \"%s-%d\" .Values.app 3 | quote }}",
            "a: \"web-3\"",
        ),
        ("a: {{ .Values.x | quote }}", "a: \"{{ .Values.x }}\""),
        (
            "{{ with .Values.a }}a: {{ .b }}{{ $.Values.c }}{{ end }}",
            "a: {{ .Values.a.b }}{{ .Values.c }}",
        ),
        ("a: {{- toYaml .Values.m | nindent 2 }}", "a:\n  k: 1"),
        (
            "{{ range $k, $v := .Values.m }}{{ $k }}: {{ $v }}{{ end }}",
            "k: 1",
        ),
        (
            "{{ $v := 1 }}{{ if true }}{{ $v = 2 }}{{ $v := 3 }}{{ end }}a: {{ $v }}",
            "a: 2",
        ),
        (
            "a: {{- include \"l\" . | nindent 2 }}{{ define \"l\" }}b: 1\nc: {{ .X }}{{ end }}",
            "a:\n  b: 1\n  c: {{ .X }}",
        ),
    ];
    check(Go, r#"{"app": "web", "m": {"k": 1}}"#, &cases);
}

#[test]
fn unknown_lines_become_comments() {
    let cases = [
        (
            "a: {{- .X | nindent 4 }}\nb: 1",
            "a:\n    #{{ .X | nindent 4 }}\nb: 1",
        ),
        (
            "a:\n  {{- toYaml .X }}\n  b: 1",
            "a:\n  #{{ toYaml .X }}\n  b: 1",
        ),
        (
            "a:\n  {{ toYaml .X -}}\n  b: 1",
            "a:\n  #{{ toYaml .X }}\n  b: 1",
        ),
        (
            "a: |\n{{ .X }}\n    b\nc: 1",
            "a: |\n    #{{ .X }}\n    b\nc: 1",
        ),
        (
            "a: |\n    {{ .X | indent 4 }}\n  b",
            "a: |\n  #{{ .X | indent 4 }}\n  b",
        ),
        (
            "- {{ toYaml .X | trim }}\n  b: 1",
            "- \n  #{{ toYaml .X | trim }}\n  b: 1",
        ),
        ("a: b\n  {{ .X }}\n  c", "a: b\n  {{ .X }}\n  c"),
        ("a:\n  {{ .X }}: b", "a:\n  {{ .X }}: b"),
    ];
    check(Go, "{}", &cases);
    check(
        Jinja,
        "{}",
        &[("a:\n  {% include 'b' %}\n", "a:\n  #{{ include 'b' }}\n")],
    );
}

#[test]
fn a_test_has_one_value_in_a_variant() {
    let jinja = "{% if x == 'a' %}a{% endif %}{% if x != \"a\" %}b{% endif %}";
    assert_eq!(variants(jinja, Jinja, "{}"), ["a", "b"]);
    assert_eq!(
        variants("{{ with .X }}a{{ end }}{{ if not .X }}b{{ end }}", Go, "{}"),
        ["a", "b"]
    );
    assert_eq!(
        variants("{{ if .X }}a{{ else }}{{ fail \"no\" }}{{ end }}", Go, "{}"),
        ["a"]
    );
}

#[test]
fn every_branch_is_taken_without_multiplying_out() {
    let flat: String = (0..500)
        .map(|i| format!("{{% if a{i} %}}x{{% endif %}}"))
        .collect();
    let nested: String = (0..12)
        .map(|i| format!("{{% if not a{i} or b{i} and c %}}"))
        .collect();
    let expansion = expanded(
        &(flat + &nested + "y" + &"{% endif %}".repeat(12)),
        Jinja,
        "{}",
    );
    assert_eq!(expansion.branches.len(), 1024);
    assert!(expansion.branches.iter().all(|branch| branch.variants != 0));
}

#[test]
fn output_maps_back_to_the_template() {
    let text = "é: {{ .A }}\n{{- if .Capabilities.APIVersions.Has \"x\" }}\nb: cd\n{{- end }}";
    let Variant { text: output, map } = &expanded(text, Go, "{}").variants[0];
    let locate = |part: &str| {
        output
            .find(part)
            .map(|at| map.locate(at..at + part.len()))
            .unwrap()
    };
    assert_eq!(&text[locate(".A").source], "{{ .A }}");
    let located = locate("cd");
    assert!(located.literal && located.conditional && located.by_capability && !located.repeated);
    assert_eq!(&text[located.source], "cd");
}

#[test]
fn escaped_text_renders_to_itself() {
    let text = "a: x{{{ b }} {% c %} {# d #}\n{{{{%";
    for dialect in [Jinja, Go] {
        assert_eq!(
            expanded(&escape(text, dialect), dialect, "{}").variants[0].text,
            text
        );
    }
}

#[test]
fn syntax_errors_and_limits_are_told_apart() {
    let is_limit = |text: &str, dialect| expand(text, dialect, &Vars::new()).expect_err(text).limit;
    for text in [
        "{{ a",
        "{% if a %}",
        "{% endif %}",
        "{% if a %}{% endfor %}",
        "{% raw %}",
        "{% iff %}",
    ] {
        assert!(!is_limit(text, Jinja));
    }
    let loops = "{% for i in range(9999) %}".repeat(3) + "x" + &"{% endfor %}".repeat(3);
    let doubling = "{% set a = 1 %}".to_owned() + &"{% set a = [a, a] %}".repeat(50);
    for text in [
        "{{ 'x' * 10**10 }}",
        "{{ 'x' * 10**8 }}",
        "{{ range(10**9) }}",
        &loops,
        &doubling,
        &"{% if a %}".repeat(201),
    ] {
        assert!(is_limit(text, Jinja));
    }
    assert!(is_limit("{{ repeat 9999999999 \"x\" }}", Go));
    assert!(is_limit(
        "{{ $a := \"x\" }}{{ range until 99 }}{{ $a = print $a $a }}{{ end }}",
        Go
    ));
}

#[test]
fn the_deepest_nesting_fits_a_thread_stack() {
    expanded(
        &("{% if a %}".repeat(200) + &"{% endif %}".repeat(200)),
        Jinja,
        "{}",
    );
    expanded(
        &format!(
            "{{{{ 1{} }}}}{{{{ {}1{} }}}}",
            "+1".repeat(99),
            "(".repeat(99),
            ")".repeat(99)
        ),
        Jinja,
        "{}",
    );
}

#[test]
fn mutated_templates_never_panic() {
    let seeds = [
        "é: |\n  {% for a, b in [(1, 'é')] if a %}\n{{ b | indent(2, true) }}{% else %}x{% endfor -%}\n{# c #}\n\
         {% macro m(a, b=1) %}{{ a.b['c'] }}\n{% endmacro %}\
         {% if not (a or b != 2) %} {{ m(1) }}{% endif %}{% raw %}{{{% endraw %}",
        "{{- define \"é\" }}a: {{ .a | quote }}\n{{ end }}\
         b: >2\n  {{ include \"é\" (dict \"a\" $.B) | nindent 2 -}}\n\
         {{/* c */}}{{ range $i, $v := list 1 `é` }}\
         {{ if and $i (eq .X 1) }}'{{ $v }}'{{ else with .Y }}{{ . }}{{ end }}{{ end }}",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..6000 {
        let mut chars: Vec<char> = seeds[round % 2].chars().collect();
        for _ in 0..random.usize(1..4) {
            let (at, other) = (
                random.usize(..chars.len()),
                chars[random.usize(..chars.len())],
            );
            match random.u8(..3) {
                0 => chars[at] = other,
                1 => chars.insert(at, other),
                _ => drop(chars.remove(at)),
            }
        }
        let text: String = chars.into_iter().collect();
        has_tags_outside_strings(&text);
        for variant in expand(&text, dialect("", &text), &Vars::new())
            .map_or(Vec::new(), |found| found.variants)
        {
            for (at, c) in variant.text.char_indices() {
                assert!(
                    text.get(variant.map.locate(at..at + c.len_utf8()).source)
                        .is_some(),
                    "{text}"
                );
            }
        }
    }
}
