//! What a session has made on a card, so that all of it is freed.

use super::abi::DeviceAddress;
use super::context::Context;
use super::functions::{Array, Event, Module, Surface, Texture};
use super::library::Failure;
use std::sync::Arc;

#[derive(Clone, Copy, Debug)]
pub(super) enum Object {
    Module(Module),
    Memory(DeviceAddress),
    Array(Array),
    Texture(Texture),
    Surface(Surface),
    Event(Event),
}

pub(super) struct Owned {
    pub context: Arc<Context>,
    objects: Vec<Object>,
}

impl Owned {
    pub fn new(context: Arc<Context>) -> Self {
        Self { context, objects: Vec::new() }
    }

    /// Takes over an object that was just made, and gives its handle back.
    pub fn keep<T: Copy>(&mut self, handle: T, object: fn(T) -> Object) -> T {
        self.objects.push(object(handle));
        handle
    }

    /// Frees everything, as dropping does, but tells of a failure.
    pub fn release(mut self) -> Result<(), Failure> {
        self.free()
    }

    /// Frees the newest first, since a texture rests on its array. One failure does not keep the rest from being freed.
    #[expect(unsafe_code)]
    fn free(&mut self) -> Result<(), Failure> {
        let objects = std::mem::take(&mut self.objects);
        if objects.is_empty() || self.context.is_lost() {
            return Ok(());
        }
        let library = self.context.enter()?;
        // SAFETY: each was made in this context and is freed once, and the module that holds its handle ends with `self`.
        let results = objects.into_iter().rev().map(|object| unsafe {
            match object {
                Object::Module(module) => library.unload_module(module),
                Object::Memory(address) => library.free(address),
                Object::Array(array) => library.destroy_array(array),
                Object::Texture(texture) => library.destroy_texture(texture),
                Object::Surface(surface) => library.destroy_surface(surface),
                Object::Event(event) => library.destroy_event(event),
            }
        });
        results.fold(Ok(()), Result::and)
    }
}

impl Drop for Owned {
    /// A run that ends well has called [`Owned::release`]; one that does not has an error to report already.
    fn drop(&mut self) {
        let _ = self.free();
    }
}
