//! Work that is too slow for the loop, such as writing a file or building a world.

use std::marker::PhantomData;

use serde::Serialize;

use crate::instance::Instance;
use crate::protocol::{Binary, Payload};
use crate::refusal::Result;

/// Some work to do off the loop, and then some on it, which gives a result of type `R`.
pub struct BackgroundJob<R>(pub BackgroundTask, PhantomData<R>);

/// The part of a job that runs off the loop.
pub type BackgroundTask = Box<dyn FnOnce() -> Result<Continuation> + Send>;
/// The part that runs on it afterwards.
pub type Continuation = Box<dyn FnOnce(&mut Instance) -> Result<Payload> + Send>;

impl<R: Serialize + Send + 'static> BackgroundJob<R> {
    pub fn new(off_loop: impl FnOnce() -> Result<R> + Send + 'static) -> Self {
        Self::then(off_loop, |_, result| Ok(result))
    }

    /// For a result of the robosim dialect that has bytes beside its other members.
    pub fn with_binary(off_loop: impl FnOnce() -> Result<(R, Binary)> + Send + 'static) -> Self {
        let task: BackgroundTask = Box::new(|| {
            let (result, binary) = off_loop()?;
            Ok(Box::new(|_| Ok(Payload::new(result).with_binary(binary))))
        });
        Self(task, PhantomData)
    }

    /// Like [`Self::then`], where `on_loop` changes the world.
    pub fn changing<T: Send + 'static>(
        off_loop: impl FnOnce() -> Result<T> + Send + 'static,
        on_loop: impl FnOnce(&mut Instance, T) -> Result<R> + Send + 'static,
    ) -> Self {
        Self::then(off_loop, |instance, fetched| instance.load(|it| on_loop(it, fetched)))
    }

    pub fn then<T: Send + 'static>(
        off_loop: impl FnOnce() -> Result<T> + Send + 'static,
        on_loop: impl FnOnce(&mut Instance, T) -> Result<R> + Send + 'static,
    ) -> Self {
        let task: BackgroundTask = Box::new(|| {
            let fetched = off_loop()?;
            Ok(Box::new(|instance| on_loop(instance, fetched).map(Payload::new)))
        });
        Self(task, PhantomData)
    }
}
