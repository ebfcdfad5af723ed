//! Downloads, through host memory that is used again and again.

use std::sync::{Arc, Mutex};

use macroblock_core::{Error, ErrorKind, Result};

use crate::device::{Device, Readback, Span};
use crate::lock::lock;

/// With this many bytes idle, the oldest memory is freed.
const POOL_BYTES: usize = 64 << 20;
/// The same, for the number of pieces.
const POOL_PIECES: usize = 64;

/// The memory that no ticket is using, with its size.
#[derive(Default)]
pub(crate) struct Pool(Mutex<Vec<(Box<dyn Readback>, usize)>>);

/// Bytes on their way to the host, as they were when the download was asked for.
pub struct Ticket {
    /// It is empty only while the ticket is dropped.
    memory: Option<(Box<dyn Readback>, usize)>,
    bytes: usize,
    /// What the device's count of submissions, which follows the bytes, must have reached.
    serial: Option<u32>,
    has_arrived: bool,
    pool: Arc<Pool>,
}

impl Pool {
    /// Starts to download `sources`. With a `serial`, the last of them is the device's counter.
    pub(crate) fn download(
        self: &Arc<Self>,
        device: &dyn Device,
        sources: &[Span<'_>],
        serial: Option<u32>,
    ) -> Result<Ticket> {
        let bytes: usize = sources.iter().map(|span| span.bytes).sum();
        let mut idle = lock(&self.0);
        let fitting = idle.iter().rposition(|own| (bytes..=4 * bytes.max(1024)).contains(&own.1));
        let reused = fitting.map(|index| idle.remove(index));
        drop(idle);
        let roomy = device.limits().with_room(bytes);
        let mut memory = match reused {
            Some(memory) => memory,
            None => (device.readback(roomy)?, roomy),
        };
        memory.0.download(sources)?;
        let bytes = bytes - serial.map_or(0, |_| 4);
        Ok(Ticket { memory: Some(memory), bytes, serial, has_arrived: false, pool: self.clone() })
    }
}

impl Ticket {
    /// Whether [`bytes`](Self::bytes) would return at once. This never blocks.
    ///
    /// # Errors
    /// The device failed.
    pub fn is_ready(&mut self) -> Result<bool> {
        self.memory.as_mut().map_or(Ok(true), |memory| memory.0.is_ready())
    }

    /// Waits for the bytes, which are aligned for words.
    ///
    /// # Errors
    /// The device failed, or did not finish all the work before the download.
    pub fn bytes(&mut self) -> Result<&[u8]> {
        let Some((memory, _)) = &mut self.memory else { return Ok(&[]) };
        let (bytes, rest) = memory.bytes()?.split_at(self.bytes);
        self.has_arrived = true;
        if let Some(serial) = self.serial {
            let count: u32 = bytemuck::pod_read_unaligned(&rest[..4]);
            if (count.wrapping_sub(serial) as i32) < 0 {
                let message = "the system stopped the device before it had finished its work";
                return Err(Error::new(ErrorKind::Device, message));
            }
        }
        Ok(bytes)
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.memory.iter_mut().for_each(|memory| memory.0.release());
        let mut idle = lock(&self.pool.0);
        idle.extend(self.memory.take().filter(|_| self.has_arrived));
        while idle.len() > POOL_PIECES
            || (idle.len() > 1 && idle.iter().map(|own| own.1).sum::<usize>() > POOL_BYTES)
        {
            idle.remove(0);
        }
    }
}
