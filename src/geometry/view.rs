//! The shape of a camera's view, whatever its projection, and its overlap with the scene.

use bevy::math::{DAffine3, DMat4, DVec3, DVec4, Rect, UVec2, Vec3Swizzles, Vec4Swizzles};

use super::{Bounds, box_edges};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ViewShape {
    pub world_from_view: DAffine3,
    pub view_from_world: DAffine3,
    pub clip_from_view: DMat4,
    pub view_from_clip: DMat4,
    /// In pixels.
    pub viewport: UVec2,
    /// View depths. `far` is infinite for Bevy's perspective, which draws beyond its far plane.
    pub near: f64,
    pub far: f64,
}

impl ViewShape {
    /// `None` for a camera that can show nothing, such as one with a NaN or flat transform.
    pub fn new(world_from_view: DAffine3, clip_from_view: DMat4, viewport: UVec2) -> Option<Self> {
        let invertible = |determinant: f64| determinant.is_normal();
        if !invertible(world_from_view.matrix3.determinant())
            || !invertible(clip_from_view.determinant())
            || !world_from_view.is_finite()
            || viewport.min_element() == 0
        {
            return None;
        }
        let view_from_clip = clip_from_view.inverse();
        // An oblique near plane lies at another depth in each corner.
        let depths = |z| SCREEN_CORNERS.map(|[x, y]| -view_from_clip.project_point3(DVec3::new(x, y, z)).z);
        let near = depths(1.0).into_iter().fold(f64::INFINITY, f64::min);
        let ahead = |depth: f64| if depth > near { depth } else { f64::INFINITY };
        let far = depths(0.0).into_iter().map(ahead).fold(near, f64::max);
        let mut view = Self {
            world_from_view,
            view_from_world: world_from_view.inverse(),
            clip_from_view,
            view_from_clip,
            viewport,
            near,
            far,
        };
        if view.is_perspective() {
            view.near = near.max(1e-6);
        }
        near.is_finite().then_some(view)
    }

    pub fn is_perspective(&self) -> bool {
        self.clip_from_view.z_axis.w != 0.0
    }

    pub fn eye(&self) -> DVec3 {
        self.world_from_view.translation
    }

    pub fn depth_of(&self, world: DVec3) -> f64 {
        -self.view_from_world.transform_point3(world).z
    }

    /// Half the view's width and height at a view depth, in view space.
    pub fn half_size_at(&self, depth: f64) -> [f64; 2] {
        let clip = &self.clip_from_view;
        let w = clip.w_axis.w - clip.z_axis.w * depth;
        [(w / clip.x_axis.x).abs(), (w / clip.y_axis.y).abs()]
    }

    /// The height of a pixel at a view depth, in world units.
    pub fn pixel_size_at(&self, depth: f64) -> f64 {
        self.half_size_at(depth)[1] * 2.0 / f64::from(self.viewport.y)
    }

    /// A rectangle around a box on screen, in normalised device coordinates.
    pub fn outline_of(&self, bounds: Bounds) -> Rect {
        let center = self.view_from_world.transform_point3(bounds.center());
        let Bounds { min, max } =
            Bounds::around(center, self.view_from_world.matrix3.abs() * bounds.size() / 2.0);
        if -min.z < self.near {
            return Rect::default();
        }
        let [far, near] = [min.z, max.z.min(-self.near)].map(|z| {
            let [a, b] =
                [min, max].map(|corner| self.clip_from_view.project_point3(corner.with_z(z)).xy().as_vec2());
            Rect::from_corners(a, b)
        });
        far.union(near)
    }

    /// The part of the view between two view depths.
    pub fn frustum(&self, near: f64, far: f64) -> Frustum {
        Frustum(self.slice_planes(near, far))
    }

    /// The corners of the frustum between two view depths, in world space.
    pub fn slice_corners(&self, near: f64, far: f64) -> [DVec3; 8] {
        std::array::from_fn(|i| {
            let [x, y] = SCREEN_CORNERS[i % 4];
            let [a, b] = [1.0, 0.5].map(|z| self.view_from_clip.project_point3(DVec3::new(x, y, z)));
            let depth = if i < 4 { near } else { far };
            self.world_from_view.transform_point3(a.lerp(b, (-depth - a.z) / (b.z - a.z)))
        })
    }

