//! Reads the member list in the database of a member that is taking writes.

use std::io;

use super::MemberHandle;
use super::survey::Probed;
use crate::etcd::files::DatabaseFile;
use crate::model::Database;
use crate::model::text::one_line;

const ATTEMPTS: usize = 5;

impl MemberHandle {
    pub async fn stored_membership(&self) -> Probed<Database> {
        self.membership_in(&format!("{}/member/snap/db", self.data_dir().await?))
            .await
    }

    /// The same for another database on its host.
    pub async fn membership_in(&self, file: &str) -> Probed<Database> {
        let mut why = "it lists no member".to_owned();
        for _ in 0..ATTEMPTS {
            match self.read_membership(file).await {
                Ok(database) if !database.members.is_empty() => return Ok(database),
                Ok(_) => {}
                Err(error) => why = one_line(&error.to_string()),
            }
        }
        Err(format!("its database cannot be read: {why}"))
    }

    async fn read_membership(&self, file: &str) -> io::Result<Database> {
        let connection = self.link.connection().await.map_err(io::Error::other)?;
        let pages = connection
            .database_pages(file)
            .await
            .map_err(io::Error::other)?;
        // Each commit moves the root page, and the old one is soon used again.
        let read = async |offset: u64, most: u64| {
            let root = pages
                .roots
                .iter()
                .find(|(at, page)| *at == offset && page.len() as u64 >= most);
            match root
                .map(|(_, page)| page)
                .or((offset == 0).then_some(&pages.head))
            {
                Some(bytes) => Ok(bytes.clone()),
                None => connection
                    .read_range(file, offset, most)
                    .await
                    .map_err(io::Error::other),
            }
        };
        DatabaseFile::open(read, pages.length)
            .await?
            .membership()
            .await
    }
}
