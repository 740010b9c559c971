//! Scenes made from primitives, so that the examples need no models.

pub mod chapel;
mod city;
pub mod cottage;
mod hills;
pub mod leaves;
pub mod night;
mod parts;
mod props;
pub mod street;
pub mod village;
pub mod walkers;
pub mod yard;

pub use city::{BLOCK, STREETS, spawn_city};
pub use hills::{hill_height, spawn_hills};
pub use parts::{Part, matte, merged, part, solid};
pub use props::{car, car_and_pole, named_car_and_pole, pine};
