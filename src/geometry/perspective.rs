//! A light camera that looks out from a point, through a square pyramid.

use bevy::math::{DAffine3, DMat3, DMat4, DVec3, DVec4};

/// Depth is `near` over the distance along its axis. That is reversed, as Bevy's is, and a float
/// holds it to the same relative precision at every distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PerspectiveCamera {
    pub position: DVec3,
    /// Its columns are right, up and forward.
    pub axes: DMat3,
    /// The tangent of half the field of view.
    pub spread: f64,
    pub near: f64,
    /// Casters farther from `position` than this are left out.
    pub range: f64,
    pub map_size: u32,
}

impl PerspectiveCamera {
    /// Gives clip space's x, y and w.
    pub fn xyw_from_world(&self) -> DAffine3 {
        let scale = DMat3::from_diagonal(DVec3::new(self.spread.recip(), self.spread.recip(), 1.0));
        DAffine3::from_mat3(scale * self.axes.transpose()) * DAffine3::from_translation(-self.position)
    }

    pub fn clip_from_world(&self) -> DMat4 {
        let rows = DMat4::from(self.xyw_from_world());
        DMat4::from_cols(rows.row(0), rows.row(1), DVec4::W * self.near, rows.row(2)).transpose()
    }

    /// As an ordinary camera, which looks along -z.
    pub fn world_from_view(&self) -> DMat4 {
        let rotation = DMat3::from_cols(self.axes.x_axis, self.axes.y_axis, -self.axes.z_axis);
        DAffine3::from_mat3_translation(rotation, self.position).into()
    }
}
