//! Storage buffers, and the bind groups that are kept for them.
//!
//! A kernel is shown a whole buffer, and is told where its slots start. So one bind group serves
//! every launch of a kernel on the same buffers.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use arrayvec::ArrayVec;
use macroblock_core::Result;
use macroblock_gpu::device::{ALIGNMENT, Bound, Buffer, Span, check_room, downcast};
use macroblock_gpu::kernel::MAX_BINDINGS;
use macroblock_gpu::lock;

/// With this many bind groups, all are dropped.
const CAPACITY: usize = 4096;

/// A layout, and for each binding the buffer's number and the first byte that is shown.
type Key = (wgpu::BindGroupLayout, ArrayVec<(u64, usize), MAX_BINDINGS>);

#[derive(Default)]
pub(crate) struct BindGroups(Mutex<HashMap<Key, wgpu::BindGroup>>);

pub(crate) struct Storage {
    buffer: wgpu::Buffer,
    number: u64,
    groups: Arc<BindGroups>,
}

impl Buffer for Storage {}

impl Storage {
    pub(crate) fn new(buffer: wgpu::Buffer, groups: &Arc<BindGroups>) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self { buffer, number: COUNT.fetch_add(1, Relaxed), groups: Arc::clone(groups) }
    }

    /// The buffer that `span` lies in.
    pub(crate) fn of(span: Span<'_>) -> Result<&wgpu::Buffer> {
        Ok(&downcast::<Self>(span.buffer)?.buffer)
    }
}

impl Drop for Storage {
    /// A bind group would keep the memory alive.
    fn drop(&mut self) {
        lock(&self.groups.0).retain(|key, _| key.1.iter().all(|bound| bound.0 != self.number));
    }
}

/// The part of a buffer that a kernel is shown.
pub(crate) struct ShownPart<'a> {
    storage: &'a Storage,
    pub(crate) start: usize,
    bytes: usize,
}

impl<'a> ShownPart<'a> {
    /// All of the buffer if that is at most `limit` bytes, or else as much as can be.
    pub(crate) fn around(bound: &'a Bound, limit: usize) -> Result<Self> {
        let storage: &Storage = downcast(&*bound.buffer)?;
        let size = storage.buffer.size() as usize / 4 * 4;
        let start = if size <= limit { 0 } else { bound.bytes.start / ALIGNMENT * ALIGNMENT };
        check_room(bound.bytes.end - start, limit as u64)?;
        Ok(Self { storage, start, bytes: limit.min(size - start) })
    }
}

impl BindGroups {
    /// The bind group of `uniform` and `parts`. A layout always comes with the same uniform.
    pub(crate) fn get(
        &self,
        device: &wgpu::Device,
        layout: &wgpu::BindGroupLayout,
        uniform: wgpu::BufferBinding<'_>,
        parts: &[ShownPart<'_>],
    ) -> wgpu::BindGroup {
        let key =
            (layout.clone(), parts.iter().map(|own| (own.storage.number, own.start)).collect());
        let mut groups = lock(&self.0);
        if groups.len() == CAPACITY {
            groups.clear();
        }
        let create = || {
            let storage = parts.iter().map(|part| wgpu::BufferBinding {
                buffer: &part.storage.buffer,
                offset: part.start as u64,
                size: wgpu::BufferSize::new(part.bytes as u64),
            });
            let resources = [uniform].into_iter().chain(storage).map(wgpu::BindingResource::Buffer);
            let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
            let entries = &Vec::from_iter((0..).zip(resources).map(entry));
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
        };
        groups.entry(key).or_insert_with(create).clone()
    }

    /// Drops them all, since one that was made for a failed submission may be invalid.
    pub(crate) fn clear(&self) {
        lock(&self.0).clear();
    }
}
