//! Reads the member list in the database of a member that is taking writes.

use std::io;

use super::Watched;
use super::directory::read_range;
use super::survey::Probed;
use crate::etcd::files::DatabaseFile;
use crate::model::text::one_line;
use crate::model::{Database, quote};

const ATTEMPTS: usize = 5;
/// Each commit moves the root page, and the old one is soon used again. So one request gives the
/// file's length, its two meta pages, and then the offset and the page of the root that each names.
const HEAD_AND_ROOTS: &str = r#"stat -L -c %s -- "$1" || exit
size=$(($(od -An -tu4 -j24 -N4 "$1")))
rw_next_part; head -c $((2 * size)) -- "$1"
for meta in 0 $size; do
    root=$(($(od -An -tu8 -j$((meta + 32)) -N8 "$1")))
    rw_next_part; echo $((root * size))
    rw_next_part; dd if="$1" bs=$size skip=$root count=1 2>/dev/null
done"#;

impl Watched {
    pub async fn stored_membership(&self) -> Probed<Database> {
        let file = format!("{}/member/snap/db", self.data_dir().await?);
        let mut why = "it lists no member".to_owned();
        for _ in 0..ATTEMPTS {
            match self.read_membership(&file).await {
                Ok(database) if !database.members.is_empty() => return Ok(database),
                Ok(_) => {}
                Err(error) => why = one_line(&error.to_string()),
            }
        }
        Err(format!("its database cannot be read: {why}"))
    }

    async fn read_membership(&self, file: &str) -> io::Result<Database> {
        let connection = self.link.connection().await.map_err(io::Error::other)?;
        let reply = connection.ask(format!("set -- {}\n{HEAD_AND_ROOTS}", quote(file)));
        let reply = reply
            .await
            .and_then(|it| it.checked())
            .map_err(io::Error::other)?;
        let read = async |offset: u64, most: u64| {
            let root = [2, 4]
                .into_iter()
                .find(|at| reply.text(*at).parse() == Ok(offset));
            let root = root
                .and_then(|at| reply.parts.get(at + 1))
                .filter(|it| it.len() as u64 >= most);
            match root.or(reply.parts.get(1).filter(|_| offset == 0)) {
                Some(bytes) => Ok(bytes.clone()),
                None => read_range(&connection, file, offset, most).await,
            }
        };
        let length = reply.text(0).parse().map_err(io::Error::other)?;
        DatabaseFile::open(read, length).await?.membership().await
    }
}
