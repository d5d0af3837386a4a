//! Holds the repository to what its documents say.

use std::fs;
use std::path::{Path, PathBuf};

use crate::scene::files_in;
use crate::support::Operator;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn pages() -> Vec<PathBuf> {
    let pages = files_in(&root().join("docs"))
        .into_iter()
        .chain([root().join("README.md")]);
    pages
        .filter(|path| path.extension() == Some("md".as_ref()))
        .collect()
}

/// Each whole file among them, written out. One whose first line is `# NAME` gets that name.
pub fn examples_in_the_docs(operator: &Operator) -> Vec<PathBuf> {
    let mut examples = Vec::new();
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let blocks = text
            .split("```yaml\n")
            .skip(1)
            .map(|rest| rest.split("```").next().unwrap());
        for (index, block) in blocks
            .filter(|block| block.lines().any(|line| line.starts_with("schema:")))
            .enumerate()
        {
            let numbered = format!("{}-{index}.yaml", page.file_stem().unwrap().display());
            let named = block.lines().next().unwrap().strip_prefix("# ");
            examples.push(operator.write(named.unwrap_or(&numbered), block));
        }
    }
    examples
}

#[test]
fn every_whole_file_in_the_docs_lints() {
    let operator = Operator::new();
    let examples = examples_in_the_docs(&operator);
    assert!(examples.len() >= 4);
    operator
        .command(["lint"])
        .args(examples)
        .output()
        .expect_exit(0);
}

#[test]
fn a_folder_imports_only_from_the_rows_below_its_own() {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let table = page
        .split("\n\n")
        .find(|part| part.starts_with("| Folder"))
        .unwrap();
    let row_of = |folder: &str| {
        table.lines().position(|row| {
            row.split('|')
                .nth(1)
                .unwrap()
                .contains(&format!("`{folder}`"))
        })
    };
    for entry in fs::read_dir(root().join("src"))
        .unwrap()
        .flatten()
        .filter(|entry| entry.path().is_dir())
    {
        let folder = entry.file_name().into_string().unwrap();
        let own = row_of(&folder).unwrap_or_else(|| panic!("`{folder}` is not in the table"));
        for file in files_in(&entry.path()) {
            for rest in fs::read_to_string(&file)
                .unwrap_or_default()
                .split("crate::")
                .skip(1)
            {
                let used = rest.split(|c: char| !c.is_alphanumeric()).next().unwrap();
                assert!(
                    used == folder || row_of(used).is_none_or(|row| row > own),
                    "{} imports `{used}`",
                    file.display()
                );
            }
        }
    }
}

#[test]
fn only_the_guard_a_condition_check_stage_and_rehearse_can_permit_a_command() {
    let mut granting = files_in(&root().join("src"));
    granting.retain(|file| {
        let is_test = file.components().any(|it| it.as_os_str() == "tests");
        !is_test && fs::read_to_string(file).is_ok_and(|text| text.contains("Permission for "))
    });
    granting.sort();
    let expected = [
        "src/actions/condition.rs",
        "src/actions/guard/permit.rs",
        "src/cli/check.rs",
        "src/cli/rehearse.rs",
    ];
    assert_eq!(granting, expected.map(|file| root().join(file)));
}

#[test]
fn every_link_in_the_docs_leads_somewhere() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let links = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next());
        for link in links.filter(|it| !it.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let anchor = |line: &str| {
                let words = line
                    .strip_prefix('#')?
                    .trim_start_matches(['#', ' '])
                    .to_lowercase();
                Some(
                    words
                        .replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "")
                        .replace(' ', "-"),
                )
            };
            let has_it = |text: String| text.lines().filter_map(anchor).any(|it| it == heading);
            let exists = heading.is_empty() && target.exists()
                || fs::read_to_string(target).is_ok_and(has_it);
            assert!(exists, "{}: {link}", page.display());
        }
    }
}

#[test]
fn every_planted_bug_still_has_its_place() {
    let bugs = fs::read_to_string(root().join("tests/planted-bugs.txt")).unwrap();
    for line in bugs.lines().filter(|line| !line.starts_with('#')) {
        let fields = Vec::from_iter(line.splitn(4, " | "));
        let source = fs::read_to_string(root().join("src").join(fields[1])).unwrap();
        assert_eq!(source.matches(fields[2]).count(), 1, "{line}");
    }
}
