use std::io::Write;
use std::process::{Command, Stdio};

use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::syntax::Source;

fn span(text: &str) -> Span {
    Span::new(&Source::new("t.yaml", text), 0..text.len())
}

fn truth(expression: &str) -> Result<bool, EvalError> {
    let members = json!([{"version": "3.10.0", "up": true}, {"version": null, "up": false}]);
    let facts = Facts::default()
        .with("members", Fact::observed(members))
        .with("vars", Fact::data(json!({"port": 2379, "text": "7"})));
    Template::expression(expression, &span(expression))
        .unwrap()
        .truth(&facts)
}

fn script(template: &str, value: &str) -> Result<Script, EvalError> {
    let facts = Facts::default().with("x", Fact::data(value));
    Template::text(template, &span(template))
        .unwrap()
        .render_script(&facts, &Masker::default())
}

fn printed_by(script: &Script) -> String {
    let mut sh = Command::new("sh")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    sh.stdin
        .take()
        .unwrap()
        .write_all(script.program().as_bytes())
        .unwrap();
    String::from_utf8(sh.wait_with_output().unwrap().stdout).unwrap()
}

#[test]
fn versions_compare_as_versions() {
    for expression in [
        "'3.10.0' > '3.9.0'",
        "members[0].version >= '3.9' and not members[0].version < 'v3.10'",
        "{{ '3.4' < members[0].version | minor <= '3.10' }}",
        "'1.10' != '1.1'",
        "(['3.9.0', '3.10.0'] | max) == '3.10.0'",
        "['3.10.0'] | select('gt', '3.9') | list | length == 1",
        "(1 + 1 == 2) == (vars.port is not string)",
        "['a' if vars.port > 1 else 'b'] == ['a']",
        "vars.text | int - 1 == 6 or false",
    ] {
        assert_eq!(truth(expression), Ok(true), "{expression}");
    }
}

#[test]
fn comparisons_inside_blocks_are_rewritten_too() {
    let text = "{% for v in ['3.9', '3.10'] if v > '3.9' %}{% if v == '3.10' -%} {{ v < '4.0' }}{% endif %}{% endfor %}";
    assert_eq!(
        Template::text(text, &span(text))
            .unwrap()
            .render(&Facts::default())
            .unwrap(),
        "true"
    );
}

#[test]
fn misleading_conditions_are_errors() {
    for expression in [
        "members[0].version > 3.9",
        "members[0].version > 'latest'",
        "vars.text == 7",
        "vars.typo != 1",
        "vars.typo",
        "not vars.typo",
        "vars.text",
        "members | selectattr('typo') | list | length == 0",
    ] {
        assert!(
            matches!(truth(expression), Err(EvalError::Invalid(_))),
            "{expression}"
        );
    }
}

#[test]
fn an_unread_fact_never_passes() {
    for expression in [
        "members[1].version != '3.4.13'",
        "members[1].version is not defined",
        "members[1].version | default('3.5') == '3.5'",
        "'3.4.13' not in members | map(attribute='version')",
    ] {
        let unreadable = EvalError::Unreadable("members[1].version".into());
        assert_eq!(truth(expression), Err(unreadable), "{expression}");
    }
    assert_eq!(
        truth("members[1].up and members[1].version == '3.4.13'"),
        Ok(false)
    );
    assert_eq!(truth("vars.absent | default(1) == 1"), Ok(true));
}

#[test]
fn a_plain_value_does_not_merge_with_its_neighbours() {
    assert_eq!(
        printed_by(&script("d=new; echo \"$d{{ x }}\" $d{{ x }}", "old").unwrap()),
        "newold newold\n"
    );
    assert_eq!(
        printed_by(&script("echo $(({{ x }} + 1)) {{ x }}>&1", "2").unwrap()),
        "3 2\n"
    );
}

#[test]
fn shell_syntax_is_left_alone() {
    assert_eq!(
        printed_by(&script("v={{ x }}; echo ${#v}", "abc").unwrap()),
        "3\n"
    );
}

#[test]
fn a_value_is_refused_where_it_cannot_be_quoted() {
    for template in [
        "echo `echo {{ x }}`",
        "echo ${v:-{{ x }}}",
        "echo $(( {{ x }} ))",
        "echo \\{{ x }}",
        "cat <<E\n$(echo {{ x }})\nE",
        "echo \"$(case a in a) echo {{ x }};; esac)\"",
    ] {
        assert!(script(template, "a; b").is_err(), "{template}");
    }
    assert!(script("cat <<E\n{{ x }}\nE", "E").is_err());
}

proptest! {
    #![proptest_config(crate::seeded(200))]
    #[test]
    fn a_value_reaches_a_real_shell_as_it_is(value in "[ab '\"$`\\\\;*(){}#~=é!\t\n]{0,12}") {
        let mut templates = vec![
            "printf '[%s]' {{ x }}",
            "printf %s \"[{{ x }}]\"",
            "printf %s '[{{ x }}]'",
            "# it's {{ x }}\nprintf %s \"$(printf '[%s]' {{ x }})\"",
            ": <<'E' \"#\"\nit's\nE\nprintf '[%s]' \"\"{{ x }}",
        ];
        if !value.contains('\n') {
            templates.extend(["cat <<E\n[{{ x }}]\nE", "cat <<-'E'\n\t[{{ x }}]\n\tE"]);
        }
        for template in templates {
            let printed = printed_by(&script(template, &value).unwrap());
            prop_assert_eq!(printed.trim_end(), format!("[{value}]"), "{}", template);
        }
    }
}

#[test]
fn bounds_change_no_result() {
    for (template, expected) in [
        ("{{ 2 * -3 * (1 + 1) + 4 * 2 ** 2 }}{{ '-' * 2 }}", "4--"),
        (
            "{% for a, b in [[1, 2], [3, 4]] if a in [1] %}{{ a * b < 3 }}{% endfor %}",
            "true",
        ),
        (
            "{% set a, b = 1 < 2, 3 * 2 %}{% with c = [a, b], d = dict(e=1) %}{{ c }}{{ d.e }}{% endwith %}",
            "[true,6]1",
        ),
    ] {
        let rendered = Template::text(template, &span(template))
            .unwrap()
            .render(&Facts::default());
        assert_eq!(rendered.as_deref(), Ok(expected), "{template}");
    }
}

#[test]
fn the_variables_in_a_slice_are_found() {
    for sliced in [
        "vars.text[:1]",
        "vars.text[::1]",
        "(vars.text ~ 'x')[0:-1]",
        "{'a': vars.text}['a'][0:]",
    ] {
        let template = Template::expression(sliced, &span(sliced)).unwrap();
        assert!(template.mentions(&["vars", "text"]), "{sliced}");
        assert_eq!(truth(&format!("{sliced} == '7'")), Ok(true));
    }
}