    /// World-space planes, positive inside, that bound the frustum between two view depths.
    fn slice_planes(&self, near: f64, far: f64) -> [DVec4; 6] {
        let view_from_world = DMat4::from(self.view_from_world);
        let clip_from_world = self.clip_from_view * view_from_world;
        let [x, y, w] = [0, 1, 3].map(|row| clip_from_world.row(row));
        let depth = -view_from_world.row(2);
        [w + x, w - x, w + y, w - y, depth - DVec4::W * near, DVec4::W * far.min(1e30) - depth]
    }

    /// The corners of the solid that a slice of the frustum and a world-space box have in common.
    ///
    /// Each such corner is the end of an edge of one, cut short by the faces of the other.
    pub fn overlap(&self, near: f64, far: f64, bounds: Bounds) -> Vec<DVec3> {
        if bounds.is_empty() {
            return Vec::new();
        }
        // Rounding must not make a flat floor miss itself.
        let bounds = bounds.grown(DVec3::splat(bounds.size().max_element() * 1e-6 + 1e-9));
        let corners = bounds.corners();
        let deepest = corners.into_iter().map(|c| self.depth_of(c)).fold(near, f64::max);
        let far = far.min(deepest);
        if far <= near {
            return Vec::new();
        }
        let box_planes: [DVec4; 6] = std::array::from_fn(|i| {
            let axis = DVec3::AXES[i % 3];
            if i < 3 { axis.extend(-bounds.min[i]) } else { (-axis).extend(bounds.max[i - 3]) }
        });
        let slice_planes = self.slice_planes(near, far);
        let of_slice = box_edges(self.slice_corners(near, far)).filter_map(|e| clip_edge(e, &box_planes));
        let of_box = box_edges(corners).filter_map(|edge| clip_edge(edge, &slice_planes));
        of_slice.chain(of_box).flatten().collect()
    }
}

/// How much of a box lies in a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Overlap {
    None,
    /// Some of it may.
    Part,
    Whole,
}

/// Six planes in world space, positive inside.
#[derive(Clone, Copy)]
pub(crate) struct Frustum([DVec4; 6]);

impl Frustum {
    pub fn overlap(&self, bounds: Bounds) -> Overlap {
        if bounds.is_empty() {
            return Overlap::None;
        }
        let (center, half_size) = (bounds.center(), bounds.size() / 2.0);
        let mut overlap = Overlap::Whole;
        for plane in &self.0 {
            let (height, reach) = (plane.xyz().dot(center) + plane.w, plane.xyz().abs().dot(half_size));
            if height + reach < 0.0 {
                return Overlap::None;
            } else if height < reach {
                overlap = Overlap::Part;
            }
        }
        overlap
    }

    pub fn touches(&self, bounds: Bounds) -> bool {
        self.overlap(bounds) != Overlap::None
    }

    /// False if all the points lie outside one plane.
    pub fn may_touch_hull(&self, points: &[DVec3]) -> bool {
        self.0.iter().all(|plane| points.iter().any(|&point| plane.xyz().dot(point) + plane.w >= 0.0))
    }

    pub fn may_touch_sphere(&self, center: DVec3, radius: f64) -> bool {
        self.0.iter().all(|plane| plane.xyz().dot(center) + plane.w >= -radius * plane.xyz().length())
    }
}

const SCREEN_CORNERS: [[f64; 2]; 4] = [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]];

/// The part of an edge on the positive side of every plane.
fn clip_edge([a, b]: [DVec3; 2], planes: &[DVec4]) -> Option<[DVec3; 2]> {
    let (mut enter, mut leave) = (0.0_f64, 1.0_f64);
    for plane in planes {
        let [from, to] = [a, b].map(|point| plane.xyz().dot(point) + plane.w);
        match (from < 0.0, to < 0.0) {
            (true, true) => return None,
            (true, false) => enter = enter.max(from / (from - to)),
            (false, true) => leave = leave.min(from / (from - to)),
            (false, false) => {}
        }
    }
    (enter <= leave).then(|| [a.lerp(b, enter), a.lerp(b, leave)])
}
