//! `diagnose --catalogue`: every known hazard, as Markdown. `docs/hazards.md` is made by it.

use indexmap::IndexMap;

use super::markdown::{sections, table};
use crate::diagnosis::Catalogue;
use crate::model::text::list;

const HEAD: &str = "# Hazards

What [`diagnose`](diagnosis.md) knows, by the file that has each one's signs, explanation and advice.
`rollwright diagnose --catalogue` prints this page, with your own hazards added.";

pub fn hazards(catalogue: &Catalogue) -> String {
    let mut files: IndexMap<&str, Vec<_>> = IndexMap::new();
    for hazard in catalogue.hazards() {
        let file = hazard.span.source.name.trim_start_matches("the bundled ");
        let row = [
            hazard.cause.to_string(),
            hazard.title.clone(),
            list(&hazard.recoveries),
        ];
        files.entry(file).or_default().push(row);
    }
    let tables = files
        .into_iter()
        .map(|(file, rows)| (file, table(["Cause", "What it is", "Recoveries"], rows)));
    HEAD.to_owned() + &sections(tables)
}
