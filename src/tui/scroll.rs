//! Moving about in a pane or a page. No offset goes past what there is to see.

use super::draw::{self, Areas};
use super::keys::Direction;
use super::{Pane, Screen};

const SIDEWAYS: usize = 16;
const WIDEST_LINE: usize = 4000;

impl Direction {
    /// `offset` after this move, among `count` things of which `room` are in view.
    fn apply(self, offset: usize, count: usize, room: usize) -> usize {
        let last = count.saturating_sub(room);
        let offset = offset.min(last);
        last.min(match self {
            Self::Up | Self::Left => offset.saturating_sub(1),
            Self::Down | Self::Right => offset + 1,
            Self::PageUp => offset.saturating_sub(room),
            Self::PageDown => offset + room,
            Self::Top => 0,
            Self::Bottom => last,
        })
    }
}

impl Screen {
    pub(super) fn scroll(&mut self, pane: Pane, direction: Direction) {
        let areas = Areas::of(self);
        let sideways = matches!(direction, Direction::Left | Direction::Right);
        if let Some(page) = &self.view.page {
            let (width, room) = draw::room_in(areas.page);
            let count = draw::page(self, page, width).1.len();
            self.view.offsets.page = direction.apply(self.view.offsets.page, count, room);
            return;
        }
        let (width, room) = draw::room_in(areas.of_pane(pane));
        let members = &self.scene.members;
        match pane {
            Pane::Members if sideways => {
                let room = draw::clusters_in_view(members, width);
                let offset = &mut self.view.offsets.clusters;
                *offset = direction.apply(*offset, members.clusters.len(), room);
            }
            Pane::Members => {
                let (offset, room) = (
                    &mut self.view.offsets.hosts,
                    draw::hosts_in_view(members, room),
                );
                *offset = direction.apply(*offset, members.hosts.len(), room);
            }
            Pane::Steps | Pane::Timeline if sideways => {}
            Pane::Steps => self.move_cursor(direction, room),
            Pane::Timeline => {
                let (count, room) = draw::timeline_rows(members, room);
                let offset = &mut self.view.offsets.timeline;
                *offset = direction.apply(*offset, count, room);
            }
            Pane::Logs if self.is_reviewing() => {
                let count = draw::review(self, width).len();
                let offset = &mut self.view.offsets.review;
                *offset = direction.apply(*offset, count, room);
            }
            Pane::Logs if sideways => {
                let offset = &mut self.view.offsets.log_columns;
                *offset = direction.apply(*offset / SIDEWAYS, WIDEST_LINE / SIDEWAYS, 1) * SIDEWAYS;
            }
            Pane::Logs => self.move_store_lock(direction, width, room),
        }
    }

    fn move_cursor(&mut self, direction: Direction, room: usize) {
        let (rows, here) = draw::visible_steps(self, room);
        let there = match direction {
            Direction::PageUp => here.saturating_sub(room),
            Direction::PageDown => (here + room).min(rows.len().saturating_sub(1)),
            _ => direction.apply(here, rows.len(), 1),
        };
        self.view.cursor = rows.get(there).map(|(node, _)| node.step.clone());
    }

    fn move_store_lock(&mut self, direction: Direction, width: usize, room: usize) {
        let (logs, filter) = (&self.scene.logs, &self.view.filter);
        let shown = draw::log_window(self, self.view.anchor, width, room).0;
        let Some(&bottom) = shown.last() else { return };
        let lines = match direction {
            Direction::PageUp | Direction::PageDown => shown.len(),
            _ => 1,
        };
        let earlier = logs
            .back_from(Some(bottom), filter)
            .map(|(_, line)| line.place);
        let later = logs.after(bottom, filter).map(|(_, line)| line.place);
        let anchor = match direction {
            Direction::Up | Direction::PageUp => earlier.take(lines + 1).last(),
            Direction::Top => earlier.last(),
            // Reaching the end follows it again.
            Direction::Down | Direction::PageDown => {
                let ahead: Vec<_> = later.take(lines + 1).collect();
                ahead.get(lines).map(|_| ahead[lines - 1])
            }
            _ => None,
        };
        self.view.anchor = anchor;
    }
}
