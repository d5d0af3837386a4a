//! Holds the kops lab's stand-ins to the captures of the real programs. Their tests are Python.

use std::process::Command;

#[test]
fn the_standins_agree_with_the_captures() {
    let output = Command::new("/usr/bin/python3")
        .args(["-B", "-m", "unittest", "discover", "-s", "tests/standins"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .expect("the stand-ins need /usr/bin/python3 and python3-yaml");
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{report}");
    assert!(!report.contains("Ran 0 tests"), "{report}");
}
