//! Units as distributions and guides write them.

use super::*;

/// `/u` is the unit, and any `/u.conf` its drop-in.
fn unit(files: &[(&str, &str)]) -> Configuration {
    let drop_in = files
        .iter()
        .find(|(path, _)| *path == "/u.conf")
        .map_or("", |it| it.0);
    let shown =
        format!("Host=one.example\nId=etcd.service\nFragmentPath=/u\nDropInPaths={drop_in}");
    let text = |(path, text): &(&str, &str)| {
        let section = if path.starts_with("/u") {
            "[Service]\n"
        } else {
            ""
        };
        ((*path).to_owned(), Some(format!("{section}{text}")))
    };
    Configuration {
        root: Arc::new(unit::Unit::new(&shown).unwrap()),
        files: files.iter().map(text).collect(),
    }
}

fn texts(configuration: &Configuration) -> String {
    let all = configuration.files.values().flatten();
    all.map(|it| it.trim_start_matches("[Service]\n"))
        .collect::<Vec<_>>()
        .join("|")
}

#[test]
fn a_unit_is_read_with_its_drop_ins_variables_and_shell() {
    let rpm = "EnvironmentFile=-/etc/%p.conf\nWorkingDirectory=/var/lib/etcd/\n\
               ExecStart=/bin/bash -c \"GOMAXPROCS=$(nproc) /usr/bin/etcd --name=\\\"${ETCD_NAME}\\\"\"";
    let startup = unit(&[
        ("/u", rpm),
        ("/etc/etcd.conf", "#ETCD_NAME=no\nETCD_NAME=\"a\""),
    ])
    .startup()
    .unwrap();
    assert_eq!(
        (&*startup.program, &*startup.data_dir().unwrap()),
        ("/usr/bin/etcd", "/var/lib/etcd/a.etcd")
    );

    let drop_in = "ExecStart=\nEnvironment=\"MORE=--data-dir /d\"\nExecStart=/opt/etcd \\\n# why\n --name %l $MORE";
    let startup = unit(&[("/u", "ExecStart=/old/etcd --name x"), ("/u.conf", drop_in)])
        .startup()
        .unwrap();
    assert_eq!(
        (&*startup.name(), &*startup.data_dir().unwrap()),
        ("one", "/d")
    );

    for other in [
        "/usr/bin/docker run etcd",
        "/usr/bin/etcd gateway start",
        "/usr/bin/etcdctl",
    ] {
        assert!(
            unit(&[("/u", &format!("ExecStart={other}"))])
                .startup()
                .is_err()
        );
    }
}

#[test]
#[rustfmt::skip]
fn removed_settings_are_rewritten_where_they_stand() {
    let (bare, with_file) = ("EnvironmentFile=/e\nExecStart=/etcd $A", "ExecStart=/etcd --config-file /e");
    for (service, file, expected) in [
        ("ExecStart=/etcd --debug --name a", "", "ExecStart=/etcd --log-level=debug --name a|"),
        ("ExecStart=/etcd --name a -logger capnslog\n", "", "ExecStart=/etcd --name a\n|"),
        ("ExecStart=/etcd \\\n  --debug=false \\\n  --name=a \\\n  --logger=\"capnslog\"\nUser=x", "", "ExecStart=/etcd \\\n  --name=a\nUser=x|"),
        ("ExecStart=/etcd --peer-ca-file=/c", "", "ExecStart=/etcd --peer-trusted-ca-file=/c --peer-client-cert-auth=true|"),
        ("Environment=A=b\nEnvironment=\"ETCD_DEBUG=false\"\nExecStart=/etcd", "", "Environment=A=b\nExecStart=/etcd|"),
        (bare, "# ETCD_DEBUG=true\nETCD_CA_FILE=\"/c\"\n", "# ETCD_DEBUG=true\nETCD_TRUSTED_CA_FILE=/c\nETCD_CLIENT_CERT_AUTH=true\n"),
        (bare, "A=\"--log-output stdout\"", "A=\"--log-outputs=stdout\""),
        (with_file, "name: a # ours\nlogger: capnslog\ndebug: true\n", "name: a # ours\nlog-level: \"debug\"\n"),
    ] {
        let rewritten = texts(&unit(&[("/u", service), ("/e", file)]).rewritten_for(Minor(3, 5)));
        assert!(rewritten.ends_with(expected), "{rewritten}");
    }
}

#[test]
fn what_needs_a_decision_or_does_not_read_back_is_left_alone() {
    for service in [
        "Environment=D=true\nExecStart=/etcd --debug=${D}",
        "ExecStart=/etcd --ca-file=/a --trusted-ca-file=/b",
        "ExecStart=/etcd --ca-file=/a --client-cert-auth=false",
        "ExecStart=/etcd --log-output='/a b'",
        "ExecStart=/etcd --enable-v2",
    ] {
        let before = unit(&[("/u", service)]);
        assert_eq!(texts(&before.rewritten_for(Minor(3, 6))), service);
    }
    let before = unit(&[("/u", "ExecStart=/etcd --debug")]);
    assert_eq!(
        before
            .changes_to(&before.rewritten_for(Minor(3, 4)))
            .count(),
        0
    );
}

#[test]
fn experimental_settings_get_their_new_forms_only_on_the_way_from_3_6() {
    let flags = "ExecStart=/usr/bin/etcd --name=a --experimental-initial-corrupt-check \
                 --experimental-watch-progress-notify-interval=5s --experimental-compact-hash-check-enabled=false";
    let before = unit(&[("/u", flags)]);
    assert_eq!(texts(&before.rewritten_for(Minor(3, 6))), flags);
    assert_eq!(
        texts(&before.rewritten_for(Minor(3, 7))),
        "ExecStart=/usr/bin/etcd --name=a --feature-gates=InitialCorruptCheck=true,CompactHashCheck=false \
         --watch-progress-notify-interval=5s"
    );
    let file = "name: a\nexperimental-initial-corrupt-check: true\nexperimental-corrupt-check-time: 60000000000\n";
    let before = unit(&[
        ("/u", "ExecStart=/usr/bin/etcd --config-file /c"),
        ("/c", file),
    ]);
    let after = texts(&before.rewritten_for(Minor(3, 7)));
    assert!(
        after.ends_with(
            "a\nfeature-gates: \"InitialCorruptCheck=true\"\ncorrupt-check-time: 60000000000\n"
        ),
        "{after}"
    );
}
