//! The host's copies of results that are kept in slots.

use macroblock_core::Result;

use crate::gpu::Gpu;
use crate::slots::Slots;
use crate::ticket::Ticket;

/// Slots are brought to the host together, up to about this many bytes.
const DOWNLOAD_BYTES: usize = 8 << 20;

/// Copies the first bytes of some [`Slots`] to the host, ahead of when they are read.
pub struct HostCopies {
    gpu: Gpu,
    slots: Slots,
    bytes: usize,
    /// For each slot whose copy is up to date: which of the tickets holds it, and from which byte.
    places: Vec<Option<(usize, usize)>>,
    /// Each with the number of slots that it still serves.
    tickets: Vec<(Option<Ticket>, usize)>,
}

impl HostCopies {
    /// Gets ready to copy `bytes` of each of `slots`.
    pub fn new(gpu: &Gpu, slots: &Slots, bytes: usize) -> Self {
        let (gpu, places) = (gpu.clone(), vec![None; slots.count()]);
        Self { gpu, slots: slots.clone(), bytes, places, tickets: Vec::new() }
    }

    /// Drops the copy of a slot. Call this whenever the slot is written.
    pub fn forget(&mut self, slot: usize) {
        if let Some((index, _)) = self.places[slot].take() {
            let (ticket, users) = &mut self.tickets[index];
            *users -= 1;
            ticket.take_if(|_| *users == 0);
        }
    }

    /// Starts to copy `slots`.
    pub fn prefetch(&mut self, slots: &[usize]) -> Result<()> {
        for slots in slots.chunks((DOWNLOAD_BYTES / self.bytes).clamp(1, Gpu::MAX_DOWNLOAD_VIEWS)) {
            let views = slots.iter().map(|&slot| self.slots.only(slot).part(0..self.bytes));
            let ticket = self.gpu.download(views)?;
            let free = self.tickets.iter().position(|ticket| ticket.0.is_none());
            let index = free.unwrap_or_else(|| {
                self.tickets.push((None, 0));
                self.tickets.len() - 1
            });
            self.tickets[index] = (Some(ticket), slots.len());
            for (rank, &slot) in slots.iter().enumerate() {
                self.forget(slot);
                self.places[slot] = Some((index, rank * self.bytes));
            }
        }
        Ok(())
    }

    /// Starts to copy a slot if need be, and says whether [`read`](Self::read) would return at once.
    pub fn is_ready(&mut self, slot: usize) -> Result<bool> {
        self.ticket(slot)?.0.is_ready()
    }

    /// Waits for the copy of a slot.
    pub fn read(&mut self, slot: usize) -> Result<&[u32]> {
        let bytes = self.bytes;
        let (ticket, start) = self.ticket(slot)?;
        Ok(bytemuck::cast_slice(&ticket.bytes()?[start..][..bytes]))
    }

    fn ticket(&mut self, slot: usize) -> Result<(&mut Ticket, usize)> {
        if self.places[slot].is_none() {
            self.prefetch(&[slot])?;
        }
        let held =
            self.places[slot].and_then(|(at, start)| Some((self.tickets[at].0.as_mut()?, start)));
        Ok(held.expect("a ticket is kept while a slot has a place in it"))
    }
}
