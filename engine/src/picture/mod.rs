//! Pictures of a world, drawn on the CPU.
//!
//! [`DrawList::of_view`] copies out what a [`View`] can see, which is all that
//! holds up the ticks. [`DrawList::paint`] then needs no world. An entity a few pixels wide or more
//! is ray-cast as a shape; smaller ones are added up into a map of density. Shapes are painted in
//! an order that depends on state alone, and density is summed in integers, so a picture does not
//! depend on the order of rows or on the number of threads.

mod appearance;
mod band;
mod coloring;
mod draw_list;
mod grid_image;
mod ground;
mod lens;
mod mesh;
mod paint;
mod primitive;
mod sample;
mod view;

pub use coloring::{Coloring, Legend};
pub use draw_list::DrawList;
pub use grid_image::{GridImage, GridView};
pub use paint::Picture;
pub use sample::Sample;
pub use view::{Extent, View};
