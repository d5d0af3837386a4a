//! Secrets are in no argument list, file or output, here or on the host.

use std::fs;
use std::path::Path;

use crate::scene::{HELD, Scene, files_in};

const SECRET: &str = "s3cr3t it's [a]*$x";

#[track_caller]
fn assert_nowhere(text: &str, dirs: &[&Path]) {
    let processes = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .map(|entry| entry.path().join("cmdline"));
    for file in dirs.iter().flat_map(|dir| files_in(dir)).chain(processes) {
        let found = memchr::memmem::find(&fs::read(&file).unwrap_or_default(), text.as_bytes());
        assert!(found.is_none(), "{} holds `{text}`", file.display());
    }
}

#[test]
fn a_secret_reaches_its_command_and_nothing_else() {
    let scene = Scene::new(1);
    let key = &scene.lab.member("a").files.tls.key;
    let steps = format!(
        r#"
  - id: key
    ssh: cat {}
  - id: here
    local: echo {{{{ inputs.token }}}}; true {{{{ [inputs.token | replace("'", "")] }}}}
  - id: x
    env: {{ T: "{{{{ inputs.token }}}}" }}
    ssh: |
      [ "$T" = {{{{ inputs.token }}}} ] && echo "length ${{#T}}"
      printf 'split %.3s' "$T"; printf '%s\n' "${{T#???}}"
      echo "twice $T$T" >&2
      (until [ -e go ]; do sleep 0.05; done; echo "daemon $T"; echo x >survived) &
      {HELD}
      printf 'last %s' "$T"; exit 1
inputs: {{ token: {{ type: secret }} }}"#,
        key.display()
    );
    let mut run = scene
        .run(&steps)
        .env("ROLLWRIGHT_INPUT_TOKEN", SECRET)
        .args(["--events", "events"])
        .spawn();
    run.wait_for_line("! twice ******");
    scene.await_file("a", "started");
    let key = fs::read_to_string(key).unwrap();
    let places = [
        &*scene.lab.host("a").home,
        &scene.operator.home().join(".."),
    ];
    let look = || ["s3cr3t", key.lines().nth(1).unwrap()].map(|text| assert_nowhere(text, &places));
    look();
    run.kill()
        .expect_text(&format!("| length {}", SECRET.len()))
        .expect_text("| split ***");

    scene.touch("a", "go");
    scene.await_file("a", "survived");
    scene
        .resume()
        .output()
        .expect_exit(2)
        .expect_text("ROLLWRIGHT_INPUT_TOKEN");
    scene
        .resume()
        .env("ROLLWRIGHT_INPUT_TOKEN", SECRET)
        .output()
        .expect_exit(1)
        .expect_text("last ***");
    look();
}

#[test]
fn a_faulty_values_file_does_not_print_its_secret() {
    let operator = crate::support::Operator::new();
    operator.write(
        "b.yaml",
        &crate::scene::runbook(
            "  - { id: x, ssh: ls }\ninputs: { token: { type: secret }, n: { type: int } }",
        ),
    );
    operator.write(
        "c.yaml",
        "{ schema: 1, name: c, platform: commands, hosts: [{ name: a }] }",
    );
    for values in [
        "tokn: hunter2",
        "token: hunter2: x",
        "{ token: hunter2, n: x }",
        "token: hunter2\ntoken: hunter2",
        "hunter2",
    ] {
        operator.write("v.yaml", values);
        let outcome = operator
            .run("b.yaml", "c.yaml")
            .args(["--values", "v.yaml"])
            .output();
        outcome
            .expect_exit(2)
            .expect_text("v.yaml:")
            .expect_no_text("hunter2");
    }
}

#[test]
fn a_secret_is_masked_as_shells_and_json_writers_spell_it() {
    let scene = Scene::new(1);
    let printing = r#"|
      bash -xc 'true "$T"; printf "%q\n" "$T"; declare -p T'
      echo "$T"
      /usr/bin/python3 -c 'import json, os; print(json.dumps(json.dumps(os.environ["T"])), [os.environ["T"]])'
      echo {{ inputs.token | tojson }}"#;
    let steps = format!(
        r#"
  - id: here
    env: &env {{ T: "{{{{ inputs.token }}}}" }}
    local: {printing}
  - id: there
    env: *env
    ssh: {printing}; exit 1
inputs: {{ token: {{ type: secret }} }}"#
    );
    scene
        .run(&steps)
        .env("ROLLWRIGHT_INPUT_TOKEN", r"Zq1'Zq2\\Zq3\tZq4")
        .args(["--events", "events", "--junit", "junit.xml"])
        .output()
        .expect_exit(1)
        .expect_text("+ true '***'");
    let (host, own) = (&scene.lab.host("a").home, scene.operator.home().join(".."));
    for piece in ["Zq1", "Zq2", "Zq3", "Zq4"] {
        assert_nowhere(piece, &[host, &own]);
    }
}

#[test]
fn a_login_that_changes_directory_moves_no_command_and_leaves_no_upload_behind() {
    let scene = Scene::new(1);
    let host = scene.lab.host("a");
    let elsewhere = host.home.join("elsewhere");
    fs::create_dir(&elsewhere).unwrap();
    // The lab's login script stands in for a `~/.bashrc`.
    let login = files_in(&scene.lab.dir)
        .into_iter()
        .find(|it| it.ends_with("login"));
    let login = login.unwrap();
    let script = fs::read_to_string(&login).unwrap();
    fs::write(&login, script.replace("SHELL=", "cd elsewhere\nSHELL=")).unwrap();
    assert!(scene.lab.ssh("a", "pwd").ends_with("elsewhere"));

    scene.succeeds(
        r#"
  - { id: key, upload: { content: uploaded-key-text, to: "{{ run.directory }}/key" } }
  - { id: note, upload: { content: x, to: note } }
  - { id: use, ssh: "pwd >where; cd / && test -f {{ run.directory }}/key" }"#,
    );
    assert_eq!(scene.read("a", "where").trim(), host.home.to_str().unwrap());
    assert_eq!(scene.read("a", "note"), "x");
    assert_eq!(files_in(&elsewhere), [] as [&Path; 0]);
    assert_nowhere("uploaded-key-text", &[&host.home]);
}
