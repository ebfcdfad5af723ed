//! A feed on a thread of its own.

use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, TryRecvError, sync_channel};
use std::thread;
use std::time::Duration;

use crate::video::ReadOptions;
use crate::video::item::{Feed, Item, Room};
use crate::{Error, ErrorKind, Frame, Result};

/// How many items of a pipe are read early.
pub(super) const AHEAD: usize = 2;
/// How often a silent input is checked for a stop.
const PATIENCE: Duration = Duration::from_millis(50);

type Message = Result<Option<Item>>;

pub(in crate::video) struct Listener {
    items: Receiver<Message>,
    received: Option<Message>,
    /// Frames go back to be filled again.
    spares: SyncSender<Frame>,
    /// The options of an input that can be stopped.
    live: Option<ReadOptions>,
}

impl Listener {
    pub fn start(
        mut feed: Box<dyn Feed>,
        ahead: usize,
        live: Option<&ReadOptions>,
    ) -> Result<Self> {
        let ((sender, items), (spares, returned)) = (sync_channel(ahead), sync_channel(AHEAD));
        let options = live.cloned();
        let is_stopped = move || options.as_ref().is_some_and(ReadOptions::is_stopped);
        thread::Builder::new().name("macroblock-input".to_owned()).spawn(move || {
            let mut spare = None;
            loop {
                spare = spare.or_else(|| returned.try_recv().ok());
                let item = feed.next(Room { spare: &mut spare, luma: None });
                // Ctrl-C also reaches the program that writes to us, and tears its last frame.
                let item = if is_stopped() { Ok(None) } else { item };
                let is_last = !matches!(item, Ok(Some(_)));
                if sender.send(item).is_err() || is_last {
                    break;
                }
            }
        })?;
        Ok(Self { items, received: None, spares, live: live.cloned() })
    }

    pub fn is_ready(&mut self) -> bool {
        if self.received.is_none() {
            self.received = match self.items.try_recv() {
                Err(TryRecvError::Empty) => None,
                message => Some(message.unwrap_or_else(|_| Err(crashed()))),
            };
        }
        self.received.is_some()
    }

    pub fn next(&mut self, room: Room<'_, '_>) -> Message {
        if let Some(frame) = room.spare.take() {
            let _ = self.spares.try_send(frame);
        }
        if let Some(message) = self.received.take() {
            return message;
        }
        loop {
            match self.items.recv_timeout(PATIENCE) {
                Ok(message) => return message,
                Err(RecvTimeoutError::Disconnected) => return Err(crashed()),
                Err(_) if self.live.as_ref().is_some_and(ReadOptions::is_stopped) => {
                    return Ok(None);
                }
                Err(_) => {}
            }
        }
    }
}

fn crashed() -> Error {
    Error::new(ErrorKind::Io, "the thread that reads it has stopped")
}
