//! Boxes, views and light cameras. Pure maths: no ECS and no GPU.

mod bounds;
mod compression;
mod light_camera;
mod near_planes;
mod orthographic;
mod perspective;
mod view;
mod world_box;

pub(crate) use bounds::{Bounds, box_edges};
pub(crate) use compression::{Compression, vertex_floats};
pub(crate) use light_camera::LightCamera;
pub(crate) use near_planes::NearPlanes;
pub(crate) use orthographic::{LightSpace, OrthoCamera};
pub(crate) use perspective::PerspectiveCamera;
pub(crate) use view::{Frustum, Overlap, ViewShape};
pub(crate) use world_box::WorldBox;
